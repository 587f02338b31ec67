// Copies of protected files, and the command with which an agent puts them back.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Seal } from "../engine/code.ts";
import type { Run } from "../engine/run.ts";
import { statOf } from "../git/disk.ts";
import { onDisk } from "../git/names.ts";
import type { Checkpoint } from "../proof/chain.ts";
import { packagePath } from "../support/package.ts";
import { ensureScratch, keptPath } from "../support/scratch.ts";
import type { Settings } from "../support/settings.ts";
import { shellWord } from "../support/shell-word.ts";
import type { Files } from "./files.ts";
import { copyEntry, type PutBack } from "./put-back.ts";
import { copyOut } from "./restore.ts";
import type { Breach } from "./seals.ts";

const MIB = 1024 * 1024;
const LARGEST_COPY = 10 * MIB;
const MOST_BYTES = 100 * MIB;
const MOST_COPIES = 5000;

/** Copies the files that no checkpoint holds into the run's scratch folder, as far as there is room. */
export function keepOriginals(top: string, { hashes }: Seal, scratch: () => string): void {
  let bytes = 0;
  for (const [path, hash] of Object.entries(hashes).slice(0, MOST_COPIES)) {
    const stats = statOf(top, path);
    bytes += stats && stats.size <= LARGEST_COPY ? stats.size : 0;
    if (!stats || stats.size > LARGEST_COPY || bytes > MOST_BYTES) continue;
    try {
      const copy = originalOf(hash, scratch);
      // A copy of another size was cut short by a kill.
      if (statOf("", copy)?.size === stats.size) continue;
      rmSync(copy, { force: true });
      mkdirSync(join(copy, ".."), { recursive: true });
      copyEntry(onDisk(top, path), copy);
    } catch {
      // The file is unreadable, or the disk is full. It must then be put back by hand.
    }
  }
}

/** Prepares the `put-back` command, if any file can be put back. `from` is the checkpoint of the seal. */
export async function preparePutBack(
  run: Run,
  breaches: Breach[],
  { top, chain, from }: Files & { from?: Checkpoint },
  settings: Settings,
): Promise<{ command?: string; byHand: Breach[] }> {
  mkdirSync(keptPath(settings, run.id), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(keptPath(settings, run.id), "put-back-"));
  const files: PutBack["files"] = [];
  const byHand: Breach[] = [];
  const fromGit = [];
  for (const breach of breaches) {
    const { path, original, unstored } = breach;
    const copy = typeof original === "string" ? originalOf(original, () => ensureScratch(settings, run.id)) : undefined;
    if (unstored || (copy && !statOf("", copy))) byHand.push(breach);
    else if (typeof original === "object") fromGit.push({ path, before: original });
    else files.push({ path, copy });
  }
  if (chain && from) files.push(...(await copyOut(chain.git, from, fromGit, join(folder, "files"))));
  const list = join(folder, "list.json");
  writeFileSync(list, JSON.stringify({ folder: top, keep: run.cwd, files } satisfies PutBack));
  const command = [process.execPath, packagePath("dist", "cli.js"), "put-back", list].map(shellWord).join(" ");
  return { command: files.length > 0 ? command : undefined, byHand };
}

function originalOf(hash: string, scratch: () => string): string {
  return join(scratch(), ".originals", hash);
}
