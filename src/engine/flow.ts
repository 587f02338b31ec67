// Where a run goes once a step has ended: onwards, along a jump or a route, or to its end.

import { asText } from "../base/json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import { commitsAtEnd } from "./carrying.ts";
import type { Breaches } from "./commands.ts";
import type { Draft } from "./draft.ts";
import type { Start } from "./events.ts";
import { againstDroppingRoute, againstLap, againstRepeating, findOnFailure } from "./jumps.ts";
import { lastDoneBefore } from "./loops.ts";
import { layoutOf } from "./plan.ts";
import { holdsRoute, lapLimits, type Router } from "./routes.ts";
import { activeSteps, findStep, idsOf, isActive, type Run, type Step, stepsOfStages } from "./run.ts";
import { endRun, restart, startSteps } from "./starting.ts";
import { findExactly, findRouted, type Target } from "./targets.ts";

/** Shared between the reports that explain a jump back. The history has them whole. */
const FEEDBACK_CHARACTERS = 100_000;

/** A jump that is ready to be taken. Without a `router`, the agent asked for it. */
interface Jump {
  from: Step;
  target: Target;
  router?: Router;
}

/** Moves on for as long as the current stage has nothing left to do. */
export function advance(draft: Draft): void {
  const { run } = draft;
  while (run.phase === "running" && activeSteps(run).length === 0) {
    const stage = stepsOfStages(run, run.stage);
    const failed = run.plan.strict ? stage.find((step) => isUnexpectedFailure(run, step)) : undefined;
    if (failed) endRun(draft, "failed", { reason: `${quote(failed.plan.id)} failed: ${failed.reason}` });
    else if (run.isWrappingUp) finish(draft);
    else if (stage.some((step) => step.heldJump !== undefined)) takeHeldJumps(draft, stage);
    else if (run.stage + 1 < layoutOf(run.plan).stageStarts.length) {
      startSteps(draft, stepsOfStages(run, run.stage + 1), handedOnBy(stage));
    } else if (run.plan.kind === "steps") finish(draft);
    else return;
  }
}

/** An unattended run first commits what is left, under a claim on its last step. So it recovers like any work. */
function finish(draft: Draft): void {
  const { run } = draft;
  const owesCommit = commitsAtEnd(run) && !run.isWrappingUp && !run.isUnprepared;
  const last = owesCommit ? lastDoneBefore(run, Infinity) : undefined;
  if (last) draft.emit({ type: "wrapUpBegan", step: last.plan.id });
  else endRun(draft, "completed", {});
}

/** Carries out what follows from a step that has just completed, including a jump that it holds. */
export function moveOn(draft: Draft, id: string): void {
  const step = findStep(draft.run, id);
  const [jump] = step ? heldBy(draft.run, [step]) : [];
  if (jump && jump.target.stage === step?.plan.stage) jumpWithinStage(draft, jump);
  else if (jump && activeSteps(draft.run).length > 0) {
    const others = listNames(idsOf(activeSteps(draft.run)));
    draft.remarks.push(
      `The jump to ${quote(jump.target.name)} is held until the group completes, which waits for ${others}.`,
    );
  }
  advance(draft);
}

/** For a step that has failed for the last time. The run goes back along its `on_failure` if it may, or else fails. */
export function giveUp(draft: Draft, id: string, reason: string, breaches?: Breaches): void {
  const { run } = draft;
  const from = findStep(run, id) as Step;
  const { target, barred, breach } = findOnFailure(run, from, breaches);
  const objection = barred ?? breach?.reason;
  if (!target || objection) {
    endRun(draft, "failed", { reason: objection ? `${reason}\n${objection}` : reason });
    return;
  }
  const routes = heldBy(run, stepsOfStages(run, from.plan.stage).filter(holdsRoute)).filter(
    (jump) => jump.from.status === "completed" && !againstLap(run, jump.from, "route", jump.target),
  );
  const jumps: Jump[] = [{ from, target, router: "on_failure" }, ...routes];
  takeEarliest(draft, jumps, [from, ...routes.map((jump) => jump.from)]);
  draft.remarks.push(`${quote(id)} failed, so the run has gone back.`);
  advance(draft);
}

/** An optional dependency on a block says that the workflow expects it to fail sometimes. */
export function isUnexpectedFailure(run: Run, { plan, status }: Step): boolean {
  return status === "failed" && !layoutOf(run.plan).tolerated.has(plan.id);
}

function heldBy(run: Run, steps: Step[]): Jump[] {
  // The steps of a large group mostly name the same target.
  const targets = new Map<string, Target | undefined>();
  return steps.flatMap((from): Jump | [] => {
    const { heldJump: name, plan } = from;
    if (name === undefined) return [];
    const routed = plan.route && findRouted(run, name, plan);
    if (routed) return { from, target: routed, router: "route" };
    const target = targets.get(name) ?? findExactly(run, name, plan.stage);
    // Dropping it would pass a gate, and keeping it would hold the run in this stage for ever.
    if (!target) throw new Error(`"${plan.id}" jumps to "${name}", which is not in the plan`);
    targets.set(name, target);
    return { from, target };
  });
}

/** Restarts the target's finished steps. The steps of the group that are still at work carry on. */
function jumpWithinStage(draft: Draft, jump: Jump): void {
  if (failsPastLimit(draft, jump)) return;
  const { from, target, router } = jump;
  const finished = { ...target, steps: target.steps.filter((other) => !isActive(other)) };
  const steps = router || isStillAllowed(draft, finished, [from]) ? finished.steps : [];
  draft.emit({ type: "jumpTaken", from: [from.plan.id], to: idsOf(steps), laps: lapsIn([jump]) });
  startSteps(draft, steps, reportsOf([from]));
}

