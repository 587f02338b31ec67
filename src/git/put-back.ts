// Puts files back from copies. It needs no Git, so an agent can run it where `.git` is read-only.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { isInside } from "../support/paths.ts";
import { blockerAbove, statOf } from "./disk.ts";
import { bytesOf, onDisk } from "./names.ts";

export interface PutBack {
  /** What the paths are relative to. Neither it nor `keep` is removed for being left empty. */
  folder: string;
  keep: string;
  /** A file with no copy is removed. */
  files: { path: string; copy?: string }[];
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
