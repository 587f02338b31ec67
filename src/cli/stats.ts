// `stepgate stats`.
import { clip, quote } from "../base/text.ts";
import { describeAmount } from "../engine/amounts.ts";
import type { Instant } from "../engine/run.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { allEvents } from "../store/run-store.ts";
import { Statistics, type StepStats } from "../view/stats.ts";
import { duration, print, printJson, printTable } from "./terminal.ts";

const COLUMNS: Record<string, (step: StepStats) => string | number> = {
  STEP: ({ id, loop }) => (loop ? `${loop}[].${id}` : id),
  RAN: ({ runs }) => runs,
  "FIRST TIME": ({ passed_first_time }) => passed_first_time,
  REJECTED: ({ rejected }) => rejected,
  WAIVED: ({ waived }) => waived,
  DECLINED: ({ declined }) => declined,
  "AT WORK": ({ median_work_ms: ms }) => (ms === null ? "-" : duration(ms)),
  WAITING: ({ median_wait_ms: ms }) => (ms === null ? "-" : duration(ms)),
  COST: ({ cost_usd }) => (cost_usd === null ? "-" : describeAmount("usd", cost_usd)),
  "FAILED MOST": ({ most_failed_check: worst }) => (worst ? `${clip(worst.command, 60)} (${worst.failures})` : "-"),
};

export async function printStats(
  { housekeeping, store }: Runtime,
  { workflow, since, json }: { workflow?: string; since?: Instant; json?: boolean },
): Promise<void> {
  const runs = (await housekeeping.all({ workflow })).filter(({ updated_at }) => updated_at >= (since ?? ""));
  const statistics = new Statistics(since);
  for (const { run_id } of runs) statistics.add(await allEvents(store, run_id));
  const { steps } = statistics;
  if (json) return printJson({ runs: runs.length, steps });
  if (runs.length === 0)
    return print(`No runs${workflow ? ` of ${quote(workflow)}` : ""}${since ? ` since ${since}` : ""}.`);
  for (const [at, name] of [...new Set(steps.map((step) => step.workflow))].entries()) {
    const count = runs.filter((run) => run.workflow === name).length;
    print(`${at > 0 ? "\n" : ""}${name}: ${count} ${count === 1 ? "run" : "runs"}`);
    printTable([Object.keys(COLUMNS), ...steps.filter((step) => step.workflow === name).map(rowOf)]);
  }
}

function rowOf(step: StepStats): string[] {
  return Object.values(COLUMNS).map((cell) => String(cell(step)));
}
