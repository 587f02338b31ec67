import { clip, listNames, quote } from "../base/text.ts";
import { commentsFor } from "../engine/comments.ts";
import { leavesChanges, mayDecline, WHEN_TO_DECLINE } from "../engine/declining.ts";
import { whileNotReporting } from "../engine/guidance.ts";
import {
  activeSteps,
  type Cause,
  idsOf,
  isReportable,
  type Run,
  type Step,
  statusOf,
  stepsOfStages,
} from "../engine/run.ts";
import { withAdvice } from "./failures.ts";

const WHY: Record<Cause, (step: string) => string> = {
  retry: (step) => `The last attempt at ${step} failed; its feedback says how.`,
  jump: (step) => `A report sent the run to ${step}; its feedback says why.`,
  rewind: (step) => `The run was rewound to ${step}; its feedback says why.`,
  rejection: (step) =>
    `A person rejected the output of ${step}; its feedback is their comment, and rejected_output what they saw.`,
  approval: (step) => `A person approved the step before with a comment, which is the feedback of ${step}.`,
};

/** What the agent should do now, in a sentence or three. */
export function nextAction(run: Run): string {
  const reason = run.ending?.reason ? ` ${clip(run.ending.reason, 5000)}` : "";
  if (run.phase === "completed") {
    const last =
      run.comments.length > 0 ? " guidance has what a person said: if any of it is still undone, tell the user." : "";
    return `The run is complete. Nothing is left to report.${last}`;
  }
  if (run.phase === "failed") {
    const advice = stepsOfStages(run, run.stage).find(({ status }) => status === "failed")?.advice;
    return withAdvice(`The run failed.${reason} Tell the user; a rewind can reopen it.`, advice);
  }
  if (run.ending?.declined) {
    const left = leavesChanges(run)
      ? " Files have changed since it began, so tell the user of any edits of yours."
      : "";
    return `The task was declined, and the run has ended with no proof.${left} Tell the user why:${reason}`;
  }
  if (run.phase === "cancelled")
    return `The run was cancelled. Do no more work on it.${reason && ` The reason:${reason}`}`;
  const yours = agentSteps(run);
  return yours.length > 0 ? instruct(run, yours) : whileNotReporting(run);
}

/** The steps that the agent can report now. */
export function agentSteps(run: Run): Step[] {
  return activeSteps(run).filter(isReportable);
}

/** Whether the agent that drives it should be kept from stopping. */
export function needsAgent(run: Run): boolean {
  // A run that a later release has written to cannot be reported from here.
  const canMove = run.plan.kind === "steps" && statusOf(run) === "running" && !run.isFromLaterRelease;
  return canMove && !run.carrier && !agentSteps(run).some(({ plan }) => plan.interactive);
}

function instruct(run: Run, steps: Step[]): string {
  const explained = steps.find((step) => step.feedback !== undefined);
  const why = explained?.cause ? `${WHY[explained.cause](quote(explained.plan.id))} ` : "";
  const heed = steps.some((step) => commentsFor(run, step).length > 0) ? " Follow the person's guidance." : "";
  const [only, second] = steps;
  const wayOut = steps.some((step) => mayDecline(run, step))
    ? ` With may_end, report status "declined" and the reason if ${WHEN_TO_DECLINE}.`
    : "";
  if (!only || second) {
    const skills = steps.some(({ plan }) => plan.skill) ? " Invoke the skill of each that has one." : "";
    return `${why}Do ${listNames(idsOf(steps))}, in any order. Those that no subagent has yet may be delegated, in parallel, but you drive the run, so you call report_step_result for each.${skills}${heed}${wayOut}`;
  }
  const { id, skill, args } = only.plan;
  const invocation = skill ? ` by invoking /${skill.replace(/^\//, "")}${args ? ` ${clip(args, 500)}` : ""}` : "";
  return `${why}Do ${clip(id, 200)}${invocation}, then call report_step_result.${heed}${wayOut}`;
}
