// Copies of protected files, and the command with which an agent puts them back.
import { constants, mkdirSync, mkdtempSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import type { Seal } from "../../engine/code.ts";
import { statOf } from "../../git/disk.ts";
import { onDisk } from "../../git/names.ts";
import type { PutBack } from "../../git/put-back.ts";
import { copyOut } from "../../git/restore.ts";
import { packagePath } from "../../support/package.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { Breach, Files } from "./seals.ts";

const MIB = 1024 * 1024;
const LARGEST_COPY = 10 * MIB;
const MOST_BYTES = 100 * MIB;
const MOST_COPIES = 5000;

/** Copies the files that no checkpoint holds into the run's scratch folder, as far as there is room. */
export async function keepOriginals(top: string, { hashes }: Seal, scratch: () => string): Promise<void> {
  let bytes = 0;
  for (const [path, hash] of Object.entries(hashes).slice(0, MOST_COPIES)) {
    const [stats, copy] = [statOf(top, path), originalOf(hash, scratch)];
    bytes += stats && stats.size <= LARGEST_COPY ? stats.size : 0;
    if (!stats || stats.size > LARGEST_COPY || bytes > MOST_BYTES) continue;
    // A copy of another size was cut short by a kill.
    if (statOf("", copy)?.size === stats.size) continue;
    rmSync(copy, { force: true });
    mkdirSync(join(copy, ".."), { recursive: true });
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(onDisk(top, path), "buffer"), copy);
    else await copyFile(onDisk(top, path), copy, constants.COPYFILE_FICLONE).catch(() => {}); // It is unreadable.
  }
}

/** Gives the command, if any file can be put back, and the files that must be mended by hand. */
export async function preparePutBack(
  seal: Seal,
  breaches: Breach[],
  { top, git, cwd }: Files & { cwd: string },
  scratch: () => string,
): Promise<{ command?: string; byHand: string[] }> {
  const folder = mkdtempSync(join(scratch(), ".put-back-"));
  const files: PutBack["files"] = [];
  const byHand: string[] = [];
  const fromGit = [];
  for (const { path, original, unstored } of breaches) {
    const copy = original && "hash" in original ? originalOf(original.hash, scratch) : undefined;
    if (unstored || (copy && !statOf("", copy))) byHand.push(path);
    else if (original && "inCheckpoint" in original) fromGit.push(original.inCheckpoint);
    else files.push({ path, copy });
  }
  if (git && seal.checkpoint) files.push(...(await copyOut(git, seal.checkpoint, fromGit, join(folder, "files"))));
  if (files.length === 0) return { byHand };
  const list = join(folder, "list.json");
  writeFileSync(list, JSON.stringify({ folder: top, keep: cwd, files } satisfies PutBack));
  return { command: commandFor(list), byHand };
}

/** Those that a text gives, for an agent that may run only the commands that it was allowed. */
export function putBackCommandsIn(text: string, scratch: string): string[] {
  const folders = new Set(text.match(/\.put-back-\w+/g));
  return [...folders].map((folder) => commandFor(join(scratch, folder, "list.json")));
}

function commandFor(list: string): string {
  return [process.execPath, packagePath("dist", "cli.js"), "put-back", list].map(shellWord).join(" ");
}

function originalOf(hash: string, scratch: () => string): string {
  return join(scratch(), ".originals", hash);
}
