// Which jumps and rewinds are allowed.

import { listNames, quote } from "../base/text.ts";
import type { Fault } from "./advice.ts";
import { reusedApproval, skippedApproval } from "./approvals.ts";
import type { Breaches } from "./commands.ts";
import { isGated, layoutOf } from "./plan.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { holdsRoute, isSameItem, lapLimits, type Router } from "./routes.ts";
import { idsOf, isActive, isSealed, type Run, type Step, stepsOfStages, type Work } from "./run.ts";
import { findRouted, stepsToReset, stepsToRestart, stepsToUndo, type Target } from "./targets.ts";

/** Why the steps from the target on may not be repeated. `isDeclared` means that a `next` names the target. */
export function againstRepeating(run: Run, target: Target, isDeclared: boolean): string | undefined {
  const steps = stepsToUndo(run, target);
  // A loop that restarts gets new steps, so the visits of its old ones do not count.
  const ids = new Set(idsOf(steps));
  const staying = steps.filter(({ plan }) => !plan.ofItem || !ids.has(plan.ofItem.loop));
  const spent = staying.find(({ visits, plan }) => visits >= (plan.maxVisits ?? Infinity));
  if (spent) return `${quote(spent.plan.id)} has started as often as its max_visits of ${spent.plan.maxVisits} allows.`;
  const repeated = steps.filter(({ status }) => status !== "pending");
  return reusedApproval(run, repeated, isDeclared);
}

/** Why a step's `route` or `on_failure` may not send the run back to its target. */
export function againstLap(run: Run, { plan }: Work, router: Router, target: Target): string | undefined {
  if (target.stage > plan.stage) return undefined;
  const spent = lapLimits(plan, router, target.steps).find(({ lap, most }) => (run.laps[lap] ?? 0) >= most);
  const reason = spent
    ? `It has done so ${spent.most === 1 ? "once" : `${spent.most} times`}, which is the limit.`
    : (againstRepeating(run, target, true) ?? skippedApproval(run, stepsToRestart(run, target)));
  return reason && `Its ${router} cannot send the run back to ${quote(target.name)}. ${reason}`;
}

/** Where `on_failure` leads. `barred` or `breach` says why it cannot be taken. Putting files back cures a breach. */
export function findOnFailure(
  run: Run,
  from: Step,
  breaches: Breaches | undefined,
): { target?: Target; barred?: string; breach?: Fault } {
  const { onFailure } = from.plan;
  const target = onFailure === undefined ? undefined : findRouted(run, onFailure, from.plan);
  if (!target) return {};
  const barred = againstLap(run, from, "on_failure", target);
  if (barred) return { target, barred };
  const resetting = stepsToReset(run, target);
  return { target, breach: breaches ? againstResealing(resetting, breaches) : againstResealingUnseen(resetting) };
}

/** Starting a step again would let it take back its verdict. */
export function againstDroppingRoute(steps: Step[]): string | undefined {
  const holder = steps.find(holdsRoute);
  return holder && `${quote(holder.plan.id)} has reported, and its route is still to be taken.`;
}

/** A reset step gets new seals, which would accept the changes to its protected files. */
function againstResealing(steps: Step[], breaches: Breaches | undefined): Fault | undefined {
  const id = idsOf(steps).find((each) => breaches?.has(each)) ?? "";
  const breach = breaches?.get(id);
  const rule = `Files that ${quote(id)} protects have changed. Going back is allowed once they are as they were`;
  return breach && { ...breach, reason: `${rule}: ${breach.reason}` };
}

/** For a takeover, where nobody has looked at the files. */
function againstResealingUnseen(steps: Step[]): Fault | undefined {
  const id = steps.find(isSealed)?.plan.id;
  return faultOf(id && `The files that ${quote(id)} protects could not be compared, so the run cannot go back.`);
}

function faultOf(reason: string | undefined): Fault | undefined {
  return reason === undefined ? undefined : { reason };
}

/** A jump to a step that is still at work counts as a plain success. */
export function isActiveSibling(from: Step, target: Target): boolean {
  return target.steps.every((step) => step !== from && isActive(step));
}

