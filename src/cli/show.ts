import { stripVTControlCharacters } from "node:util";
import { asText } from "../base/json.ts";
import { clip, listNames, tail } from "../base/text.ts";
import { type JumpAhead, jumpAhead } from "../engine/foresight.ts";
import { describeHold } from "../engine/guidance.ts";
import { awaitsApproval, isVerified, type Run, type Step, type StepStatus, statusOf } from "../engine/run.ts";
import { progressOf, summarize } from "../engine/summary.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { shellWord } from "../support/shell-word.ts";
import { describeCall, describeSpent } from "../view/agents.ts";
import { failingChildren } from "../view/children.ts";
import { warningsOf } from "../view/code.ts";
import { Room } from "../view/fit.ts";
import { eventsOf } from "../view/history.ts";
import { isInterrupted, lacksCarrier, type RunList, unservedFolder } from "../view/listing.ts";
import { asShown, itemHeading } from "../view/loops.ts";
import { markdownReport } from "../view/report.ts";
import { statusView } from "../view/status.ts";
import { printAttempts, printReview, restoreNotes } from "./changes.ts";
import { duration, indent, print, printJson, printTable } from "./terminal.ts";
import { accepted } from "./with-runtime.ts";

const SHOWN_CHARACTERS = 600;

export const MARKS: Record<StepStatus, string> = {
  pending: "·",
  running: "▶",
  waiting: "?",
  completed: "✓",
  failed: "✗",
  skipped: "»",
  cancelled: "⊘",
};

export function printRuns({ runs, total, unreadable = [] }: RunList): void {
  const rows = runs.map(({ run_id, status, interrupted, progress, updated_at, workflow, title = "" }) => [
    run_id,
    interrupted ? "interrupted" : status,
    `${progress.done}/${progress.total}`,
    `${duration(Date.now() - Date.parse(updated_at))} ago`,
    clip(workflow, 40),
    clip(title, 60),
  ]);
  if (rows.length === 0) print("No runs.");
  else printTable([["RUN", "STATUS", "STEPS", "CHANGED", "WORKFLOW", "TITLE"], ...rows]);
  if (total > runs.length) print(`${total - runs.length} more. Raise --limit to see them.`);
  for (const { file, reason } of unreadable) print(`Unreadable: ${file}: ${reason}`);
}

export async function showRun(
  runtime: Runtime,
  id: string,
  options: { json?: boolean; markdown?: boolean },
): Promise<void> {
  const run = accepted(await runtime.read(id));
  const interrupted = isInterrupted(summarize(run), (owner) => runtime.isAlive(owner));
  if (options.json) printJson(statusView(run, new Room(Infinity, Infinity), interrupted));
  else if (options.markdown) print(markdownReport(run, await eventsOf(runtime.store, run)).trimEnd());
  else await printRun(runtime, run, interrupted);
}

