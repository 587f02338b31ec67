// The change between two checkpoints, as people read it.
import type { Checkpoint, FileChange } from "../engine/code.ts";
import { compareCheckpoints } from "./compare.ts";
import { changeTree, diffTrees } from "./entries.ts";
import { readExtras } from "./extras.ts";
import type { Git } from "./git.ts";

const DIFF = ["diff-tree", "-r", "--find-renames", "--ignore-submodules=none"];
const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

export interface Diff {
  /** Two trees, for `git diff` or `patchOf`. */
  from: string;
  to: string;
  files: FileChange[];
}

export async function diffCheckpoints(git: Git, from: Checkpoint, to: Checkpoint): Promise<Diff> {
  const [then, now] = await Promise.all([readExtras(git, from), readExtras(git, to)]);
  const unstored = new Set([...then.unstored, ...now.unstored].map(([path]) => path));
  if (unstored.size === 0) return { from: from.tree, to: to.tree, files: await listFiles(git, from.tree, to.tree) };

  // A file that has only passed a limit would look as if it had been deleted.
  const crossed = (await diffTrees(git, to.tree, from.tree)).filter(({ path }) => unstored.has(path));
  const tree = crossed.length > 0 ? await changeTree(git, to.tree, crossed) : to.tree;
  const named = (await compareCheckpoints(git, from, to))
    .filter(({ path }) => unstored.has(path))
    .map(({ path, before, after }): FileChange => {
      return { path, status: before && after ? "modified" : before ? "deleted" : "added", unstored: true };
    });
  return { from: from.tree, to: tree, files: [...(await listFiles(git, from.tree, tree)), ...named] };
}

/** With `binary`, it is a patch that `git apply` takes. */
export function patchOf(
  git: Git,
  { from, to }: Pick<Diff, "from" | "to">,
  { paths = [], binary, mostBytes }: { paths?: string[]; binary?: boolean; mostBytes?: number },
): Promise<Buffer> {
  return git.run([...DIFF, "--patch", ...(binary ? ["--binary"] : []), from, to, "--", ...paths], { mostBytes });
}

async function listFiles(git: Git, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return [];
  const fields = (await git.fields([...DIFF, "-z", "--raw", "--numstat", from, to])).values();
  const next = (): string => fields.next().value ?? "";
  const files: FileChange[] = [];
  let line = next();
  for (; line.startsWith(":"); line = next()) {
    const status = STATUSES[line.split(" ")[4]?.[0] ?? ""] ?? "modified";
    const renamedFrom = status === "renamed" ? next() : undefined;
    files.push({ path: next(), status, renamed_from: renamedFrom });
  }
  // The counts follow in the same order. Those of a rename have its two paths as fields of their own.
  for (const file of files) {
    const [added, removed] = line.split("\t");
    Object.assign(file, added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) });
    if (file.status === "renamed") void [next(), next()];
    line = next();
  }
  return files;
}