export function refuseJump(run: Run, from: Step, target: Target, breaches: Breaches | undefined): Refusal | undefined {
  const { id, stage, next } = from.plan;
  // A jump to the next stage is a plain success too.
  if (isActiveSibling(from, target) || target.stage === stage + 1) return undefined;
  const finished = target.steps.filter((step) => step === from || !isActive(step));

  const objection =
    leavesItem(from, target) ??
    (next ? outsideNext(id, next, target) : (againstPolicy(run, stage, target) ?? gateInTheWay(run, stage, target))) ??
    (target.stage === stage ? againstDroppingRoute(finished) : undefined);
  const fault = faultOf(objection) ?? againstRestart(run, { ...target, steps: finished }, breaches, next !== undefined);
  return fault && refuseNext(from, fault);
}

export function refuseNext({ plan }: Step, { reason, advice = [] }: Fault): Refusal {
  return refuse("jump_not_allowed", reason, [...advice, { kind: "reportAgain", step: plan.id, how: "withoutNext" }]);
}

export function refuseAgentRewind(run: Run, target: Target, breaches: Breaches | undefined): Refusal | undefined {
  if (run.ending?.by?.kind === "person") {
    return refuse("run_ended", "A person cancelled this run, so only a person can reopen it. Tell the user.");
  }
  if (run.plan.kind === "blocks") return undefined;
  const barred =
    run.plan.jumps === "none"
      ? "This workflow allows no going back."
      : (exhaustedGate(run) ?? againstDroppingRoute(stepsToUndo(run, target)));
  const fault = faultOf(barred) ?? againstRestart(run, target, breaches, false);
  const instead = "A person can still rewind or waive, so tell the user if that is needed.";
  return fault && refuse("jump_not_allowed", `${fault.reason} ${instead}`, fault.advice);
}

/** A rewind undoes no more than the person was shown. A loop stands for the steps of its items. */
export function refuseUnshown(run: Run, target: Target, shown: string[]): Refusal | undefined {
  const known = new Set(shown);
  const undone = stepsToUndo(run, target);
  const others = idsOf(undone.filter(({ plan }) => !known.has(plan.id) && !known.has(plan.ofItem?.loop ?? plan.id)));
  if (others.length === 0) return undefined;
  const change = `The run has moved on, and this rewind would now also undo ${listNames(others)}.`;
  return refuse("stale_ticket", `${change} Look at it again before you decide.`);
}

function leavesItem({ plan }: Step, { stage, steps }: Target): string | undefined {
  const isLeaving = plan.ofItem && stage > plan.stage && !isSameItem(plan, steps[0]?.plan);
  return isLeaving ? `Every item of ${quote(plan.ofItem?.loop ?? "")} must be done, in order.` : undefined;
}

function outsideNext(id: string, next: string[], target: Target): string | undefined {
  if (next.includes(target.name)) return undefined;
  return `${quote(id)} may jump ${next.length > 0 ? `only to ${listNames(next, "or")}` : "nowhere"}.`;
}

function againstPolicy({ plan }: Run, fromStage: number, target: Target): string | undefined {
  if (plan.jumps === "none") return "This workflow allows no jumps.";
  return plan.jumps === "back" && target.stage > fromStage ? "This workflow allows only jumps back." : undefined;
}

function gateInTheWay(run: Run, fromStage: number, target: Target): string | undefined {
  const gate = stepsOfStages(run, fromStage + 1, target.stage).find((step) => mustBeDone(run, step));
  return (
    gate && `A jump to ${quote(target.name)} would pass ${quote(gate.plan.id)}, which has a gate and must be done.`
  );
}

/** A step that gives a loop its list cannot be skipped either. */
function mustBeDone(run: Run, { plan }: Step): boolean {
  return isGated(plan) || layoutOf(run.plan).loopsOver.has(plan.id);
}

function exhaustedGate(run: Run): string | undefined {
  const gate = run.steps.find(({ status, plan }) => status === "failed" && isGated(plan));
  return gate && `${quote(gate.plan.id)} has a gate and has used all its attempts.`;
}

/** Says how starting or restarting the target would get round a gate, if it would. */
function againstRestart(
  run: Run,
  target: Target,
  breaches: Breaches | undefined,
  isDeclared: boolean,
): Fault | undefined {
  const objection = faultOf(againstRepeating(run, target, isDeclared));
  if (objection) return objection;

  if (target.steps.some((step) => step.status === "skipped")) {
    const gate = stepsOfStages(run, 0, target.stage).find((step) => step.status === "skipped" && mustBeDone(run, step));
    if (gate)
      return { reason: `${quote(target.name)} comes after ${quote(gate.plan.id)}, which has a gate and was skipped.` };
  }

  return againstResealing(stepsToReset(run, target), breaches);
}
