// How a run moves once a command has been accepted: starting, restarting, jumping and ending.

import { asText } from "../base/json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import type { Draft } from "./draft.ts";
import type { Start } from "./events.ts";
import { againstRepeating, findTarget, stepsToReset, stepsToRestart, type Target } from "./jumps.ts";
import { layoutOf } from "./plan.ts";
import {
  activeSteps,
  type Ending,
  type EndStatus,
  findStep,
  idsOf,
  isActive,
  type Run,
  type Step,
  stepsOfStages,
  type Work,
} from "./run.ts";

/** Shared between the reports that explain a jump back. The history has them whole. */
const FEEDBACK_CHARACTERS = 100_000;
/** Shared between the steps that start together, since each stores its own copy. */
const STORED_FEEDBACK_CHARACTERS = 2 * 1024 * 1024;

export function startAttempt(draft: Draft, { address }: Work, attempt: number, why: Start = {}): void {
  draft.emit({ type: "stepStarted", ...address, ticket: draft.run.tickets + 1, attempt, ...why });
}

export function startSteps(draft: Draft, steps: Step[], { cause, feedback, reseals }: Start = {}): void {
  const why = { cause, feedback: feedback && clip(feedback, Math.ceil(STORED_FEEDBACK_CHARACTERS / steps.length)) };
  for (const step of steps) {
    const unmet = step.plan.needs?.find(
      (need) => need.required && findStep(draft.run, need.step)?.status !== "completed",
    );
    if (unmet) {
      const reason = `It needs ${quote(unmet.step)}, which did not succeed.`;
      draft.emit({ type: "stepsSkipped", steps: [step.plan.id], reason });
    } else {
      // Work that was accepted is the new starting point. Unfinished work is not, or a restart would get round a gate.
      const wasAccepted = step.status === "completed" && Boolean(step.seals ?? step.hashes);
      startAttempt(draft, step, 1, { ...why, reseals: reseals || wasAccepted || undefined });
    }
  }
}

export function restart(draft: Draft, target: Target, why: Start): void {
  const later = stepsToReset(draft.run, target);
  const restarting = stepsToRestart(draft.run, target);
  if (later.length > 0) draft.emit({ type: "stepsReset", steps: idsOf(later) });
  startSteps(draft, restarting, why);
}

/** Moves on for as long as the current stage has nothing left to do. */
export function advance(draft: Draft): void {
  const { run } = draft;
  while (run.phase === "running" && activeSteps(run).length === 0) {
    const stage = stepsOfStages(run, run.stage);
    const failed = run.plan.strict
      ? stage.find((step) => step.status === "failed" && !isTolerated(run, step))
      : undefined;
    if (failed) endRun(draft, "failed", { reason: `${quote(failed.plan.id)} failed: ${failed.reason}` });
    else if (stage.some((step) => step.heldJump !== undefined)) takeHeldJumps(draft, stage);
    else if (run.stage + 1 < layoutOf(run.plan).stageStarts.length) {
      startSteps(draft, stepsOfStages(run, run.stage + 1), commentsOn(stage));
    } else if (run.plan.kind === "steps") endRun(draft, "completed", {});
    else return;
  }
}

/** Carries out what follows from a step that has just completed, including a jump that it asked for. */
export function moveOn(draft: Draft, id: string): void {
  const step = findStep(draft.run, id);
  const target = step && heldTarget(draft.run, step);
  if (step && target?.stage === step.plan.stage) {
    // In a group, those still at work just carry on.
    const finished = { ...target, steps: target.steps.filter((other) => !isActive(other)) };
    const steps = isStillAllowed(draft, finished, [step]) ? finished.steps : [];
    draft.emit({ type: "jumpTaken", from: [id], to: idsOf(steps) });
    startSteps(draft, steps, reportsOf([step], [step]));
  } else if (target && activeSteps(draft.run).length > 0) {
    const others = listNames(idsOf(activeSteps(draft.run)));
    draft.notices.push(
      `The jump to ${quote(target.name)} is held until the group completes, which waits for ${others}.`,
    );
  }
  advance(draft);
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

/** Of the jumps that a finished stage holds, those to the earliest stage are taken. */
function takeHeldJumps(draft: Draft, stage: Step[]): void {
  const { run } = draft;
  const from = run.stage;
  const jumping = stage.filter((step) => step.heldJump !== undefined);
  const targets = [...new Map(jumping.map((step) => [step.heldJump, step])).values()]
    .flatMap((step) => heldTarget(run, step) ?? [])
    .filter((target) => target.stage > from || isStillAllowed(draft, target, jumping))
    .sort((a, b) => a.stage - b.stage);
  const [earliest] = targets;
  const steps = [...new Set(targets.flatMap((target) => (target.stage === earliest?.stage ? target.steps : [])))];
  draft.emit({ type: "jumpTaken", from: idsOf(jumping), to: idsOf(steps) });
  if (!earliest) return;
  if (earliest.stage < from) {
    restart(draft, { ...earliest, steps }, reportsOf(jumping, stage));
    return;
  }
  const passed = idsOf(stepsOfStages(run, from + 1, earliest.stage));
  if (passed.length > 0) {
    draft.emit({ type: "stepsSkipped", steps: passed, reason: `The run jumped to ${quote(earliest.name)}.` });
  }
  startSteps(draft, stepsOfStages(run, earliest.stage), commentsOn(stage));
}

function heldTarget(run: Run, { heldJump, plan }: Step): Target | undefined {
  return heldJump === undefined ? undefined : findTarget(run, heldJump, plan.stage);
}

/** A jump was allowed when it was asked for, but the run may have changed while it waited. */
function isStillAllowed(draft: Draft, target: Target, jumping: Step[]): boolean {
  const isDeclared = jumping.some(({ plan }) => plan.next?.includes(target.name));
  const reason = againstRepeating(draft.run, target, isDeclared);
  if (reason) draft.notices.push(`The jump to ${quote(target.name)} was dropped: ${reason}`);
  return !reason;
}

function reportsOf(jumping: Step[], stage: Step[]): Start {
  const share = Math.ceil(FEEDBACK_CHARACTERS / stage.length);
  const reports = [...new Set([...jumping, ...stage])].map(({ plan, output, verdict }) => {
    const comment = verdict?.comment ? `\nA person added: ${verdict.comment}` : "";
    return `${quote(plan.id)} reported: ${clip(asText(output ?? ""), share)}${comment}`;
  });
  return { cause: "jump", feedback: reports.join("\n\n") };
}

function commentsOn(stage: Step[]): Start {
  const comments = stage.flatMap(({ verdict }) => (verdict?.kind === "approved" && verdict.comment) || []);
  return comments.length > 0 ? { cause: "approval", feedback: comments.join("\n\n") } : {};
}

/** An optional dependency on a block says that the workflow expects it to fail sometimes. */
export function isTolerated(run: Run, { plan }: Step): boolean {
  return layoutOf(run.plan).tolerated.has(plan.id);
}
