// A checkpoint is made in a copy of the index. So it changes nothing that the user sees, needs no lock, and reads only
// the files that have changed.
import { existsSync } from "node:fs";
import { copyFile, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Checkpoint } from "../proof/chain.ts";
import { hasCode } from "../support/errors.ts";
import { readConfig } from "./config.ts";
import { blockerAbove, entriesOnDisk, statOf } from "./disk.ts";
import { diffTrees, emptyTree, hashFiles, writeTree } from "./entries.ts";
import { type Extras, writeExtras } from "./extras.ts";
import { notingTimes, writtenSince } from "./file-times.ts";
import { type Git, GitError } from "./git.ts";
import { handOverObjects } from "./hand-over.ts";
import { rulesOutsideTree } from "./ignore-rules.ts";
import { gitFolderOf } from "./repository.ts";
import { readStatus } from "./status.ts";
import { filesOfInnerRepositories, looksSecret, withinLimits } from "./unstored.ts";
import { conversionsIn, largeFiles, verbatimFiles } from "./verbatim.ts";

export interface CheckpointOptions {
  /** The run's latest checkpoint. */
  previous?: Checkpoint;
  /** An untracked folder to leave out, ending in a slash. */
  without?: string;
  /** Whether a new file is a secret whatever it looks like. */
  isSecret?(path: string): boolean;
}

export function takeCheckpoint(repository: Git, options: CheckpointOptions): Promise<Checkpoint> {
  const { previous, without, isSecret } = options;
  return repository.withOwnIndex(async (git) => {
    const { root } = git;
    if (!existsSync(join(root, ".git"))) throw new GitError(`The worktree ${root} is gone.`);
    const began = Date.now();
    await copyIndex(git);
    const since = previous?.began;
    const [status, config] = await Promise.all([readStatus(since ? await notingTimes(git) : git), readConfig(git)]);
    const { head, branch } = status;
    const untracked = status.untracked.filter((path) => !path.endsWith("/") && !(without && path.startsWith(without)));
    const { stored: fitting, unstored } = withinLimits(root, untracked);
    // Staged files count too, since an agent's `git add -A` may have taken in a secret.
    const secrets = new Set(
      [...fitting, ...status.added].filter((path) => isSecret?.(path) || looksSecret(root, path)),
    );
    const stored = fitting.filter((path) => !secrets.has(path));
    const dirty = [...status.modified, ...stored];
    const [tree, base, rewritten] = await Promise.all([
      update(git, dirty, secrets).then(() => writeTree(git)),
      head && ((head === previous?.head && previous.base) || git.text(["rev-parse", `${head}^{tree}`])),
      since ? writtenSince(git, since, dirty) : undefined,
    ]);

    const named = [...secrets, ...unstored, ...(await filesOfInnerRepositories(git, status))].sort();
    const entries = await entriesOnDisk(root, named, tree);
    const paths = [...status.tracked.filter((path) => !secrets.has(path)), ...stored];
    const conversions = conversionsIn(root, config, paths);
    const converts = conversions.lineEnds || conversions.filters;
    // A partial clone would download the files outside a sparse checkout, only to report their line ends.
    if (converts) await update(git, [], new Set(status.absent));
    // A secret may yet be committed, so its id must be the one that Git would give it.
    const isReadable = (path: string): boolean =>
      Boolean(statOf(root, path)?.isFile()) && entries.get(path)?.id !== "unreadable";
    const converted = converts || conversions.lfs ? [...secrets].filter(isReadable) : [];
    for (const [at, id] of (await hashFiles(git, converted)).entries())
      Object.assign(entries.get(converted[at] as string) ?? {}, { id });
    const extras: Extras = {
      unstored: named.map((path) => [path, entries.get(path) ?? null]),
      secrets: [...secrets].sort(),
      dirtySubmodules: status.dirtySubmodules,
      verbatim: converts
        ? await verbatimFiles(git, { ...config, ...conversions }, { tree, paths, previous, rewritten })
        : [],
      large: conversions.lfs
        ? await largeFiles(git, await diffTrees(git, base ?? emptyTree(tree), tree), previous)
        : [],
      private: stored.filter((path) => ((statOf(root, path)?.mode ?? 0) & 0o077) === 0),
      sparse: status.sparse,
      ignoreRules: rulesOutsideTree(root, config, status.ignored),
      uncommitted: status.staged,
    };
    const id = await writeExtras(repository, extras, previous);
    await handOverObjects(repository);
    return { tree, extras: id, head, base, branch, began: converts ? began : undefined };
  });
}

/** Git trusts a file's size and time only if it is older than the index, so the copy must not look newer. */
export async function copyIndex({ root, env }: Git): Promise<void> {
  const [from, to] = [join(gitFolderOf(root), "index"), env.GIT_INDEX_FILE as string];
  try {
    const written = Math.floor((await stat(from)).mtimeMs / 1000);
    await copyFile(from, to);
    await utimes(to, written, written);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error; // A new repository has no index yet.
  }
}

async function update(git: Git, paths: string[], leftOut: Set<string>): Promise<void> {
  const gone = new Set([...leftOut, ...paths.filter((path) => !canBeAdded(git.root, path))]);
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
