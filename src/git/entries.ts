// Files as Git records them: a mode and the id of the content.
import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Git } from "./git.ts";
import { joinFields, onDisk } from "./names.ts";

export const MODE = { file: "100644", executable: "100755", link: "120000", submodule: "160000" } as const;

const READ_AT_ONCE_BYTES = 256 * 1024;
const MOST_REMEMBERED = 200_000;
/** A file may change again within one tick of its clock, so its id is remembered only once that tick is surely over. */
const SETTLED_MS = 2000;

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

export function statOf(folder: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(folder, path));
  } catch {
    return undefined; // Nothing is there, or a file stands where one of its folders was.
  }
}

const remembered = new Map<string, { stamp: string; id: string }>();

/** What Git would record for a file as it is on disk, with no filter and without storing it. */
async function entryOnDisk(folder: string, path: string, like = ""): Promise<Entry | undefined> {
  const stats = statOf(folder, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const mode = stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.executable : MODE.file;
  const key = `${folder}/${path}`;
  const stamp = [like.length, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  const known = remembered.get(key);
  if (known?.stamp === stamp) return { mode, id: known.id };
  const id = await blobId(onDisk(folder, path), stats, like.length > 40 ? "sha256" : "sha1").catch(() => "unreadable");
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  if (Date.now() - stats.ctimeMs > SETTLED_MS) remembered.set(key, { stamp, id });
  return { mode, id };
}

async function blobId(file: Buffer, stats: Stats, algorithm: string): Promise<string> {
  const hash = createHash(algorithm).update(`blob ${stats.size}\0`);
  if (stats.isSymbolicLink()) hash.update(readlinkSync(file, "buffer"));
  else if (stats.size <= READ_AT_ONCE_BYTES) hash.update(readFileSync(file));
  else for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest("hex");
}

/** Lets other runs have their turn now and then, since small files are read without waiting. */
export async function entriesOnDisk(folder: string, paths: string[], like?: string): Promise<Map<string, Entry>> {
  const entries = new Map<string, Entry>();
  for (const [at, path] of paths.entries()) {
    const entry = await entryOnDisk(folder, path, like);
    if (entry) entries.set(path, entry);
    if (at % 200 === 199) await nextTurn();
  }
  return entries;
}
