// A run as a Markdown document, with every attempt at each step. proof.ts has the short form.

import { asText } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { caveatIn } from "../engine/checks.ts";
import type { RunEvent } from "../engine/events.ts";
import { type Actor, type Evidence, findStep, isVerified, type Run, type Step, statusOf } from "../engine/run.ts";
import { progressOf } from "../engine/summary.ts";
import { failuresNotIn } from "../runtime/gates/failure-lines.ts";
import { describeCall, describeSpent } from "./agents.ts";
import { type Attempt, attemptsIn } from "./attempts.ts";
import { asShown } from "./loops.ts";
import { fenced, plain } from "./markdown.ts";

const LABEL_CHARACTERS = 200;

export function markdownReport(run: Run, history: RunEvent[]): string {
  const { done, total } = progressOf(run);
  const { ending } = run;
  const steps = run.steps.map((step) => asShown(run, step));
  const attempts = attemptsIn(history);
  const turns = history.flatMap((event) => {
    const told = tell(event);
    return told ? `- ${event.at}: ${told}` : [];
  });
  const blocks = [
    `# ${plain(run.title ?? run.plan.name)}`,
    [
      `- Workflow: ${plain(run.plan.name)}`,
      `- Run: \`${run.id}\``,
      `- State: ${statusOf(run)}, ${done} of ${total} steps`,
      `- Folder: ${plain(run.cwd)}`,
      ...(run.unattended?.worktree ? [`- Branch: ${plain(run.unattended.worktree.branch)}`] : []),
      ...(run.spent ? [`- Its agents spent: ${describeSpent(run.spent)}`] : []),
      `- Started: ${run.createdAt}`,
      ...(ending ? [`- Ended: ${ending.at}${because(ending.reason)}`] : []),
    ].join("\n"),
    ["| Step | State | Proof | Attempt | Visits |", "|---|---|---|---|---|", ...steps.map(tableRow)].join("\n"),
    ...(Object.keys(run.inputs).length > 0 ? ["## Inputs", fenced(run.inputs)] : []),
    ...(Object.keys(ending?.outputs ?? {}).length > 0 ? ["## Outputs", fenced(ending?.outputs ?? null)] : []),
    "## Steps",
    ...steps.flatMap((step) => stepSection(step, attempts.get(step.plan.id))),
    ...droppedSections(run, attempts),
    ...(turns.length > 0 ? ["## Decisions, failures and refusals", turns.join("\n")] : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function tableRow(step: Step): string {
  const cells = [plain(step.plan.id), step.status, proofOf(step), step.attempt || "", step.visits || ""];
  return `| ${cells.join(" | ")} |`;
}

function proofOf(step: Step): string {
  const { status, plan, verdict } = step;
  const proofs = [
    ...(step.verified ? [isVerified(step) ? "verified by the server" : "its checks have since failed"] : []),
    ...(verdict ? [`${verdict.kind} by ${plain(verdict.by.name)}`] : []),
  ];
  if (proofs.length > 0 || status !== "completed" || plan.forEach) return proofs.join(", ");
  return plan.task ? "run by the server" : "reported by the agent";
}

function stepSection(step: Step, attempts: Attempt[] = []): string[] {
  const { plan, status, reason, loop, inserted } = step;
  if (status === "pending" && attempts.length === 0) return [];
  const items = loop?.items ?? inserted?.list;
  const proof = proofOf(step);
  return [
    `### ${plain(plan.id)}`,
    `State: ${status}${proof && `, ${proof}`}.${items ? ` Items: ${items.length}.` : ""}${plan.ofItem ? ` Item: ${plain(plan.ofItem.label)}` : ""}`,
    ...(reason && reason !== attempts.at(-1)?.reason ? [fenced(reason)] : []),
    ...attemptSections(attempts),
  ];
}

/** The steps that a loop inserted and then dropped, and that the plan has nothing in place of. */
function droppedSections(run: Run, attempts: Map<string, Attempt[]>): string[] {
  return [...attempts].flatMap(([id, ofStep]) =>
    findStep(run, id) ? [] : [`### ${plain(id)}`, "State: no longer in the plan.", ...attemptSections(ofStep)],
  );
}

function attemptSections(attempts: Attempt[]): string[] {
  return attempts.flatMap((attempt, at) => {
    const { start, questions, corrections, reason, output, child, evidence, items = [] } = attempt;
    const after = start.cause && start.cause !== "approval" ? `, after a ${start.cause}` : "";
    return [
      `**Attempt ${at + 1} of ${attempts.length}${after}:** ${fateOf(attempt)}`,
      ...[...questions, reason, output].flatMap((value) =>
        value === undefined || value === null ? [] : fenced(value),
      ),
      ...(child ? [`Its steps are in the run \`${child}\`, which has a report of its own.`] : []),
      ...evidence.flatMap(checkSection),
      ...corrections.flatMap((each) => [
        `An earlier report was handed back${because(each.reason)}`,
        fenced(each.output),
      ]),
      ...items.flatMap(({ key, value, attempts, whySkipped }) => [
        `#### Item ${plain(key)}: ${plain(clip(asText(value), LABEL_CHARACTERS))}`,
        ...attemptSections(attempts),
        ...(whySkipped ? [`Skipped${because(whySkipped)}`] : attempts.length === 0 ? ["Not started."] : []),
      ]),
    ];
  });
}

function fateOf({ outcome, verdict, isReset, isDropped, label }: Attempt): string {
  const fate = verdict ? `${verbOf(verdict)} by ${who(verdict.by)}` : (outcome ?? "under way");
  const undone = isDropped
    ? `, for the item ${plain(label ?? "")} of an earlier list`
    : isReset && outcome !== "cut short"
      ? ", and later undone"
      : "";
  return `${fate}${undone}${because(verdict?.comment) || "."}`;
}

function verbOf({ type }: NonNullable<Attempt["verdict"]>): string {
  return type.slice("step".length).toLowerCase();
}

function checkSection(check: Evidence): string[] {
  const { command, exitCode, timedOut, durationMs, output, expect, met } = check;
  const verdict = met === undefined ? "" : `. It was ${met ? "" : "not "}met`;
  const ending = timedOut ? "timed out" : exitCode === null ? "was cut short" : `exited with ${exitCode}`;
  const caveat = caveatIn(check);
  const earlier = failuresNotIn(output, check.failureLines);
  return [
    `This check${expect ? ", which had to fail," : ""} ${ending} after ${durationMs} ms${verdict}:`,
    fenced(`$ ${command}\n${output}`),
    ...(earlier.length > 0 ? ["These earlier lines look like failures:", fenced(earlier.join("\n"))] : []),
    ...(caveat ? [plain(caveat)] : []),
  ];
}

/** The run's turns, in the order in which they came. */
function tell(event: RunEvent): string | undefined {
  switch (event.type) {
    case "stepApproved":
    case "stepRejected":
    case "stepWaived":
      return `${who(event.by)} ${verbOf(event)} ${plain(event.step)}${because(event.comment)}`;
    case "questionAnswered":
      return `${who(event.by)} answered ${plain(event.step)}${because(event.answer)}`;
    case "runRewound":
      return `${who(event.by)} rewound to ${plain(event.to)}${because(event.reason)}`;
    case "runEnded":
      return event.by && `${who(event.by)} cancelled the run${because(event.reason)}`;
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
