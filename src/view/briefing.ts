// What a started agent is told: its own step, and nothing of those to come.

import { asText } from "../base/json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import { commitsAtEnd } from "../engine/carrying.ts";
import { changesOf } from "../engine/changes.ts";
import { commentsFor, guidanceFrom } from "../engine/comments.ts";
import { DECLINING_EXIT_CODE, mayDecline, WHEN_TO_DECLINE } from "../engine/declining.ts";
import { expectationsOf } from "../engine/expectations.ts";
import { itemOf, outputOf } from "../engine/loops.ts";
import { commandOf, globsOf } from "../engine/plan.ts";
import { type Cause, findStep, idsOf, type Run, type Step, stepsOfStages } from "../engine/run.ts";
import { diffCommand, leftToChecks, wholeDiffFor } from "./code.ts";
import { withAdvice } from "./failures.ts";

/** Shared between the outputs that it is handed. */
const USED_CHARACTERS = 400_000;

/** An approval has no heading here, since its comment goes under "What a person said". */
const WHY: Record<Exclude<Cause, "approval">, string> = {
  retry: "The last attempt failed",
  jump: "A report sent the run to this step",
  rewind: "The run was rewound to this step",
  rejection: "A person rejected the output of this step",
};

type Line = string | false | undefined;

export function briefingFor(run: Run, step: Step, how: { isContinued: boolean; isCommand: boolean }): string {
  const { plan, answer, correction, feedback, firstFeedback, cause, lastOutput, attempt } = step;
  const news = answer
    ? section("The answer to your question", !how.isContinued && `You asked: ${answer.question}`, answer.text)
    : correction &&
      section(
        "Your report was refused",
        withAdvice(correction.reason, correction.advice),
        "Mend that, and report again. No attempt was used.",
      );
  if (news && how.isContinued) return news;
  const item = itemOf(run, plan);
  return joined("\n\n", [
    `You are doing the step ${quote(plan.id)} of the workflow ${quote(run.plan.name)}${run.title ? ` (${run.title})` : ""}, on attempt ${attempt} of ${plan.maxAttempts}. Do this step and no more. Nobody is watching, and other agents do the other steps.`,
    section(
      "The step",
      plan.description,
      plan.instruction,
      plan.skill && `Invoke the skill /${plan.skill.replace(/^\//, "")} ${plan.args ?? ""}`,
    ),
    item !== undefined && section("Its item", asText(item)),
    ...usedBy(run, step),
    section("What a person said", guidanceFrom(commentsFor(run, step))),
    section("Why the run came to this step", firstFeedback),
    cause &&
      cause !== "approval" &&
      section(
        WHY[cause],
        withAdvice(feedback, step.advice),
        cause === "rejection" && `They saw: ${asText(lastOutput ?? "")}`,
      ),
    section("Files that the checks changed", ...leftToChecks(run)),
    step.wasReleased && section("An agent before you was interrupted", HALF_DONE),
    section(
      "What the server checks once you have ended",
      joined(
        "\n",
        describeGates(run, step).map((gate) => gate && `- ${gate}`),
      ),
    ),
    section(
      "Your report",
      ...(how.isCommand ? [BY_PRINTING, mayDecline(run, step) && BY_EXITING] : howToReport(run, step)),
    ),
    news,
  ]);
}

const HALF_DONE = "Some or all of this step's work may be in the files already. Look at them before you begin.";
const BY_PRINTING =
  "Print the step's output, and nothing else. If it could not be done, print why, and exit with a code other than 0. Do the same where the step would have you rewind or ask a person, since you can do neither.";
const BY_EXITING = `If ${WHEN_TO_DECLINE}, print why, and exit with ${DECLINING_EXIT_CODE}. That ends the run.`;

function howToReport(run: Run, step: Step): Line[] {
  const { plan } = step;
  const earlier = stepsOfStages(run, 0, plan.stage).filter(({ status }) => status === "completed");
  const mayGoBack = run.plan.jumps !== "none" && earlier.length > 0;
  return [
    "Your last message is your report: a JSON map with status, output and next_step_id. No tool of Stepgate is needed.",
    joined("\n", [
      '- status "success": output is what the step asks you to report. If it must be JSON and only text is allowed, write the JSON as that text.',
      '- status "failure": output says why the step could not be done. Never report a success that is not one.',
      '- status "question": output is a question that only a person can answer. It may wait for hours, so decide what you can yourself.',
      mayDecline(run, step) &&
        `- status "declined": ${WHEN_TO_DECLINE}. output says why, and how you know. That ends the run, and a person reads your words.`,
      "- next_step_id is normally null.",
      !plan.route && plan.next?.length
        ? `  With a success it may be ${listNames(plan.next, "or")}, to jump there.`
        : "",
      mayGoBack &&
        `  To rewind, report a failure with an earlier step as next_step_id, and the reason as output. The latest are ${listNames(idsOf(earlier.slice(-10)))}.`,
    ]),
  ];
}

function usedBy(run: Run, step: Step): Line[] {
  const { uses = [] } = step.plan;
  const outputs = uses.map((id) => {
    const used = findStep(run, id);
    const [output, changes] = used ? [outputOf(run, used), changesOf(run, used)] : [];
    const files = changes?.files.map(({ path }) => path) ?? [];
    return section(
      `The output of ${quote(id)}`,
      clip(asText(output ?? "It has none."), Math.ceil(USED_CHARACTERS / uses.length)),
      changes && files.length > 0 && `It changed ${listNames(files)}: \`${diffCommand(run, changes)}\``,
    );
  });
  const whole = wholeDiffFor(run, step);
  return [...outputs, section("The whole_diff", whole && `All that the run has changed: \`${whole}\``)];
}

function describeGates(run: Run, { plan }: Step): Line[] {
  const { verify, protect, readOnly, outputSchema, route, onFailure, commit, approval, stage } = plan;
  const isLast = stepsOfStages(run, stage + 1).length === 0;
  return [
    ...(verify?.commands.map((check) => `It runs \`${commandOf(check)}\`.`) ?? []),
    ...expectationsOf(run, plan),
    protect && `These files must stay as they are: ${globsOf(protect).join(" ")}`,
    readOnly && "No file may change.",
    outputSchema && `The output must fit this JSON Schema: ${JSON.stringify(outputSchema)}`,
    route &&
      `The output must be a JSON map whose ${quote(route.key)} is ${listNames([...route.pass, ...Object.keys(route.to)], "or")}.`,
    onFailure && `If the last attempt fails, the run goes back to ${quote(onFailure)} with the reason.`,
    approval && "A person must then approve the output.",
    commit && "It then commits the changes, with the output as the message. Do not commit them yourself.",
    !commit &&
      isLast &&
      !outputSchema &&
      commitsAtEnd(run) &&
      "It then commits whatever is uncommitted, with the output as the message, so begin that with one short line.",
  ];
}

function section(title: string, ...paragraphs: Line[]): Line {
  const text = joined("\n\n", paragraphs);
  return text && `## ${title}\n\n${text}`;
}

function joined(between: string, lines: Line[]): string {
  return lines.flatMap((line) => (line ? line.trimEnd() : [])).join(between);
}
