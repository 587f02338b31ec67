import type { Command } from "./commands.ts";
import type { RunEvent } from "./events.ts";
import { findStep, type Run } from "./run.ts";

/**
 * Whether work may go on before this record is flushed. It may between blocks that can be run again: no reply waits for
 * the record, and a power cut would only repeat them. An agent's cost may wait too, since its report follows at once
 * and flushes both.
 */
export function mayFlushLater(run: Run, command: Command | undefined, events: RunEvent[]): boolean {
  if (command?.type === "recordCall" && events.length === 1) return true;
  const next = events.flatMap((event) => (event.type === "workClaimed" ? (findStep(run, event.step) ?? []) : []));
  const isHandOver = run.plan.kind === "blocks" && command?.type === "settle" && next.length > 0;
  return isHandOver && next.every(({ plan }) => plan.task?.rerun !== false);
}
