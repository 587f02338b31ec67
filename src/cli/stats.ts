// `stepgate stats`.
import { clip, quote } from "../base/text.ts";
import { describeAmount } from "../engine/amounts.ts";
import type { Instant } from "../engine/run.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { allEvents } from "../store/run-store.ts";
import { Statistics, type StepStats } from "../view/stats.ts";
import { duration, print, printJson, printTable } from "./terminal.ts";

const HEADINGS = [
  "STEP",
  "RAN",
  "FIRST TIME",
  "REJECTED",
  "WAIVED",
  "DECLINED",
  "AT WORK",
  "WAITING",
  "COST",
  "FAILED MOST",
];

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
    printTable([HEADINGS, ...steps.filter((step) => step.workflow === name).map(rowOf)]);
  }
}

function rowOf(step: StepStats): string[] {
  const { id, loop, runs, passed_first_time, rejected, waived, declined, most_failed_check: worst } = step;
  return [
    loop ? `${loop}[].${id}` : id,
    ...[runs, passed_first_time, rejected, waived, declined].map(String),
    ...[step.median_work_ms, step.median_wait_ms].map((ms) => (ms === null ? "-" : duration(ms))),
    step.cost_usd === null ? "-" : describeAmount("usd", step.cost_usd),
    worst ? `${clip(worst.command, 60)} (${worst.failures})` : "-",
  ];
}
