// `stepgate show`.
import { asText } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { keptBranchOf } from "../engine/ended.ts";
import { describeHold } from "../engine/guidance.ts";
import { awaitsApproval, labelOfItem, type Run, type Step, statusAsTold, type Work } from "../engine/run.ts";
import { progressOf, summarize } from "../engine/summary.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { shellWord } from "../support/shell-word.ts";
import { describeCall, describeSpent } from "../view/agents.ts";
import { CHECKED_IN_WORDS, type Checked, checkedOf } from "../view/checked.ts";
import { failingChildren } from "../view/children.ts";
import { BETWEEN_STEPS, changedBetweenSteps, describeFiles, warningsOf } from "../view/code.ts";
import { eventsOf } from "../view/history.ts";
import { describeOutcome } from "../view/landing.ts";
import { type IsAlive, isInterrupted, standstillOf } from "../view/liveness.ts";
import { asShown, itemHeading } from "../view/loops.ts";
import { markdownReport } from "../view/report.ts";
import { wholeStatus } from "../view/status.ts";
import { type Decision, decisionsOn } from "../view/verdicts.ts";
import { attemptsOf, type WholeAttempts } from "../view/whole-attempts.ts";
import { howToAnswer, howToResume } from "./advice.ts";
import { approvalOf, findingsOf, wholeTextOf } from "./approval.ts";
import { printAttempts, restoreNotes } from "./changes.ts";
import { indent, MARKS, print, printJson, timeTaken } from "./terminal.ts";
import { accepted } from "./with-runtime.ts";

const SHOWN_CHARACTERS = 600;

export async function showRun(
  runtime: Runtime,
  id: string,
  options: { json?: boolean; markdown?: boolean },
): Promise<void> {
  const run = accepted(await runtime.read(id));
  if (options.json) printJson(wholeStatus(run, runtime.isAlive));
  else if (options.markdown)
    print(markdownReport(run, await eventsOf(runtime.store, run), await runtime.confirmedIn(run)).trimEnd());
  else await printRun(runtime, run);
}

