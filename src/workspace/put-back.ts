// Puts files back from copies. It needs no Git, so an agent can run it where `.git` is read-only.
import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { blockerAbove, fileAt, statOf } from "../git/disk.ts";
import { bytesOf, onDisk } from "../git/names.ts";
import { isInside } from "../support/paths.ts";

export interface PutBack {
  /** What the paths are relative to. Emptied folders are removed, except `keep` and those above it. */
  folder: string;
  keep: string;
  /** A file with no copy is removed. */
  files: { path: string; copy?: string }[];
}

/** Puts the listed files back, and gives a list that undoes that, since the changes may have been the user's. */
export function putBackListed(file: string): { count: number; undo: string } {
  const list: PutBack = JSON.parse(readFileSync(file, "utf8"));
  const { folder } = list;
  const shelf = shelfBeside(file);
  const paths = new Set(list.files.flatMap(({ path }) => [path, blockerAbove(folder, path) ?? path]));
  const files = Array.from(paths, (path, at) => {
    const isThere = fileAt(folder, path) !== undefined;
    if (isThere) copyEntry(onDisk(folder, path), join(shelf, String(at)));
    return { path, copy: isThere ? join(shelf, String(at)) : undefined };
  });
  const undo = join(shelf, "list.json");
  writeFileSync(undo, JSON.stringify({ ...list, files } satisfies PutBack));
  putBack(list);
  return { count: list.files.length, undo };
}

/** Copies a file, or a link as a link. */
export function copyEntry(from: Buffer, to: string): void {
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from, "buffer"), to);
  else copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

/** An agent's sandbox may let it write only its own folder and the temporary one. */
function shelfBeside(list: string): string {
  try {
    return mkdtempSync(join(dirname(list), "undo-"));
  } catch {
    return mkdtempSync(join(tmpdir(), "stepgate-undo-"));
  }
}

/** Safe to repeat, so one that was killed is finished by running it again. */
export function putBack({ folder, keep, files }: PutBack): void {
  for (const { path, copy } of files) if (!copy && !blockerAbove(folder, path)) remove(resolve(folder, path), keep);
  for (const { path, copy } of files) {
    if (!copy) continue;
    // Writing through a link would overwrite a file somewhere else.
    const blocker = blockerAbove(folder, path);
    if (blocker && statOf(folder, blocker)?.isSymbolicLink()) rmSync(onDisk(folder, blocker));
    replace(resolve(folder, path), bytesOf(copy));
  }
}

function remove(path: string, keep: string): void {
  if (statOf("", path)?.isDirectory() === false) rmSync(bytesOf(path));
  try {
    for (let folder = dirname(path); !isInside(folder, keep); folder = dirname(folder)) rmdirSync(bytesOf(folder));
  } catch {
    // The folder has something else in it.
  }
}

/** Git knows only whether a file is executable, so one that is there keeps the rest of its permissions. */
function replace(path: string, copy: Buffer): void {
  const [file, original, present] = [bytesOf(path), lstatSync(copy), statOf("", path)];
  if (present?.isDirectory()) removeEmptyFolders(file);
  else if (present) rmSync(file);
  mkdirSync(bytesOf(dirname(path)), { recursive: true });
  if (original.isSymbolicLink()) {
    symlinkSync(readlinkSync(copy, "buffer"), file);
    return;
  }
  const plain = (present?.isFile() ? present : original).mode & 0o666;
  writeFileSync(file, readFileSync(copy), { mode: plain });
  chmodSync(file, original.mode & 0o100 ? plain | ((plain & 0o444) >> 2) : plain);
}

/** It fails on meeting a file, which would otherwise be lost. */
function removeEmptyFolders(folder: Buffer): void {
  for (const name of readdirSync(folder, "buffer")) {
    const inner = Buffer.concat([folder, Buffer.from("/"), name]);
    if (lstatSync(inner).isDirectory()) removeEmptyFolders(inner);
  }
  rmdirSync(folder);
}
