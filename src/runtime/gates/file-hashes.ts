import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { glob } from "tinyglobby";
import type { Drift } from "../../engine/commands.ts";
import type { Run, Step } from "../../engine/run.ts";

type Hashes = Record<string, string>;

const AT_ONCE = 32;
/** Tools write these by themselves, as when Python runs a protected test. A glob that names one still covers it. */
const MADE_BY_TOOLS = [".git", "node_modules", "__pycache__", ".pytest_cache", ".DS_Store"];

/** Dot files count, since a `.mocharc` can switch tests off as well as an edit can. */
export async function hashFiles(cwd: string, globs: string[]): Promise<Hashes> {
  const ignore = MADE_BY_TOOLS.filter((name) => !globs.some((pattern) => pattern.split("/").includes(name))).map(
    (name) => `**/${name}/**`,
  );
  const files = (await glob(globs, { cwd, dot: true, ignore })).sort();
  const hashes: [string, string][] = [];
  for (let start = 0; start < files.length; start += AT_ONCE) {
    const batch = files.slice(start, start + AT_ONCE);
    hashes.push(
      ...(await Promise.all(
        batch.map(async (file): Promise<[string, string]> => [file, await hashFile(resolve(cwd, file))]),
      )),
    );
  }
  return Object.fromEntries(hashes);
}

export async function digestFiles(cwd: string, globs: string[]): Promise<string> {
  return createHash("sha256")
    .update(JSON.stringify(await hashFiles(cwd, globs)))
    .digest("base64url");
}

/** The protected files that were changed, added or removed since the step's hashes were taken. */
export async function changedFiles(run: Run, { plan, hashes: then }: Step): Promise<string[]> {
  if (!plan.protect || !then) return [];
  const now = await hashFiles(run.cwd, plan.protect);
  return Object.keys({ ...then, ...now })
    .filter((file) => then[file] !== now[file])
    .map(
      (file) => `${file} (${!Object.hasOwn(then, file) ? "added" : Object.hasOwn(now, file) ? "changed" : "removed"})`,
    );
}

export async function driftOf(run: Run): Promise<Drift> {
  const sealed = run.steps.filter((step) => step.hashes);
  return new Map(await Promise.all(sealed.map(async (step) => [step.plan.id, await changedFiles(run, step)] as const)));
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    // A link may lead to a pipe or a device, which has no end to read to.
    if (!(await stat(path)).isFile()) return "special";
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hash.digest("base64url").slice(0, 22);
  } catch {
    return "unreadable";
  }
}