async function printRun(runtime: Runtime, run: Run, interrupted: boolean): Promise<void> {
  const history = run.code || run.spent ? await eventsOf(runtime.store, run) : [];
  const { done, total } = progressOf(run);
  print(`${run.plan.name}${run.title ? `: ${run.title}` : ""}`);
  print(`${run.id}, ${interrupted ? "interrupted" : statusOf(run)}, ${done} of ${total} steps, in ${run.cwd}`);
  if (run.ending?.reason) print(run.ending.reason);
  for (const note of [...warningsOf(run), ...restoreNotes(run, history)]) print(note);
  const unserved = unservedFolder(run, (owner) => runtime.isAlive(owner));
  if (unserved) print(`No server has taken this run up. It goes on once your agent is started in ${unserved}.`);
  if (lacksCarrier(summarize(run), (owner) => runtime.isAlive(owner))) print(howToResume(run.id));
  if (run.unattended?.worktree) print(`Branch: ${run.unattended.worktree.branch}`);
  if (run.spent)
    print(`Its agents have spent ${describeSpent(run.spent)}${run.budget ? `, of ${describeSpent(run.budget)}` : ""}.`);
  const calls = history.filter((event) => event.type === "agentRan");
  print("");
  for (const [at, step] of run.steps.map((each) => asShown(run, each)).entries()) {
    const heading = itemHeading(run, at);
    if (heading) print(`  Item ${heading}`);
    print(`${step.plan.ofItem ? "  " : ""}${MARKS[step.status]} ${step.plan.id}  ${factsOf(step).join(", ")}`);
    // Whoever is to approve an output must see all of it.
    const text =
      step.status === "waiting"
        ? wholeTextOf(step)
        : clip(step.reason ?? asText(step.output ?? step.note ?? ""), SHOWN_CHARACTERS);
    for (const part of [text, ...expectedFailuresOf(step)]) if (part) print(indent(part, 4));
    if (step.verdict?.comment) print(indent(`${step.verdict.by.name}: ${step.verdict.comment}`, 4));
    for (const child of await failingChildren(runtime.store, step))
      print(`    A block failed in its child run: stepgate show ${child}`);
    for (const { call } of calls.filter((each) => each.step === step.plan.id)) print(indent(describeCall(call), 4));
    printAttempts(step, history);
    if (step.obstacle) print(indent(describeHold(run, step), 4));
    if (step.question && !run.parent)
      print(`    To answer: stepgate answer ${run.id} ${shellWord(step.plan.id)} TEXT --ticket ${step.ticket}`);
    if (!awaitsApproval(step)) continue;
    const tree = run.code && (await printReview(await runtime.code(), run, step, history));
    if (step.reason) print(indent(step.reason, 4));
    const jump = jumpAhead(run, step);
    if (jump) print(indent(describeJump(jump), 4));
    const cited = `--ticket ${step.ticket}${tree ? ` --tree ${tree.slice(0, 12)}` : ""}`;
    print(`    To approve: stepgate approve ${run.id} ${shellWord(step.plan.id)} ${cited}`);
  }
}

export function howToResume(id: string): string {
  return `No process is carrying it. Unless a worker is running, carry on with: stepgate resume ${id}`;
}

function describeJump({ to, skipped, reset }: JumpAhead): string {
  const effect = skipped.length > 0 ? `skips ${listNames(skipped)}` : reset.length > 0 && `resets ${listNames(reset)}`;
  return `Once this is approved, the run jumps to ${listNames(to)}${effect ? `, which ${effect}` : ""}.`;
}

function wholeTextOf({ question, output = "" }: Step): string {
  return question?.text ?? (typeof output === "string" ? output : JSON.stringify(output, null, 2));
}

/** Any error meets such a check, so only its output tells a person whether it was the right one. */
function expectedFailuresOf({ evidence = [] }: Step): string[] {
  return evidence
    .filter(({ expect, met }) => expect && met)
    .map(
      ({ command, output }) =>
        `$ ${command} failed, as expected:\n${indent(tail(stripVTControlCharacters(output).trim(), SHOWN_CHARACTERS), 2)}`,
    );
}

function factsOf(step: Step): string[] {
  const { status, plan, attempt, verified, verdict, commit, inserted, startedAt, endedAt } = step;
  return [
    status,
    inserted && `${inserted.list.length} ${inserted.list.length === 1 ? "item" : "items"}`,
    plan.group && `group ${plan.group}`,
    attempt > 0 && plan.maxAttempts > 1 && `attempt ${attempt} of ${plan.maxAttempts}`,
    verified && (isVerified(step) ? "verified" : "its checks have since failed"),
    commit && `commit ${commit.slice(0, 12)}`,
    verdict && `${verdict.kind} by ${verdict.by.name}`,
    startedAt && endedAt && duration(Date.parse(endedAt) - Date.parse(startedAt)),
  ].filter((fact): fact is string => Boolean(fact));
}
