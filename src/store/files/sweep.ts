import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../support/paths.ts";
import { looksLikeOurs, type RunsFolder, runIdOf, statIfPresent } from "./folder.ts";

/** Anything younger may belong to a run that another process is creating. */
const GRACE_MS = 10_000;
const DAY_MS = 86_400_000;

/** Removes a run's file whose partner has gone, abandoned temporary files, and the notes on deleted runs and dead owners. */
export function sweepFolder(folder: RunsFolder, dryRun: boolean): string[] {
  const isOld = (path: string, ageMs = GRACE_MS): boolean =>
    (statIfPresent(path)?.mtimeMs ?? Infinity) < Date.now() - ageMs;
  const leftovers = namesIn(folder.path).filter((name) => {
    const path = join(folder.path, name);
    const id = runIdOf(name);
    if (!id) return /^\.run_\w+\.\d+\.tmp$/.test(name) && isOld(path);
    // A snapshot is written after its history, so one on its own is never a run in the making.
    return !folder.stat(id) && (name.endsWith(".json") || isOld(path)) && isOurs(path);
  });
  if (dryRun) return leftovers;

  for (const name of leftovers) rmSync(join(folder.path, name), { force: true });
  for (const notes of [folder.live(""), folder.unfinished("")]) {
    for (const id of namesIn(notes)) {
      if (!existsSync(folder.history(id))) rmSync(join(notes, id), { recursive: true, force: true });
    }
  }
  for (const owner of namesIn(folder.heartbeat(""))) {
    if (isOld(folder.heartbeat(owner), DAY_MS)) rmSync(folder.heartbeat(owner), { force: true });
  }
  return leftovers;
}

/** Removes what is left of a run that was deleted by hand, or whose import was cut short. */
export function removeRemains(folder: RunsFolder, id: string): void {
  if (folder.stat(id)) return;
  for (const path of [folder.history(id), folder.snapshot(id)].filter(isOurs)) rmSync(path, { force: true });
}

/** A process that is killed between making a history and writing to it leaves an empty one. */
function isOurs(path: string): boolean {
  const stats = statIfPresent(path);
  return stats?.isFile() === true && (stats.size === 0 ? path.endsWith(".jsonl") : looksLikeOurs(path));
}
