import { join } from "node:path";
import { Turn } from "../../checks/turns.ts";
import type { BlockContext } from "../block.ts";

const stats = { total_operations: 0, successful_operations: 0, failed_operations: 0, queue_size: 0 };
let last: Promise<unknown> = Promise.resolve();

/**
 * Runs one change to a file after all those asked for before it, so that concurrent blocks lose no update. There is
 * one queue for all files and all the processes of a runs folder, because links and case-insensitive disks give one
 * file many names.
 */
export function inTurn<Result>({ signal, settings }: BlockContext, change: () => Promise<Result>): Promise<Result> {
  const result = last.then(async () => {
    const turn = new Turn(join(settings.runsDir, ".editing"));
    try {
      await turn.wait(1, signal);
      return await change();
    } finally {
      turn.end();
    }
  });
  last = result.catch(() => {});
  return result;
}

/** As `inTurn`, for JSON state, whose changes are counted and whose queueing can be turned off. */
export async function queueStateChange<Result>(context: BlockContext, change: () => Promise<Result>): Promise<Result> {
  if (!context.settings.automation.ioQueue) return change();
  stats.total_operations++;
  stats.queue_size++;
  try {
    const result = await inTurn(context, change);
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
