import type { Command } from "./commands.ts";
import type { RunEvent } from "./events.ts";
import { findStep, type Run } from "./run.ts";

/**
 * Whether the next blocks may begin while this record is still on its way to the disk. That is so when it only passes
 * from one block to others that can be run again: no reply waits on it, and a power cut would merely repeat them.
 * An agent's cost may wait too, since the record of its report comes straight after and flushes both.
 */
export function mayFlushLater(run: Run, command: Command | undefined, events: RunEvent[]): boolean {
  if (command?.type === "recordCall" && events.length === 1) return true;
  const next = events.flatMap((event) => (event.type === "workClaimed" ? (findStep(run, event.step) ?? []) : []));
  const isHandOver = run.plan.kind === "blocks" && command?.type === "settle" && next.length > 0;
  return isHandOver && next.every(({ plan }) => plan.task?.rerun !== false);
}
