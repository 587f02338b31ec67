// What clean checks have given, kept by tree and command for all the runs of a repository.
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Settings } from "../support/settings.ts";
import { allRecordsOf, recordsFolderOf } from "./folders.ts";

const MOST_BYTES = 256 * 1024 * 1024;
const MOST_FILES = 5000;
/** Raise it when the same run would now give other results, so that older evidence is not used. */
const FORMAT = 5;

export interface Kept<Run> {
  occasion: string;
  run: Run;
}

export class EvidenceStore {
  readonly #folder: string;
  /** By file name. A file is never rewritten, so this cannot go stale. */
  readonly #read = new Map<string, Kept<unknown>>();

  constructor(gitFolder: string, settings: Settings) {
    this.#folder = join(recordsFolderOf(gitFolder, settings), "evidence");
  }

  /** Oldest first. One that a crash has damaged counts as missing. */
  async all<Run>(subject: unknown): Promise<Kept<Run>[]> {
    const kept: Kept<Run>[] = [];
    for (const name of await this.#namesOf(subject)) {
      try {
        if (!this.#read.has(name))
          this.#read.set(name, JSON.parse(String(gunzipSync(await readFile(join(this.#folder, name))))));
        kept.push(this.#read.get(name) as Kept<Run>);
      } catch {}
    }
    return kept;
  }

  async add<Run>(subject: unknown, kept: Kept<Run>): Promise<void> {
    const name = `${keyOf(subject)}.${Date.now()}.${randomUUID().slice(-8)}.json.gz`;
    const draft = join(this.#folder, `draft.${name}`);
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, gzipSync(JSON.stringify(kept), { level: 1 }), { mode: 0o600 });
    await rename(draft, join(this.#folder, name));
    this.#read.set(name, kept);
    await this.#trim();
  }

  async forget(subject: unknown): Promise<void> {
    for (const name of await this.#namesOf(subject)) await rm(join(this.#folder, name), { force: true });
  }

  async #namesOf(subject: unknown): Promise<string[]> {
    const key = keyOf(subject);
    return (await readdir(this.#folder).catch(() => [])).filter((name) => name.startsWith(key)).sort();
  }

  async #trim(): Promise<void> {
    let bytes = 0;
    for (const [at, { path, size }] of (await filesIn(this.#folder)).entries()) {
      bytes += size;
      if (at >= MOST_FILES || (at > 0 && bytes > MOST_BYTES)) await rm(path, { force: true });
    }
  }
}

/** For `prune`: the evidence of every repository that was made before a time. */
export async function clearEvidence(settings: Settings, before: string, dryRun: boolean): Promise<string[]> {
  const top = allRecordsOf(settings);
  const folders = (await readdir(top).catch(() => [])).map((name) => join(top, name, "evidence"));
  const old = (await Promise.all(folders.map(filesIn))).flat().filter(({ made }) => made < Date.parse(before));
  if (!dryRun) for (const { path } of old) await rm(path, { force: true });
  return old.map(({ path }) => path);
}

/** Latest first. */
async function filesIn(folder: string): Promise<{ path: string; size: number; made: number }[]> {
  const paths = (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return paths
    .map((path, at) => ({ path, size: stats[at]?.size ?? 0, made: stats[at]?.mtimeMs ?? 0 }))
    .sort((one, other) => other.made - one.made);
}

function keyOf(subject: unknown): string {
  return createHash("sha256")
    .update(JSON.stringify([FORMAT, subject]))
    .digest("hex")
    .slice(0, 40);
}
