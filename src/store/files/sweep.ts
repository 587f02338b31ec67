import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { looksLikeOurs, type RunsFolder, runIdOf, statIfPresent } from "./folder.ts";

/** Anything younger may belong to a run that another process is creating. */
const GRACE_MS = 10_000;

/** Removes a run's file whose partner has gone, abandoned temporary files, and the live notes of deleted runs. */
export function sweepFolder(folder: RunsFolder, dryRun: boolean): string[] {
  const namesIn = (path: string): string[] => (existsSync(path) ? readdirSync(path) : []);
  const isOld = (path: string): boolean => (statIfPresent(path)?.mtimeMs ?? Infinity) < Date.now() - GRACE_MS;
  const leftovers = namesIn(folder.path).filter((name) => {
    const path = join(folder.path, name);
    const id = runIdOf(name);
    if (!id) return /^\.run_\w+\.\d+\.tmp$/.test(name) && isOld(path);
    // A snapshot is written after its history, so one on its own is never a run in the making.
    return !folder.stat(id) && (name.endsWith(".json") || isOld(path)) && looksLikeOurs(path);
  });
  if (dryRun) return leftovers;

  for (const name of leftovers) rmSync(join(folder.path, name), { force: true });
  for (const id of namesIn(folder.live(""))) {
    if (!folder.stat(id)) rmSync(folder.live(id), { recursive: true, force: true });
  }
  return leftovers;
}
