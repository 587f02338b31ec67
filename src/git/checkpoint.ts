// A checkpoint is made in a copy of the index. So it changes nothing that the user sees, needs no lock, and reads only
// the files that have changed.
import { existsSync } from "node:fs";
import { copyFile, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Checkpoint } from "../engine/code.ts";
import { hasCode } from "../support/errors.ts";
import { readConfig } from "./config.ts";
import { blockerAbove, entriesOnDisk, statOf } from "./disk.ts";
import { type Extras, writeExtras } from "./extras.ts";
import { type Git, GitError } from "./git.ts";
import { rulesOutsideTree } from "./ignore-rules.ts";
import { gitFolderOf } from "./repository.ts";
import { readStatus } from "./status.ts";
import { filesOfInnerRepositories, withinLimits } from "./unstored.ts";
import { conversionsIn, verbatimFiles } from "./verbatim.ts";

export interface CheckpointOptions {
  /** The run's latest, if it has had one. */
  previous?: Checkpoint;
  /** An untracked folder to leave out, ending in a slash. */
  without?: string;
}

export function takeCheckpoint(repository: Git, { previous, without }: CheckpointOptions): Promise<Checkpoint> {
  return repository.withOwnIndex(async (git, index) => {
    if (!existsSync(join(git.root, ".git"))) throw new GitError(`The worktree ${git.root} is gone.`);
    const began = Date.now();
    await copyIndex(join(gitFolderOf(git.root), "index"), index);
    const [status, config] = await Promise.all([readStatus(git), readConfig(git)]);
    const untracked = status.untracked.filter((path) => !path.endsWith("/") && !(without && path.startsWith(without)));
    const { stored, unstored } = withinLimits(git.root, untracked);
    await update(git, [...status.modified, ...stored]);
    const tree = await git.text(["write-tree"]);

    const named = [...unstored, ...(await filesOfInnerRepositories(git, status))].sort();
    const entries = await entriesOnDisk(git.root, named, tree);
    const paths = [...status.tracked, ...stored];
    const conversions = conversionsIn(git.root, config, paths);
    const extras: Extras = {
      unstored: named.map((path) => [path, entries.get(path) ?? null]),
      dirtySubmodules: status.dirtySubmodules,
      verbatim: conversions ? await verbatimFiles(git, { ...config, ...conversions }, { tree, paths, previous }) : [],
      private: stored.filter((path) => ((statOf(git.root, path)?.mode ?? 0) & 0o077) === 0),
      sparse: status.sparse,
      ignoreRules: rulesOutsideTree(git.root, config, status.ignored),
      uncommitted: previous ? [] : [...new Set([...status.staged, ...status.modified, ...untracked])],
    };
    return {
      tree,
      extras: await writeExtras(repository, extras, previous),
      head: status.head,
      began: conversions && began,
    };
  });
}

/** Git trusts a file's size and time only if it is older than the index, so the copy must not look newer. */
async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const written = Math.floor((await stat(from)).mtimeMs / 1000);
    await copyFile(from, to);
    await utimes(to, written, written);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error; // A new repository has no index yet.
  }
}

async function update(git: Git, paths: string[]): Promise<void> {
  const gone = new Set(paths.filter((path) => !canBeAdded(git.root, path)));
  const present = paths.filter((path) => !gone.has(path));
  if (gone.size > 0) await git.fields(["update-index", "--force-remove", "-z", "--stdin"], [...gone]);
  if (present.length > 0)
    await git.fields(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], present);
}

/** A file, a link or a submodule, which is reached through real folders. */
function canBeAdded(root: string, path: string): boolean {
  const stats = statOf(root, path);
  const isEntry = stats?.isDirectory() ? statOf(root, `${path}/.git`) : stats?.isFile() || stats?.isSymbolicLink();
  return Boolean(isEntry) && !blockerAbove(root, path);
}
