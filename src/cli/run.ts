// `stepgate run`, at a terminal or in CI. Progress goes to stderr, and only the result to stdout.
import { createInterface } from "node:readline/promises";
import type { JsonObject } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { describeHold } from "../engine/guidance.ts";
import { agentNamedBy, allSteps } from "../engine/plan.ts";
import { activeWork, firstAsking, hasEnded, type Run, type Step, statusOf } from "../engine/run.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CommandFailed } from "../support/errors.ts";
import { printable } from "../support/printable.ts";
import type { Settings } from "../support/settings.ts";
import { failedBlocks, runResult } from "../view/job.ts";
import { bindToProject } from "../workflow/binding.ts";
import { asDeclared } from "../workflow/inputs.ts";
import { type Workflow, withBudget } from "../workflow/workflow.ts";
import { setExitCode } from "./exit-code.ts";
import { STOP_SIGNALS } from "./lifetime.ts";
import { keepHeapSmall } from "./small-heap.ts";
import { indent, MARKS, printJson, printNote, timeTaken } from "./terminal.ts";
import type { Flags } from "./unattended/start.ts";
import { accepted, personAtTerminal, sourceOf, withRuntime } from "./with-runtime.ts";

export function runWorkflow(settings: Settings, given: string, pairs: [string, string][], flags: Flags): Promise<void> {
  const run = async (runtime: Runtime): Promise<void> => {
    keepHeapSmall();
    const workflow = await runtime.load(sourceOf(given, settings));
    const inputs = readInputs(workflow, pairs);
    if (workflow.plan.kind === "steps")
      return (await import("./unattended/start.ts")).runUnattended(runtime, workflow, inputs, flags);
    const misplaced = (["agent", "each", "here"] as const).find((flag) => flags[flag] !== undefined);
    if (misplaced)
      throw new CommandFailed(`--${misplaced} is for a step workflow, and ${quote(workflow.plan.name)} has blocks.`);
    if (allSteps(workflow.plan).some(agentNamedBy)) {
      const { payersOf } = await import("../runtime/agents/payers.ts");
      const { plan } = await bindToProject(workflow, settings);
      for (const payer of await payersOf([{ plan, server: settings }], settings)) printNote(payer);
    }
    const ended = await carryThrough(runtime, withBudget(workflow, flags.budget), inputs, flags.wait);
    printJson({ ...runResult(ended), job_id: ended.id, ...failedBlocks(ended) });
    if (ended.ending?.reason) printNote(ended.ending.reason);
    setExitCode([ended], flags.wait);
  };
  return withRuntime(settings, run, "runner");
}

async function carryThrough(runtime: Runtime, workflow: Workflow, inputs: JsonObject, waits: boolean): Promise<Run> {
  const jobs = await runtime.jobs();
  const by = personAtTerminal(runtime.settings);
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => stop.abort());
  const watcher = { signal: stop.signal, onChange: progressPrinter() };

  let run = accepted(await jobs.execute(workflow, inputs, false, watcher));
  while (waits && statusOf(run) === "waiting" && firstAsking(run) && process.stdin.isTTY && !stop.signal.aborted) {
    const asking = firstAsking(run);
    const answer = await ask(asking?.question?.text ?? "", stop);
    if (answer === undefined) break;
    // If the dashboard has answered meanwhile, this answer is refused and the run goes on.
    await runtime.send(run.id, { type: "answer", by, ticket: asking?.ticket, answer });
    run = accepted(await jobs.follow(run.id, watcher));
  }
  // Unless it is cancelled, the next server in this folder would carry on with it.
  if (stop.signal.aborted && !hasEnded(run.phase))
    return (await runtime.send(run.id, { type: "cancel", by, reason: "Stopped at the terminal." })).run ?? run;
  if (statusOf(run) === "waiting" && firstAsking(run))
    printNote("The run is paused, with no terminal to ask at. Answer on the dashboard, or with resume_workflow.");
  const held = activeWork(run).find(({ obstacle }) => obstacle);
  if (held) printNote(describeHold(run, held));
  return run;
}

async function ask(question: string, stop: AbortController): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const giveUp = (): void => stop.abort();
  terminal.on("SIGINT", giveUp).on("close", giveUp);
  const answer = await terminal
    .question(`${printable(question.trimEnd())}\n> `, { signal: stop.signal })
    .catch(() => undefined);
  terminal.off("close", giveUp).close();
  return answer;
}

/** Text that reads as the declared type is converted. A command line has no other way to give a number or a list. */
function readInputs({ inputs: declared }: Workflow, pairs: [string, string][]): JsonObject {
  return Object.fromEntries(
    pairs.map(([name, text]) => {
      const type = (Object.hasOwn(declared, name) && declared[name]?.type) || "str";
      const value = asDeclared(text, type);
      if (value === undefined)
        throw new CommandFailed(`The input ${quote(name)} must be of type ${type}, not ${quote(text)}.`);
      return [name, value];
    }),
  );
}

function progressPrinter(): (run: Run) => void {
  const shown = new Map<string, string>();
  let revision = 0;
  return (run) => {
    if (run.revision <= revision) return;
    revision = run.revision;
    for (const step of run.steps) {
      const line = step.status === "pending" ? undefined : describe(step);
      if (line === undefined || shown.get(step.plan.id) === line) continue;
      shown.set(step.plan.id, line);
      printNote(line);
    }
  };
}

function describe({ plan, status, attempt, loop, startedAt, endedAt, reason }: Step): string {
  // In tenths, so that a long loop prints ten lines.
  const share = loop && Math.floor(((loop.started - loop.active.length) * 10) / loop.items.length) * 10;
  const facts = [
    status === "running" && loop && `${share}% of ${loop.items.length}`,
    attempt > 1 && `attempt ${attempt}`,
    timeTaken({ startedAt, endedAt }),
  ].filter(Boolean);
  return `${MARKS[status]} ${[plan.id, ...facts].join("  ")}${reason ? `\n${indent(reason, 4)}` : ""}`;
}
