// `stepgate run` of a step workflow, and `stepgate resume`.
import type { JsonObject } from "../../base/json.ts";
import type { Amounts } from "../../engine/amounts.ts";
import { isRefusal } from "../../engine/refusal.ts";
import { activeWork, type Owner, type Run } from "../../engine/run.ts";
import { titleFrom } from "../../runtime/launch.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { draftRuns } from "../../runtime/unattended/drafts.ts";
import { CommandFailed } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import type { ListedTask } from "../../workflow/task-lists/tasks.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { printNote } from "../terminal.ts";
import { accepted, personAtTerminal, refused } from "../with-runtime.ts";
import { watchRuns } from "./watch.ts";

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
  await watchRuns(runtime, () => carrier.start(drafts.origins), wait);
}

function printTasks(tasks: ListedTask[], { secrets }: Settings): void {
  for (const { title, issue, inputs } of tasks) {
    const masked = secrets.mask(inputs);
    const named = titleFrom(title ? { title: secrets.maskText(title) } : masked);
    console.log(JSON.stringify({ title: named ?? null, issue, inputs: masked }));
  }
}

/** With no `ids`, every unattended run of this machine that no process carries. */
export async function resumeRuns(runtime: Runtime, ids: string[], { wait }: Pick<Flags, "wait">): Promise<void> {
  const runs = await (ids.length > 0 ? named(runtime, ids) : left(runtime));
  if (runs.length === 0) return printNote("No unattended run is left to resume.");
  // A person who resumes has usually just mended the sign-in, or knows that the limit has passed.
  for (const run of runs) {
    if (activeWork(run).some(({ obstacle }) => obstacle && obstacle.cause !== "budget"))
      await runtime.send(run.id, { type: "retry", by: personAtTerminal(runtime.settings) });
  }
  const adopt = (): Promise<Run[]> =>
    runtime.carrier.adopt(
      runs.map(({ id }) => id),
      { evenIfAttended: true },
    );
  await watchRuns(runtime, adopt, wait);
}

async function named(runtime: Runtime, ids: string[]): Promise<Run[]> {
  const runs = await Promise.all([...new Set(ids)].map(async (id) => accepted(await runtime.read(id))));
  await runtime.store.roster.settleDoubts(carriersOf(runs));
  for (const run of runs) {
    const objection = runtime.carrier.againstAdopting(run);
    if (objection) throw new CommandFailed(objection);
  }
  return runs;
}

async function left({ housekeeping, store, carrier }: Runtime): Promise<Run[]> {
  const unfinished = await housekeeping.all({ kind: "steps", statuses: ["queued", "running", "waiting"] });
  const loaded = await Promise.all(
    unfinished.flatMap(({ unattended, run_id }) => (unattended ? store.load(run_id) : [])),
  );
  const runs = loaded.flatMap((run) => run ?? []);
  await store.roster.settleDoubts(carriersOf(runs));
  return runs
    .filter((run) => !carrier.againstAdopting(run))
    .sort((one, other) => one.createdAt.localeCompare(other.createdAt) || numberOf(one) - numberOf(other));
}

function carriersOf(runs: Run[]): Owner[] {
  return runs.flatMap(({ carrier }) => carrier ?? []);
}

function numberOf({ unattended }: Run): number {
  return unattended?.batch?.number ?? 0;
}
