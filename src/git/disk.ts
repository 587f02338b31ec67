// Files as they are on disk, reached without Git.

import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readFileSync, readlinkSync, rmdirSync, type Stats } from "node:fs";
import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Entry } from "../proof/chain.ts";
import { MODE } from "./entries.ts";
import { foldersAbove, onDisk } from "./names.ts";

const READ_AT_ONCE_BYTES = 256 * 1024;
/** A file may change again within one tick of its clock, so its id is remembered only once that tick is surely over. */
const SETTLED_MS = 2000;

export function statOf(folder: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(folder, path));
  } catch {
    return undefined; // Nothing is there, or a file stands where one of its folders was.
  }
}

/** A file or link that stands where one of the path's folders must be. */
export function blockerAbove(root: string, path: string): string | undefined {
  const folders = foldersAbove(path)
    .slice(1)
    .map((folder) => folder.slice(0, -1));
  return folders.find((folder) => basename(folder) !== ".." && statOf(root, folder)?.isDirectory() === false);
}

/** A file or a link. It follows no link, not even one in a folder's place. */
export function fileAt(root: string, path: string): Stats | undefined {
  const stats = blockerAbove(root, path) ? undefined : statOf(root, path);
  return stats?.isDirectory() ? undefined : stats;
}

export function removeEmptyAbove(root: string, path: string): void {
  if (blockerAbove(root, path)) return;
  for (const folder of foldersAbove(path).slice(1).reverse())
    try {
      rmdirSync(onDisk(root, folder));
    } catch {
      // It has something in it, or it is gone.
    }
}

// Bounded by size, since `max` would allocate all its room at the start.
const remembered = new LRUCache<string, { stamp: string; id: string }>({ maxSize: 200_000, sizeCalculation: () => 1 });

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
