// A run as a Markdown document, fit for a pull request. Whatever a user or an agent wrote stays text in it.

import type { Json } from "../base/json.ts";
import { caveatIn } from "../engine/checks.ts";
import type { RunEvent } from "../engine/events.ts";
import { type Actor, type Evidence, isVerified, type Run, type Step, statusOf } from "../engine/run.ts";
import { progressOf } from "../engine/summary.ts";
import { asShown } from "./loops.ts";

export function markdownReport(run: Run, history: RunEvent[]): string {
  const { done, total } = progressOf(run);
  const { ending } = run;
  const steps = run.steps.map((step) => asShown(run, step));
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
      `- Started: ${run.createdAt}`,
      ...(ending ? [`- Ended: ${ending.at}${because(ending.reason)}`] : []),
    ].join("\n"),
    ["| Step | State | Proof | Attempt | Visits |", "|---|---|---|---|---|", ...steps.map(tableRow)].join("\n"),
    ...(Object.keys(run.inputs).length > 0 ? ["## Inputs", fenced(run.inputs)] : []),
    ...(Object.keys(ending?.outputs ?? {}).length > 0 ? ["## Outputs", fenced(ending?.outputs ?? null)] : []),
    "## Steps",
    ...steps.filter(({ status }) => status !== "pending").flatMap(stepSection),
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

function stepSection(step: Step): string[] {
  const { plan, status, output, reason, question, evidence = [], loop, inserted } = step;
  const items = loop?.items ?? inserted?.list;
  const proof = proofOf(step);
  return [
    `### ${plain(plan.id)}`,
    `State: ${status}${proof && `, ${proof}`}.${items ? ` Items: ${items.length}.` : ""}${plan.ofItem ? ` Item: ${plain(plan.ofItem.label)}` : ""}`,
    ...[question?.text, reason, output].flatMap((value) =>
      value === undefined || value === null ? [] : fenced(value),
    ),
    ...evidence.flatMap(checkSection),
  ];
}

function checkSection(check: Evidence): string[] {
  const { command, exitCode, timedOut, durationMs, output, expect, met } = check;
  const asked = met === undefined ? "" : `${expect ? "was to fail, " : ""}was ${met ? "" : "not "}met, and `;
  const ending = timedOut ? "timed out" : `exited with ${exitCode}`;
  const caveat = caveatIn(check);
  return [
    `This check ${asked}${ending} after ${durationMs} ms:`,
    fenced(`$ ${command}\n${output}`),
    ...(caveat ? [plain(caveat)] : []),
  ];
}

/** The events that the steps' final states do not show. */
function tell(event: RunEvent): string | undefined {
  switch (event.type) {
    case "stepApproved":
    case "stepRejected":
    case "stepWaived":
      return `${who(event.by)} ${event.type.slice("step".length).toLowerCase()} ${plain(event.step)}${because(event.comment)}`;
    case "questionAnswered":
      return `${who(event.by)} answered ${plain(event.step)}${because(event.answer)}`;
    case "runRewound":
      return `${who(event.by)} rewound to ${plain(event.to)}${because(event.reason)}`;
    case "runEnded":
      return event.by && `${who(event.by)} cancelled the run${because(event.reason)}`;
    case "jumpTaken":
      if (event.to.length === 0) return undefined;
      return `${plain(event.from.join(", "))} jumped to ${plain(event.to.join(", "))}`;
    case "stepFailed":
      return `an attempt at ${plain(event.step)} failed${because(event.reason?.split("\n", 1)[0])}`;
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

export function plain(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|&~#$]/g, "\\$&");
}

/** The fence is longer than any run of backticks inside it, so nothing can close it early. */
function fenced(value: Json): string {
  const [language, text] =
    typeof value === "string" ? ["text", value.trimEnd()] : ["json", JSON.stringify(value, null, 2)];
  const fence = `\`${(text.match(/`+/g) ?? []).reduce((longest, run) => (run.length > longest.length ? run : longest), "``")}`;
  return `${fence}${language}\n${text}\n${fence}`;
}