function takeHeldJumps(draft: Draft, stage: Step[]): void {
  const here = draft.run.stage;
  const held = heldBy(draft.run, stage);
  const routes = held.filter(({ router }) => router);
  if (routes.some((jump) => failsPastLimit(draft, jump))) return;
  const jumping = held.map(({ from }) => from);
  const asked = new Map(held.flatMap((jump) => (jump.router ? [] : [[jump.target, jump]])));
  // A route wins over the agent's jump forwards. A jump back is kept, since it repeats the route's step anyway.
  const allowed = [...asked.values()].filter(({ target }) =>
    target.stage > here ? routes.length === 0 : isStillAllowed(draft, target, jumping),
  );
  takeEarliest(draft, [...routes, ...allowed], jumping);
}

/** Of several jumps, those to the earliest stage are taken. */
function takeEarliest(draft: Draft, jumps: Jump[], jumping: Step[]): void {
  const { run } = draft;
  const [here, stage] = [run.stage, stepsOfStages(run, run.stage)];
  const [earliest] = jumps.toSorted((a, b) => a.target.stage - b.target.stage);
  const taken = jumps.filter(({ target }) => target.stage === earliest?.target.stage);
  const steps = [...new Set(taken.flatMap(({ target }) => target.steps))];
  const granted = jumping.length > 1 ? grantedOf(jumping, taken) : undefined;
  draft.emit({ type: "jumpTaken", from: idsOf(jumping), to: idsOf(steps), laps: lapsIn(jumps), granted });
  if (!earliest) return;
  const { target, router } = earliest;
  const reports = reportsOf([...jumping, ...stage.filter(({ status }) => status === "completed")]);
  if (target.stage < here) {
    restart(draft, { ...target, steps }, reports);
    return;
  }
  const passed = idsOf(stepsOfStages(run, here + 1, target.stage));
  if (passed.length > 0) {
    draft.emit({ type: "stepsSkipped", steps: passed, reason: `The run jumped to ${quote(target.name)}.` });
  }
  startSteps(draft, stepsOfStages(run, target.stage), router ? reports : handedOnBy(stage));
}

/** Which steps got the jump that they asked for. Steps that name the same target share one jump. */
function grantedOf(jumping: Step[], taken: Jump[]): { from: string; to: string }[] {
  return jumping.flatMap((step) => {
    const jump = taken.find(({ from, router, target }) => from === step || (!router && target.name === step.heldJump));
    return idsOf(jump?.target.steps.slice(0, 1) ?? []).map((to) => ({ from: step.plan.id, to }));
  });
}

/** A held route may have reached its limit while it waited. A route is never dropped, so its step then fails. */
function failsPastLimit(draft: Draft, { from, target, router }: Jump): boolean {
  const reason = router && againstLap(draft.run, from, router, target);
  if (!reason) return false;
  draft.emit({ type: "stepFailed", ...from.address, output: from.output ?? null, reason });
  // Every step of its stage has been accepted, so no protected file can be out of place.
  giveUp(draft, from.plan.id, `${quote(from.plan.id)} failed. ${reason}`, new Map());
  return true;
}

/** A jump was allowed when it was asked for, but the run may have changed while it waited. */
function isStillAllowed(draft: Draft, target: Target, jumping: Step[]): boolean {
  const isDeclared = jumping.some(({ plan }) => plan.next?.includes(target.name));
  const reason = againstRepeating(draft.run, target, isDeclared) ?? againstDroppingRoute(target.steps);
  if (reason) draft.remarks.push(`The jump to ${quote(target.name)} was dropped: ${reason}`);
  return !reason;
}

function lapsIn(jumps: Jump[]): string[] | undefined {
  const limits = jumps.flatMap(({ from, router, target }) =>
    router ? lapLimits(from.plan, router, target.steps) : [],
  );
  return limits.length > 0 ? limits.map(({ lap }) => lap) : undefined;
}

function reportsOf(steps: Step[]): Start {
  const reporting = [...new Set(steps)];
  const share = Math.ceil(FEEDBACK_CHARACTERS / reporting.length);
  const reports = reporting.map(({ plan, status, output, reason, verdict }) => {
    const comment = verdict?.comment ? `\nA person added: ${verdict.comment}` : "";
    const [verb, text] =
      status === "failed" ? ["failed", failureOf(output, reason)] : ["reported", asText(output ?? "")];
    return `${quote(plan.id)} ${verb}: ${clip(text, share)}${comment}`;
  });
  return { cause: "jump", feedback: reports.join("\n\n") };
}

function failureOf(output: Step["output"], reason: string | undefined): string {
  const told = asText(output ?? "");
  return reason === undefined || !told ? (reason ?? told) : `${reason}\nIts output: ${told}`;
}

/** A loop has no work of its own, so what it was told is for the step after it. */
function handedOnBy(stage: Step[]): Start {
  const loop = stage.find(({ inserted }) => inserted);
  if (loop) return { cause: loop.cause, feedback: loop.feedback };
  const comments = stage.flatMap(({ verdict }) => (verdict?.kind === "approved" && verdict.comment) || []);
  return comments.length > 0 ? { cause: "approval", feedback: comments.join("\n\n") } : {};
}
