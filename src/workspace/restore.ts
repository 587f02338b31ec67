// Bringing a worktree back to a checkpoint, without undoing what is not the run's or losing what no checkpoint holds.

import { chmodSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compareCheckpoints } from "../git/compare.ts";
import { blockerAbove, fileAt, statOf } from "../git/disk.ts";
import { checkOutInto, MODE, readBlob } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { ignoredAt } from "../git/ignore-rules.ts";
import { nameOf, onDisk } from "../git/names.ts";
import { replay } from "../git/replay.ts";
import type { Change, Checkpoint } from "../proof/chain.ts";
import { changesThatStay } from "../proof/restores.ts";
import { inTemporaryFolder } from "../support/scratch.ts";
import type { Chain } from "./chain.ts";
import { type PutBack, putBack } from "./put-back.ts";

export interface Restoration {
  /** The files as they are to become. */
  wanted: Checkpoint;
  /** The files to change. `before` is what each is to become. */
  files: Change[];
  /** Files that differ but are left alone: no checkpoint holds them, or the run's change is mixed with another's. */
  spared: string[];
  /** Files that no checkpoint holds, and that stand where others must go. */
  inTheWay: string[];
}

/** The chain must end in the current files. To undo a restore and touch only its files, give its target as `undone`. */
export async function planRestoration(chain: Chain, target: number, undone?: Checkpoint): Promise<Restoration> {
  const [{ git }, then] = [chain, chain.upTo(target).latest];
  const since = await chain.changesSince(target, (by) => !undone || by.kind === "git");
  const staying = changesThatStay(since);
  const { checkpoint: wanted, conflicts } = await replay(git, then, [...staying]);
  const own = undone ? await compareCheckpoints(git, then, undone) : since.filter((change) => !staying.has(change));
  const inScope = new Set(own.map(({ path }) => path));
  const changed = (await compareCheckpoints(git, wanted, chain.latest)).filter(({ path }) => inScope.has(path));
  const wasIgnored = await ignoredAt(
    git,
    then,
    changed.flatMap(({ path, before }) => (before ? [] : path)),
  );
  const isSpared = (file: Change): boolean => {
    const { path, after } = file;
    const isIgnoredNow = !after && fileAt(git.root, path) !== undefined;
    return !isStored(file) || isIgnoredNow || wasIgnored.has(path) || conflicts.has(path);
  };
  const files = changed.filter((file) => !isSpared(file));
  const touched = new Set(files.map(({ path }) => path));
  const obstacles = files.flatMap(({ path, before }) => (before ? occupantsOf(git.root, path) : []));
  return {
    wanted,
    files,
    spared: changed.map(({ path }) => path).filter((path) => !touched.has(path)),
    inTheWay: [...new Set(obstacles)].filter((path) => !touched.has(path)),
  };
}

/** Overwrites every file that a checkpoint can hold, so it is only for the run's own folder. */
export async function setFiles(git: Git, now: Checkpoint, wanted: Checkpoint): Promise<void> {
  const files = (await compareCheckpoints(git, wanted, now)).filter(isStored);
  await inTemporaryFolder(async (folder) =>
    putBack({ folder: git.root, keep: git.root, files: await copyOut(git, wanted, files, folder) }),
  );
}

/** Writes the files as a checkpoint has them into an empty folder, and says which copy goes where. */
export async function copyOut(git: Git, from: Checkpoint, files: Change[], folder: string): Promise<PutBack["files"]> {
  const extras = await readExtras(git, from);
  const [verbatim, large, secluded] = [new Map(extras.verbatim), new Map(extras.large), new Set(extras.private)];
  const wanted = files.flatMap(({ path, before }) =>
    before ? { path, mode: before.mode, blob: verbatim.get(path) ?? large.get(before.id) } : [],
  );
  const byGit = wanted.flatMap(({ path, blob }) => (blob ? [] : path));
  await checkOutInto(git, from.tree, byGit, folder);
  for (const { path, mode, blob } of wanted) {
    if (blob) {
      mkdirSync(onDisk(folder, dirname(path)), { recursive: true });
      const bytes = await readBlob(git, blob);
      writeFileSync(onDisk(folder, path), bytes, { mode: mode === MODE.executable ? 0o777 : 0o666 });
    }
    if (secluded.has(path)) chmodSync(onDisk(folder, path), (statOf(folder, path)?.mode ?? 0) & 0o700);
  }
  return files.map(({ path, before }) => ({ path, copy: before && join(folder, path) }));
}

function isStored({ before, after, unstored }: Change): boolean {
  return !unstored && before?.mode !== MODE.submodule && after?.mode !== MODE.submodule;
}

/** What must go before a file can be written at this path. */
function occupantsOf(root: string, path: string): string[] {
  const blocker = blockerAbove(root, path);
  if (blocker !== undefined) return [blocker];
  const filesIn = (at: string): string[] =>
    statOf(root, at)?.isDirectory()
      ? readdirSync(onDisk(root, at), "buffer").flatMap((name) => filesIn(`${at}/${nameOf(name)}`))
      : [at];
  return filesIn(path);
}