async function printRun(runtime: Runtime, run: Run): Promise<void> {
  const interrupted = isInterrupted(summarize(run), runtime.isAlive);
  const attempts = await attemptsOf(runtime.store, run);
  const { history } = attempts;
  const confirmed = await runtime.confirmedIn(run);
  const { done, total } = progressOf(run);
  print(`${run.plan.name}${run.title ? `: ${run.title}` : ""}`);
  print(`${run.id}, ${interrupted ? "interrupted" : statusAsTold(run)}, ${done} of ${total} steps, in ${run.cwd}`);
  if (run.ending?.reason) print(run.ending.reason);
  for (const note of [...warningsOf(run), ...restoreNotes(run, history)]) print(note);
  const between = changedBetweenSteps(history);
  if (between) print(`${BETWEEN_STEPS}: ${describeFiles(between)}`);
  const standstill = whyItStands(run, runtime.isAlive);
  if (standstill) print(standstill);
  if (run.issue) print(`Issue: ${run.issue.url ?? `#${run.issue.number}`}`);
  if (keptBranchOf(run)) print(`Branch: ${keptBranchOf(run)}`);
  if (run.follows) print(`It follows up ${run.follows.first}.`);
  if (run.landing?.last) print(describeOutcome(run.landing.last));
  if (run.spent)
    print(`Its agents have spent ${describeSpent(run.spent)}${run.budget ? `, of ${describeSpent(run.budget)}` : ""}.`);
  print("");
  for (const [at, step] of run.steps.map((each) => asShown(run, each)).entries()) {
    const heading = itemHeading(run, at);
    if (heading) print(`  Item ${heading}`);
    const decisions = decisionsOn(attempts, attempts.current(step.plan.id));
    await printResult(runtime, step, decisions, checkedOf(run, step, confirmed));
    const ofStep = attempts.of(step.plan.id);
    const calls = ofStep.flatMap((attempt) => [attempt, ...attempt.items]).flatMap(({ calls }) => calls);
    for (const { call } of attempts.events(calls, "agentRan")) print(indent(`Agent: ${describeCall(call)}`, 4));
    const changes = ofStep.map((attempt) => attempt.changes);
    printAttempts(attempts.events(changes, "filesChanged"));
    for (const line of remediesOf(run, step)) print(indent(line, 4));
    printWaitingItems(run, step);
    if (awaitsApproval(step)) await printApproval(runtime, run, step, attempts);
  }
}

function whyItStands(run: Run, isAlive: IsAlive): string | undefined {
  const { unserved_folder: unserved, awaits_turn, lacks_carrier } = standstillOf(run, isAlive);
  if (unserved)
    return `No server has taken this run up. It goes on once stepgate worker, or your agent, is started in ${unserved}.`;
  if (awaits_turn) return "It waits for its turn, behind other runs of its batch.";
  return lacks_carrier ? howToResume(run.id) : undefined;
}

async function printResult({ store }: Runtime, step: Step, decisions: Decision[], checked?: Checked): Promise<void> {
  const facts = factsOf(step, decisions, checked).join(", ");
  print(`${step.plan.ofItem ? "  " : ""}${MARKS[step.status]} ${step.plan.id}  ${facts}`);
  // Whoever is to approve an output must see all of it.
  const texts =
    step.status === "waiting"
      ? [wholeTextOf(step)]
      : [step.reason ?? "", asText(step.output ?? step.note ?? "")].map((text) => clip(text, SHOWN_CHARACTERS));
  for (const part of new Set([...texts, ...findingsOf(step)])) if (part) print(indent(part, 4));
  for (const { by, comment } of decisions) if (comment) print(indent(`${by.name}: ${comment}`, 4));
  for (const child of await failingChildren(store, step))
    print(`    A block failed in its child run: stepgate show ${child}`);
}

function printWaitingItems(run: Run, { loop }: Step): void {
  for (const item of loop?.active.flatMap((index) => loop.items[index] ?? []) ?? []) {
    if (!item.question && !item.obstacle) continue;
    print(`    ${MARKS[item.status]} Item ${labelOfItem(item)}`);
    for (const line of [item.question?.text ?? [], ...remediesOf(run, item)].flat()) print(indent(line, 8));
  }
}

/** What holds a step or an item up, and how to answer its question. */
function remediesOf(run: Run, work: Work): string[] {
  return [
    work.obstacle ? describeHold(run, work) : [],
    work.question && !run.parent ? howToAnswer(run, work) : [],
  ].flat();
}

async function printApproval(runtime: Runtime, run: Run, step: Step, attempts: WholeAttempts): Promise<void> {
  const { parts, tree } = await approvalOf(runtime, run, step, attempts);
  for (const part of parts) print(indent(part, 4));
  const cited = `--ticket ${step.ticket}${tree ? ` --tree ${tree.slice(0, 12)}` : ""}`;
  print(`    To approve: stepgate approve ${run.id} ${shellWord(step.plan.id)} ${cited}`);
}

function factsOf(step: Step, decisions: Decision[], checked?: Checked): string[] {
  const { status, plan, attempt, commit, inserted } = step;
  return [
    status,
    inserted && `${inserted.list.length} ${inserted.list.length === 1 ? "item" : "items"}`,
    plan.group && `group ${plan.group}`,
    attempt > 0 && plan.maxAttempts > 1 && `attempt ${attempt} of ${plan.maxAttempts}`,
    checked && CHECKED_IN_WORDS[checked],
    commit && `commit ${commit.slice(0, 12)}`,
    ...new Set(decisions.map(({ what, by }) => `${what} by ${by.name}`)),
    timeTaken(step),
  ].filter((fact): fact is string => Boolean(fact));
}
