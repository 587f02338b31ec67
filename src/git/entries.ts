// Files as Git records them: a mode and the id of the content.
import type { Change, Checkpoint, Entry } from "../proof/chain.ts";
import type { Git } from "./git.ts";
import { bytesOf, joinFields } from "./names.ts";

export const MODE = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

/** For SHA-1 and SHA-256. Git knows them without storing them. */
const EMPTY_TREES = [
  "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
];

export async function diffTrees(git: Git, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const fields = await git.fields(["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  const entry = (mode = "", id = ""): Entry | undefined => (/^0+$/.test(mode) ? undefined : { mode, id });
  return Array.from({ length: fields.length / 2 }, (_, at) => {
    const [oldMode, newMode, oldId, newId] = (fields[2 * at] ?? "").slice(1).split(" ");
    return { path: fields[2 * at + 1] ?? "", before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

export async function pathsBetween(git: Git, from: string, to: string): Promise<Set<string>> {
  return new Set((await diffTrees(git, from, to)).map(({ path }) => path));
}

export function pathsIn(git: Git, tree: string): Promise<string[]> {
  return git.fields(["ls-tree", "-r", "-z", "--name-only", tree]);
}

/** Each place where a text file of a tree has one of these texts. */
export async function searchTree(git: Git, tree: string, texts: string[]): Promise<{ path: string; text: string }[]> {
  const options = ["-zoIF", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules"];
  const found = await git.ask(["grep", ...options, ...texts.flatMap((text) => ["-e", text]), tree]);
  return [...(found ?? "").matchAll(/^\w+:(.*)\0(.*)/gm)].map(([, path = "", text = ""]) => ({ path, text }));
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
export async function setEntries(git: Git, changes: Change[], like: string): Promise<void> {
  const lines = changes.map(
    ({ path, after }) => `${after?.mode ?? 0} ${after?.id ?? "0".repeat(like.length)}\t${path}`,
  );
  if (lines.length > 0) await git.run(["update-index", "-z", "--index-info"], { input: joinFields(lines) });
}

/** The tree that `base` becomes with these changes. */
export async function changeTree(git: Git, base: string, changes: Change[]): Promise<string> {
  if (changes.length === 0) return base;
  return git.withOwnIndex(async (own) => {
    await own.run(["read-tree", base]);
    await setEntries(own, changes, base);
    return writeTree(own);
  });
}

/** Writes these files of a tree into a folder, as a checkout would give them. */
export async function checkOutInto(git: Git, tree: string, paths: string[], folder: string): Promise<void> {
  if (paths.length === 0) return;
  await git.withOwnIndex(async (own) => {
    await own.run(["read-tree", tree]);
    await own.fields(["checkout-index", `--prefix=${folder}/`, "-z", "--stdin"], paths);
  });
}

/** The tracked files that are not on disk as the tree has them. */
export function editedSince(git: Git, tree: string): Promise<string[]> {
  return git.fields(["diff", "--name-only", "-z", tree]);
}

/** A partial clone would otherwise download every file, only to see that it exists. */
export function writeTree(git: Git): Promise<string> {
  return git.text(["write-tree", "--missing-ok"]);
}

/** What `HEAD` had. */
export function baseOf({ base, head, tree }: Checkpoint): string {
  return base ?? head ?? emptyTree(tree);
}

export function emptyTree(like: string): string {
  return EMPTY_TREES.find(({ length }) => length === like.length) as string;
}

export function undoing(changes: Change[]): Change[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

/** Gives the ids of files. `flags` are those of `git hash-object`. */
export async function hashFiles(git: Git, paths: string[], flags: string[] = []): Promise<string[]> {
  if (paths.length === 0) return [];
  const escaped = (character: string): string => JSON.stringify(character).slice(1, -1);
  const input = bytesOf(paths.map((path) => `"${path.replace(/["\\\n\r]/g, escaped)}"\n`).join(""));
  return (await git.text(["hash-object", ...flags, "--stdin-paths"], { input })).split("\n");
}

export function writeBlob(git: Git, input: Buffer | string): Promise<string> {
  return git.text(["hash-object", "-w", "--stdin"], { input });
}

export function readBlob(git: Git, id: string): Promise<Buffer> {
  return git.run(["cat-file", "blob", id]);
}

/** Each name is an id or `TREE:PATH`. One that names no file gives undefined. `flags` are those of `git cat-file`. */
export async function readBlobs(git: Git, names: string[], flags: string[] = []): Promise<(Buffer | undefined)[]> {
  if (names.length === 0) return [];
  const input = bytesOf(names.map((name) => `${name.replaceAll("\n", " ")}\n`).join(""));
  const output = await git.run(["cat-file", "--batch=%(objecttype) %(objectsize)", ...flags], { input });
  let at = 0;
  return names.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = /^(\w+) (\d+)\n$/.exec(output.toString("latin1", at, start)) ?? [];
    at = size === undefined ? start : start + Number(size) + 1;
    return type === "blob" ? output.subarray(start, at - 1) : undefined;
  });
}
