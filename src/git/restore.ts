// Bringing a worktree back to a checkpoint, without losing anything that the latest one does not hold.
import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint } from "../engine/code.ts";
import { type ChangedFile, compareCheckpoints } from "./compare.ts";
import { blockerAbove, statOf } from "./disk.ts";
import { MODE } from "./entries.ts";
import { readExtras } from "./extras.ts";
import type { Git } from "./git.ts";
import { ignoredAt } from "./ignore-rules.ts";
import { nameOf, onDisk } from "./names.ts";
import type { PutBack } from "./put-back.ts";

export interface Restoration {
  /** With `before` as each is to become again. */
  files: ChangedFile[];
  /** They differ, but a checkpoint does not hold them. */
  spared: string[];
  /** Files that no checkpoint holds, and that stand where others must go. */
  inTheWay: string[];
}

/** `now` is the worktree as it is. Only the paths in which `until` differs from `target` are touched. */
export async function planRestoration(
  git: Git,
  { target, until, now }: Record<"target" | "until" | "now", Checkpoint>,
): Promise<Restoration> {
  const inScope =
    until === now ? undefined : new Set((await compareCheckpoints(git, target, until)).map(({ path }) => path));
  const changed = (await compareCheckpoints(git, target, now)).filter(({ path }) => inScope?.has(path) ?? true);
  const wasIgnored = await ignoredAt(git, target);
  const isSpared = ({ path, before, after, unstored }: ChangedFile): boolean => {
    const isIgnoredNow = !after && !blockerAbove(git.root, path) && statOf(git.root, path)?.isDirectory() === false;
    const isSubmodule = before?.mode === MODE.submodule || after?.mode === MODE.submodule;
    return unstored || isSubmodule || isIgnoredNow || (!before && wasIgnored(path));
  };
  const files = changed.filter((file) => !isSpared(file));
  const touched = new Set(files.map(({ path }) => path));
  const obstacles = files.flatMap(({ path, before }) => (before ? occupantsOf(git.root, path) : []));
  return {
    files,
    spared: changed.map(({ path }) => path).filter((path) => !touched.has(path)),
    inTheWay: [...new Set(obstacles)].filter((path) => !touched.has(path)),
  };
}

/** Writes the files as a checkpoint has them into an empty folder, and says which copy goes where. */
export async function copyOut(
  git: Git,
  from: Checkpoint,
  files: ChangedFile[],
  folder: string,
): Promise<PutBack["files"]> {
  const wanted = files.filter(({ before }) => before).map(({ path }) => path);
  if (wanted.length > 0) {
    await git.withOwnIndex(async (own) => {
      await own.run(["read-tree", from.tree]);
      await own.fields(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], wanted);
    });
  }
  const extras = await readExtras(git, from);
  const [verbatim, secluded] = [new Map(extras.verbatim), new Set(extras.private)];
  for (const path of wanted) {
    const blob = verbatim.get(path);
    if (blob) writeFileSync(onDisk(folder, path), await git.run(["cat-file", "blob", blob]));
    if (secluded.has(path)) chmodSync(onDisk(folder, path), (statOf(folder, path)?.mode ?? 0) & 0o700);
  }
  return files.map(({ path, before }) => ({ path, copy: before && join(folder, path) }));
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
