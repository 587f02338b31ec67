// Files as Git records them: a mode and the id of the content.
import type { Git } from "./git.ts";
import { joinFields } from "./names.ts";

export const MODE = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

export interface Entry {
  mode: string;
  id: string;
}

/** A path that two trees have differently. It is missing from the side that is undefined. */
export interface Difference {
  path: string;
  before?: Entry;
  after?: Entry;
}

export function isSameEntry(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.mode === other?.mode && one?.id === other?.id;
}

export async function diffTrees(git: Git, from: string, to: string): Promise<Difference[]> {
  if (from === to) return [];
  const fields = await git.fields(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  const entry = (mode = "", id = ""): Entry | undefined => (/^0+$/.test(mode) ? undefined : { mode, id });
  return Array.from({ length: fields.length / 2 }, (_, at) => {
    const [oldMode, newMode, oldId, newId] = (fields[2 * at] ?? "").slice(1).split(" ");
    return { path: fields[2 * at + 1] ?? "", before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

export async function listTree(git: Git, tree: string): Promise<Map<string, Entry>> {
  const lines = await git.fields(["ls-tree", "-r", "-z", tree]);
  return new Map(
    lines.map((line) => {
      const tab = line.indexOf("\t");
      const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
      return [line.slice(tab + 1), { mode, id }];
    }),
  );
}

/** Sets each path of the index to its `after`, or removes it. `like` is any id, since their length varies. */
export async function setEntries(git: Git, changes: Difference[], like: string): Promise<void> {
  const lines = changes.map(
    ({ path, after }) => `${after?.mode ?? 0} ${after?.id ?? "0".repeat(like.length)}\t${path}`,
  );
  if (lines.length > 0) await git.run(["update-index", "-z", "--index-info"], { input: joinFields(lines) });
}

/** The tree that `base` becomes with these changes. */
export function changeTree(git: Git, base: string, changes: Difference[]): Promise<string> {
  return git.withOwnIndex(async (own) => {
    await own.run(["read-tree", base]);
    await setEntries(own, changes, base);
    return own.text(["write-tree"]);
  });
}

export function emptyTree(git: Git): Promise<string> {
  return git.text(["mktree"], { input: "" });
}
