// `stepgate run` of a step workflow, and `stepgate resume`.
import type { JsonObject } from "../../base/json.ts";
import type { Amounts } from "../../engine/amounts.ts";
import { isRefusal } from "../../engine/refusal.ts";
import { payersOf } from "../../runtime/agents/payers.ts";
import { titleFrom } from "../../runtime/launch.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { draftRuns } from "../../runtime/unattended/drafts.ts";
import { leftToResume, namedToResume, resume } from "../../runtime/unattended/resuming.ts";
import type { Settings } from "../../support/settings.ts";
import type { ListedTask } from "../../workflow/task-lists/tasks.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { printNote } from "../terminal.ts";
import { personAtTerminal, refused } from "../with-runtime.ts";
import { watchRuns } from "./watch.ts";

const RETRIED_ELSEWHERE =
  "A held run that another process carries tries again there, with that process's keys and PATH.";

export interface Flags {
  agent?: string;
  each?: string;
  parallel?: number;
  here?: boolean;
  dryRun?: boolean;
  wait: boolean;
  budget?: Amounts;
}

export async function runUnattended(
  runtime: Runtime,
  workflow: Workflow,
  inputs: JsonObject,
  flags: Flags,
): Promise<void> {
  const { settings, carrier } = runtime;
  const { agent, each, parallel = 1, here = false, wait, budget } = flags;
  const runs =
    each === undefined
      ? [{ inputs }]
      : await (await import("./each-file.ts")).readEachFile(each, workflow, inputs, settings);
  if (runs.length === 0) return printNote("The list has no open task, so there is nothing to run.");
  if (flags.dryRun) return printTasks(runs, settings);
  const request = { workflow, agent, runs, here, budget, parallel: each === undefined ? undefined : parallel };
  const drafts = await draftRuns(request, settings);
  if (isRefusal(drafts)) throw refused(drafts);
  for (const warning of drafts.warnings) printNote(warning);
  for (const payer of await payersOf(drafts.origins, settings)) printNote(payer);
  await watchRuns(runtime, () => carrier.start(drafts.origins), wait);
}

function printTasks(tasks: ListedTask[], { secrets }: Settings): void {
  for (const { title, issue, inputs } of tasks) {
    const masked = secrets.mask(inputs);
    const named = titleFrom(title ? { title: secrets.maskText(title) } : masked);
    console.log(JSON.stringify({ title: named ?? null, issue, inputs: masked }));
  }
}

export async function resumeRuns(runtime: Runtime, ids: string[], { wait }: Pick<Flags, "wait">): Promise<void> {
  const runs = await (ids.length > 0 ? namedToResume(runtime, ids) : leftToResume(runtime));
  if (isRefusal(runs)) throw refused(runs);
  if (runs.length === 0) return printNote("No unattended run is left to resume.");
  const ours = runs.filter((run) => !runtime.carrier.isTaken(run));
  if (ours.length < runs.length) printNote(RETRIED_ELSEWHERE);
  for (const payer of await payersOf(ours, runtime.settings)) printNote(payer);
  await watchRuns(runtime, () => resume(runtime, runs, personAtTerminal(runtime.settings)), wait);
}
