import { join } from "node:path";
import { type Change, type Checkpoint, type Entry, isSameEntry } from "../proof/chain.ts";
import { diffTrees, listTree, MODE } from "./entries.ts";
import { readExtras } from "./extras.ts";
import { Git } from "./git.ts";
import { foldersAbove } from "./names.ts";

/** Every file that differs on disk between two checkpoints, whether or not their trees show it. */
export async function compareCheckpoints(git: Git, from: Checkpoint, to: Checkpoint): Promise<Change[]> {
  const changed = new Map<string, Change>();
  for (const difference of await diffTrees(git, from.tree, to.tree)) {
    for (const file of await withinSubmodule(git, difference)) changed.set(file.path, file);
  }
  if (from.extras === to.extras) return [...changed.values()];

  const [then, now] = await Promise.all([readExtras(git, from), readExtras(git, to)]);
  const submodules = [...new Set([...then.dirtySubmodules, ...now.dirtySubmodules])];
  const [cleanThen, cleanNow] = await Promise.all([from, to].map(({ tree }) => committedIn(git, tree, submodules)));
  for (const [path, namedThen, namedNow] of pairs(then.unstored, now.unstored)) {
    // Where one checkpoint does not list the file as unstored, its entry is in that tree, in a submodule's, or nowhere.
    const before =
      namedThen === undefined ? (changed.get(path)?.before ?? cleanThen?.get(path)) : (namedThen ?? undefined);
    const after = namedNow === undefined ? (changed.get(path)?.after ?? cleanNow?.get(path)) : (namedNow ?? undefined);
    if (isSameEntry(before, after)) changed.delete(path);
    else changed.set(path, { path, before, after, unstored: true });
  }
  const rewritten = [...pairs(then.verbatim, now.verbatim)].filter(([path, a, b]) => a !== b && !changed.has(path));
  const entries = rewritten.length > 0 ? await listTree(git, from.tree) : undefined;
  for (const [path] of rewritten) changed.set(path, { path, before: entries?.get(path), after: entries?.get(path) });
  return [...changed.values()];
}

/** The files that a sparse checkout has taken off the disk since `from`. Both trees still have them. */
export async function madeSparse(git: Git, from: Checkpoint, to: Checkpoint): Promise<Change[]> {
  const [then, now] = [new Set((await readExtras(git, from)).sparse), new Set((await readExtras(git, to)).sparse)];
  if ([...now].every((path) => then.has(path))) return [];
  const isIn = (sparse: Set<string>, path: string): boolean =>
    [...foldersAbove(path), path].some((at) => sparse.has(at));
  const gone = [...(await listTree(git, from.tree))].filter(([path]) => isIn(now, path) && !isIn(then, path));
  return gone.map(([path, before]) => ({ path, before }));
}

/** For a submodule that has moved to another commit, adds the files that differ between its two commits. */
async function withinSubmodule(git: Git, difference: Change): Promise<Change[]> {
  const { path, before, after } = difference;
  if (before?.mode !== MODE.submodule || after?.mode !== MODE.submodule) return [difference];
  const files = await diffTrees(new Git(join(git.root, path), git.env), before.id, after.id).catch(() => []);
  return [difference, ...files.map((file) => ({ ...file, path: `${path}/${file.path}`, unstored: true }))];
}

function* pairs<Value>(
  one: [string, Value][],
  other: [string, Value][],
): Generator<[string, Value | undefined, Value | undefined]> {
  const [first, second] = [new Map(one), new Map(other)];
  for (const path of new Set([...first.keys(), ...second.keys()])) yield [path, first.get(path), second.get(path)];
}

async function committedIn(git: Git, tree: string, submodules: string[]): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const folder of submodules) {
    const commit = await git.ask(["rev-parse", `${tree}:${folder}`]);
    const files = commit && (await listTree(new Git(join(git.root, folder), git.env), commit).catch(() => undefined));
    for (const [path, entry] of files || []) entries.set(`${folder}/${path}`, entry);
  }
  return entries;
}
