// What a person is shown before deciding, by `stepgate show` and by the question that `stepgate run` asks.
import { stripVTControlCharacters } from "node:util";
import { asText, isJsonObject } from "../base/json.ts";
import { clip, listNames, tail } from "../base/text.ts";
import { makesCommits } from "../engine/carrying.ts";
import { type JumpAhead, jumpAhead } from "../engine/foresight.ts";
import type { Evidence, Run, Step } from "../engine/run.ts";
import { failuresNotIn } from "../process/failure-lines.ts";
import type { RunCode } from "../runtime/code/run-code.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { SinceRejection } from "../view/attempts.ts";
import { BEGAN_WITH, describeFiles, uncommittedAtStart, warningOfForbidden } from "../view/code.ts";
import type { WholeAttempts } from "../view/whole-attempts.ts";
import { describeChanges } from "./changes.ts";
import { indent } from "./terminal.ts";

const SHOWN_CHARACTERS = 600;

export interface Shown {
  parts: string[];
  /** The files that the parts describe, for the decision to cite. */
  tree?: string;
}

export function wholeTextOf({ plan, question, output = "" }: Step): string {
  if (question) return question.text;
  if (plan.task?.type === "Shell" && isJsonObject(output))
    return [output.stdout, output.stderr].flatMap((text) => asText(text ?? "").trimEnd() || []).join("\n");
  return typeof output === "string" ? output : JSON.stringify(output, null, 2);
}

/** What a `tests` gate saw, and each failure that was expected. Any error counts as one, so a person must see which it was. */
export function findingsOf({ evidence = [] }: Step): string[] {
  return evidence
    .filter(({ expect, tests, met }) => (expect || tests) && met)
    .map((check) =>
      check.tests ? check.output : `$ ${check.command} failed, as expected:\n${indent(excerptOf(check), 2)}`,
    );
}

/** What a person must know besides the step's output: why it was done again, its files, and any jump. */
export async function approvalOf(runtime: Runtime, run: Run, step: Step, attempts: WholeAttempts): Promise<Shown> {
  const files = run.code && (await filesOf(await runtime.code(), run, step, attempts));
  const jump = jumpAhead(run, step);
  const parts = [...whyAgain(attempts, step), ...(files?.parts ?? []), step.reason, jump && describeJump(jump)];
  return { parts: parts.flatMap((part) => part || []), tree: files?.tree };
}

function whyAgain(attempts: WholeAttempts, { plan }: Step): string[] {
  const { rejection, comeback } = attempts.whyAgain(plan.id);
  return [
    ...attempts.events([rejection], "stepRejected").map(({ comment }) => `It was rejected before: ${comment}`),
    ...attempts
      .events([comeback], "stepStarted")
      .map(({ feedback = "" }) => `Why the run came back: ${clip(feedback, SHOWN_CHARACTERS)}`),
  ];
}

function excerptOf({ output, failureLines }: Evidence): string {
  const text = stripVTControlCharacters(output).trim();
  if (text.length <= SHOWN_CHARACTERS) return text;
  const end = tail(text, SHOWN_CHARACTERS).replace(/^.*\n/, "");
  return [...failuresNotIn(end, failureLines), "… (stepgate show --markdown has more)", end].join("\n");
}

async function filesOf(code: RunCode, run: Run, step: Step, attempts: WholeAttempts): Promise<Shown> {
  const [review] = attempts.events([attempts.current(step.plan.id)?.review], "reviewPrepared");
  const { tree, since_report: since, forbidden } = await code.present(run, step);
  const before = uncommittedAtStart(attempts.history);
  const parts = [
    before && `${BEGAN_WITH}: ${describeFiles(before)}`,
    before && makesCommits(run) && "The run's commits leave out those that no step changes.",
    review && `To be approved: ${describeChanges(review)}\n${review.patch}`,
    review?.cut && `The diff goes on. For all of it: git diff ${review.from} ${review.to}`,
    await sinceRejection(code, run, attempts.sinceRejection(step.plan.id)),
    since && `SINCE THE REPORT: ${describeChanges(since)}\n${(await code.readablePatch(run, since)).patch}`,
    forbidden && warningOfForbidden(step.plan.id, forbidden),
  ];
  return { parts: parts.flatMap((part) => part || []), tree };
}

/** Undefined on a machine that lacks the repository. */
async function sinceRejection(code: RunCode, run: Run, span: SinceRejection | undefined): Promise<string | undefined> {
  if (!span) return undefined;
  const changes = span.isSame
    ? { files: [] }
    : await code.changesBetween(run, span.from, span.to).catch(() => undefined);
  return changes && `SINCE THE REJECTION: ${describeChanges(changes)}`;
}

function describeJump({ to, skipped, reset }: JumpAhead): string {
  const effect = skipped.length > 0 ? `skips ${listNames(skipped)}` : reset.length > 0 && `resets ${listNames(reset)}`;
  return `Once this is approved, the run jumps to ${listNames(to)}${effect ? `, which ${effect}` : ""}.`;
}
