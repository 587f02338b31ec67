// Starting steps, starting them again, and ending a run.
import { clip, quote } from "../base/text.ts";
import type { Draft } from "./draft.ts";
import type { Start } from "./events.ts";
import { insertionOf } from "./loops.ts";
import {
  activeSteps,
  type Ending,
  type EndStatus,
  findStep,
  idsOf,
  isActive,
  type Step,
  stepsOfStages,
  type Work,
} from "./run.ts";
import { stepsToReset, stepsToRestart, type Target } from "./targets.ts";

/** Shared between the steps that start together, since each stores its own copy. */
const STORED_FEEDBACK_CHARACTERS = 2 * 1024 * 1024;

export function startAttempt(draft: Draft, { address, plan }: Work, attempt: number, why: Start = {}): void {
  // Empty loops after the step that makes the last commit are reset, since its new output may give them items.
  if (draft.run.isWrappingUp) {
    const later = stepsOfStages(draft.run, plan.stage + 1, Infinity);
    reset(
      draft,
      later.filter(({ status }) => status !== "pending"),
    );
  }
  draft.emit({ type: "stepStarted", ...address, ticket: draft.run.tickets + 1, attempt, ...why });
}

export function startSteps(draft: Draft, steps: Step[], { cause, feedback }: Start = {}): void {
  const why = { cause, feedback: feedback && clip(feedback, Math.ceil(STORED_FEEDBACK_CHARACTERS / steps.length)) };
  for (const step of steps) {
    const unmet = step.plan.needs?.find(
      (need) => need.required && findStep(draft.run, need.step)?.status !== "completed",
    );
    if (unmet) {
      const reason = `It needs ${quote(unmet.step)}, which did not succeed.`;
      draft.emit({ type: "stepsSkipped", steps: [step.plan.id], reason });
    } else {
      startAttempt(draft, step, 1, why);
      if (step.plan.forEach) openLoop(draft, step);
    }
  }
}

export function restart(draft: Draft, target: Target, why: Start): void {
  const later = stepsToReset(draft.run, target);
  const restarting = stepsToRestart(draft.run, target);
  reset(draft, later, restarting);
  startSteps(draft, restarting, why);
}

function reset(draft: Draft, later: Step[], restarting: Step[] = []): void {
  if (later.length > 0) draft.emit({ type: "stepsReset", steps: idsOf(later) });
  for (const { plan, inserted } of [...restarting, ...later]) {
    if (inserted) draft.emit({ type: "stepsRemoved", step: plan.id });
  }
}

export function endRun(draft: Draft, status: EndStatus, ending: Ending): void {
  const active = activeSteps(draft.run);
  for (const step of active) abandonItems(draft, step, "The run ended.");
  if (active.length > 0) draft.emit({ type: "stepsCancelled", steps: idsOf(active) });
  draft.emit({ type: "runEnded", status, ...ending });
}

export function abandonItems(draft: Draft, { loop, plan }: Step, reason: string): void {
  const items = loop?.items.flatMap((item, index) => (isActive(item) || item.status === "pending" ? index : [])) ?? [];
  if (items.length > 0) draft.emit({ type: "itemsSkipped", step: plan.id, items, reason });
}

/** A missing list fails the run. If it counted as empty, the loop would pass with no work done. */
function openLoop(draft: Draft, { plan, address }: Step): void {
  const insertion = insertionOf(draft.run, plan);
  if (typeof insertion === "string") {
    draft.emit({ type: "stepFailed", ...address, output: null, reason: insertion });
    endRun(draft, "failed", { reason: insertion });
  } else {
    draft.emit({ type: "stepsInserted", ...address, ...insertion });
    draft.emit({ type: "stepSucceeded", ...address, output: null });
  }
}
