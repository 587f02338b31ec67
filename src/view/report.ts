// A run as a Markdown document, with every attempt at each step.

import { asText } from "../base/json.ts";
import { clip } from "../base/text.ts";
import type { ChangeList, FileChange } from "../engine/code.ts";
import { keptBranchOf } from "../engine/ended.ts";
import type { RunEvent } from "../engine/events.ts";
import { type Actor, type Evidence, findStep, passed, type Run, type Step, statusOf } from "../engine/run.ts";
import { progressOf } from "../engine/summary.ts";
import { failuresNotIn } from "../process/failure-lines.ts";
import { describeCall, describeSpent } from "./agents.ts";
import type { Attempt } from "./attempt.ts";
import { basisOf, CHECKED_IN_WORDS, type Checked, checkedOf } from "./checked.ts";
import { describeFile } from "./code.ts";
import { asShown } from "./loops.ts";
import { fenced, plain } from "./markdown.ts";
import { decisionsOn, VERBS } from "./verdicts.ts";
import { WholeAttempts } from "./whole-attempts.ts";

const LABEL_CHARACTERS = 200;

/** `confirmed` are the steps whose checks the run's proof saw pass on the final code. */
export function markdownReport(run: Run, history: RunEvent[], confirmed: string[] = []): string {
  const { done, total } = progressOf(run);
  const [{ ending }, branch] = [run, keptBranchOf(run)];
  const steps = run.steps.map((step) => asShown(run, step));
  const attempts = new WholeAttempts(run.plan, history);
  const proofOf = (step: Step): string => whoVouches(attempts, step, checkedOf(run, step, confirmed));
  const byStep = groupBy(attempts.all, ({ step }) => step);
  const consents = new Set<RunEvent>(
    attempts.events(
      attempts.all.flatMap(({ consents }) => consents),
      "stepApproved",
    ),
  );
  const turns = history.flatMap((event) => {
    const told = tell(event, consents.has(event));
    return told ? `- ${event.at}: ${told}` : [];
  });
  const blocks = [
    `# ${plain(run.title ?? run.plan.name)}`,
    [
      `- Workflow: ${plain(run.plan.name)}`,
      `- Run: \`${run.id}\``,
      `- State: ${statusOf(run)}, ${done} of ${total} steps`,
      `- Folder: ${plain(run.cwd)}`,
      ...(branch ? [`- Branch: ${plain(branch)}`] : []),
      ...(run.spent ? [`- Its agents spent: ${describeSpent(run.spent)}`] : []),
      `- Started: ${run.createdAt}`,
      ...(ending ? [`- Ended: ${ending.at}${because(ending.reason)}`] : []),
    ].join("\n"),
    [
      "| Step | State | Proof | Attempt | Visits |",
      "|---|---|---|---|---|",
      ...steps.map((step) => tableRow(step, proofOf(step))),
    ].join("\n"),
    ...(Object.keys(run.inputs).length > 0 ? ["## Inputs", fenced(run.inputs)] : []),
    ...(Object.keys(ending?.outputs ?? {}).length > 0 ? ["## Outputs", fenced(ending?.outputs ?? null)] : []),
    "## Steps",
    ...steps.flatMap((step) => stepSection(attempts, step, proofOf(step), byStep.get(step.plan.id))),
    // The steps that a loop inserted and later dropped.
    ...[...byStep].flatMap(([id, ofStep]) =>
      findStep(run, id)
        ? []
        : [`### ${plain(id)}`, "State: no longer in the plan.", ...attemptSections(attempts, ofStep)],
    ),
    ...(turns.length > 0 ? ["## Decisions, failures and refusals", turns.join("\n")] : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function tableRow(step: Step, proof: string): string {
  const cells = [plain(step.plan.id), step.status, proof, step.attempt || "", step.visits || ""];
  return `| ${cells.join(" | ")} |`;
}

function whoVouches(attempts: WholeAttempts, step: Step, checked: Checked | undefined): string {
  const attempt = attempts.current(step.plan.id);
  const basis = checked || step.plan.forEach ? undefined : basisOf(step);
  return [
    ...(checked ? [checked === "verified" ? "verified by the server" : CHECKED_IN_WORDS[checked]] : []),
    ...(basis === "ran" ? ["run by the server"] : basis === "reported" ? ["reported by the agent"] : []),
    ...new Set(decisionsOn(attempts, attempt).map(({ what, by }) => `${what} by ${plain(by.name)}`)),
  ].join(", ");
}

function stepSection(attempts: WholeAttempts, step: Step, proof: string, ofStep: Attempt[] = []): string[] {
  const { plan, status, reason, loop, inserted } = step;
  if (status === "pending" && ofStep.length === 0) return [];
  const items = loop?.items ?? inserted?.list;
  const [failure] = attempts.events([ofStep.at(-1)?.result], "stepFailed");
  return [
    `### ${plain(plan.id)}`,
    `State: ${status}${proof && `, ${proof}`}.${items ? ` Items: ${items.length}.` : ""}${plan.ofItem ? ` Item: ${plain(plan.ofItem.label)}` : ""}`,
    ...(reason && reason !== failure?.reason ? [fenced(reason)] : []),
    ...attemptSections(attempts, ofStep),
  ];
}

function attemptSections(attempts: WholeAttempts, ofWork: Attempt[]): string[] {
  return ofWork.flatMap((attempt, at) => {
    const { start, notes, changes, questions, result, remains, child, checks, corrections } = attempt;
    const after = start.cause && start.cause !== "approval" ? `, after a ${start.cause}` : "";
    const [fate, ...later] = fatesOf(attempts, attempt);
    const texts = [
      ...attempts.events(questions, "questionAsked").map(({ question }) => question.text),
      ...attempts.events([result], "stepFailed").map(({ reason }) => reason),
      ...attempts
        .events([result ?? remains], "stepSucceeded", "stepFailed", "workCutShort")
        .map(({ output }) => output),
    ];
    return [
      `**Attempt ${at + 1} of ${ofWork.length}${after}:** ${fate}`,
      ...later.map((each) => `Then ${each}`),
      ...attempts.events(notes, "stepNoted").flatMap(({ at, note }) => [`Progress note, ${at}:`, fenced(note)]),
      ...(notes.length > 0 && (result ?? remains) ? ["Its report:"] : []),
      ...texts.flatMap((value) => (value === undefined || value === null ? [] : fenced(value))),
      ...(child ? [`Its steps are in the run \`${child}\`, which has a report of its own.`] : []),
      ...attempts
        .events(checks, "checksRan", "workCutShort")
        .flatMap(({ evidence = [] }) => evidence.flatMap(checkSection)),
      ...attempts.events([changes], "filesChanged").flatMap(changesSection),
      ...attempts
        .events(corrections, "agentCorrected")
        .flatMap(({ reason, output }) => [`An earlier report was handed back${because(reason)}`, fenced(output)]),
      ...itemSections(attempts, attempt),
    ];
  });
}

function changesSection({ files, more }: ChangeList): string[] {
  const sizeOf = ({ added, removed }: FileChange): string => (added === undefined ? "" : `, +${added} -${removed}`);
  const lines = files.map((file) => `- ${plain(describeFile(file))}${sizeOf(file)}`);
  return files.length > 0
    ? ["It changed these files:", [...lines, ...(more ? [`- and ${more} more`] : [])].join("\n")]
    : [];
}

function itemSections(attempts: WholeAttempts, { expansion, items, itemSkips }: Attempt): string[] {
  const byIndex = groupBy(items, ({ start }) => start.item);
  const skips = attempts.events(itemSkips, "itemsSkipped");
  const whySkipped = new Map(skips.flatMap(({ items, reason }) => items.map((index) => [index, reason])));
  return (attempts.events([expansion], "loopExpanded")[0]?.items ?? []).flatMap(({ key, value }, index) => [
    `#### Item ${plain(key)}: ${plain(clip(asText(value), LABEL_CHARACTERS))}`,
    ...attemptSections(attempts, byIndex.get(index) ?? []),
    ...(whySkipped.has(index)
      ? [`Skipped${because(whySkipped.get(index))}`]
      : byIndex.has(index)
        ? []
        : ["Not started."]),
  ]);
}

/** How it ended, and then whatever people decided after that. */
function fatesOf(attempts: WholeAttempts, attempt: Attempt): string[] {
  const { verdict, isReset, ofItem } = attempt;
  const outcome = outcomeOf(attempt);
  const undone = ofItem?.list.isDropped
    ? `, for the item ${plain(ofItem.label)} of an earlier list`
    : isReset && (verdict || outcome !== "cut short")
      ? ", and later undone"
      : "";
  const decisions = decisionsOn(attempts, attempt).map(({ what, by, comment }) => [`${what} by ${who(by)}`, comment]);
  return [...(verdict ? [] : [[outcome]]), ...decisions].map(
    ([fate, comment], at) => `${fate}${at === 0 ? undone : ""}${because(comment) || "."}`,
  );
}

function outcomeOf({ state, result, held, end }: Attempt): string {
  if (state === "skipped") return state;
  if (!result) return end ? "cut short" : "under way";
  return state === "failed" ? "failed" : state === "waiting" && !held ? "awaits approval" : "succeeded";
}

function groupBy<Key>(attempts: Attempt[], keyOf: (attempt: Attempt) => Key): Map<Key, Attempt[]> {
  const groups = new Map<Key, Attempt[]>();
  for (const attempt of attempts) if (!groups.get(keyOf(attempt))?.push(attempt)) groups.set(keyOf(attempt), [attempt]);
  return groups;
}

function checkSection(check: Evidence): string[] {
  const { command, exitCode, timedOut, durationMs, output, expect, contains } = check;
  const verdict = expect || contains || check.tests ? `. It was ${passed(check) ? "" : "not "}met` : "";
  const ending = timedOut ? "timed out" : exitCode === null ? "was cut short" : `exited with ${exitCode}`;
  const earlier = failuresNotIn(output, check.failureLines);
  return [
    `This check${expect ? ", which had to fail," : ""} ${ending} after ${durationMs} ms${verdict}:`,
    fenced(`$ ${command}\n${output}`),
    ...(earlier.length > 0 ? ["These earlier lines look like failures:", fenced(earlier.join("\n"))] : []),
  ];
}

/** One line of "Decisions, failures and refusals", if the event is any of those. */
function tell(event: RunEvent, isConsent: boolean): string | undefined {
  switch (event.type) {
    case "stepApproved":
    case "stepRejected":
    case "stepWaived":
      return `${who(event.by)} ${isConsent ? "allowed the commit of" : VERBS[event.type]} ${plain(event.step)}${because(event.comment)}`;
    case "questionAnswered":
      return `${who(event.by)} answered ${plain(event.step)}${because(event.answer)}`;
    case "runRewound":
      return `${who(event.by)} rewound to ${plain(event.to)}${because(event.reason)}`;
    case "runEnded":
      return (
        event.by &&
        `${who(event.by)} ${event.declined ? "declined the task" : "cancelled the run"}${because(event.reason)}`
      );
    case "jumpTaken":
      if (event.to.length === 0) return undefined;
      return `${plain((event.granted?.map(({ from }) => from) ?? event.from).join(", "))} jumped to ${plain(event.to.join(", "))}`;
    case "agentRan":
      return `an agent worked on ${plain(event.step)}${because(describeCall(event.call))}`;
    case "workHeld":
      return `${plain(event.step)} was held up${because(event.obstacle.reason)}`;
    case "budgetSet":
      return `${who(event.by)} set the ${event.scope}'s budget to ${describeSpent(event.budget)}`;
    case "stepFailed":
      return `an attempt at ${event.item === undefined ? "" : "an item of "}${plain(event.step)} failed${because(event.reason?.split("\n", 1)[0])}`;
    case "commandRefused":
      return `${who(event.by)} was refused${because(event.message)}`;
    default:
      return undefined;
  }
}

function who(by: Actor): string {
  return by.kind === "agent" ? "the agent" : `${plain(by.name)} (${by.door})`;
}

function because(reason: string | undefined): string {
  return reason ? `: ${plain(reason)}` : "";
}
