import { createHash } from "node:crypto";
import { accessSync, constants, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Turn } from "../../checks/turns.ts";
import type { BlockContext } from "../block.ts";

/** A change takes moments, so a process that keeps its turn this long is paused or stuck. */
const LONGEST_WAIT_MS = 60_000;

const stats = { total_operations: 0, successful_operations: 0, failed_operations: 0, queue_size: 0 };
let last: Promise<unknown> = Promise.resolve();

/** Runs one change to a file after all those asked for before it, so that concurrent blocks lose no update. */
export function inTurn<Result>(path: string, context: BlockContext, change: () => Promise<Result>): Promise<Result> {
  const result = last.then(() => amongProcesses(path, context, change));
  last = result.catch(() => {});
  return result;
}

/** Links and case-insensitive disks give a file many paths, so its name alone picks one of 256 queues. */
async function amongProcesses<Result>(
  path: string,
  { signal, settings }: BlockContext,
  change: () => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const queue = createHash("sha256").update(basename(path).normalize().toLowerCase()).digest("hex").slice(0, 2);
  const folder = join(settings.runsDir, ".editing", queue);
  // With PostgreSQL, a server needs no runs folder.
  if (!canWriteIn(folder)) return change();
  const [turn, limit] = [new Turn(folder), AbortSignal.timeout(LONGEST_WAIT_MS)];
  try {
    await turn.wait(1, AbortSignal.any([signal, limit])).catch((error: unknown) => {
      if (error !== limit.reason) throw error;
      throw new Error(`${path} waited a minute for another Stepgate process. If one is paused, resume or end it.`);
    });
    return await change();
  } finally {
    turn.end();
  }
}

function canWriteIn(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** As `inTurn`, for JSON state, whose changes are counted and whose queueing can be turned off. */
export async function queueStateChange<Result>(
  path: string,
  context: BlockContext,
  change: () => Promise<Result>,
): Promise<Result> {
  if (!context.settings.automation.ioQueue) return change();
  stats.total_operations++;
  stats.queue_size++;
  try {
    const result = await inTurn(path, context, change);
    stats.successful_operations++;
    return result;
  } catch (error) {
    stats.failed_operations++;
    throw error;
  } finally {
    stats.queue_size--;
  }
}

/** The state writes and merges of this process. `queue_size` counts those that have not ended. */
export function ioQueueStats(): typeof stats {
  return { ...stats };
}
