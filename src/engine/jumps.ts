// Where a jump or a rewind may lead.

import { listNames, quote } from "../base/text.ts";
import { reusedApproval } from "./approvals.ts";
import type { Drift } from "./commands.ts";
import { isGated } from "./plan.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { findStep, idsOf, isActive, type Run, type Step, stepsOfStages } from "./run.ts";

/** One step, or all the steps of a group. */
export interface Target {
  name: string;
  stage: number;
  steps: Step[];
}

/** A step's id wins over a group's name. A group name that recurs means its latest use so far, or else its next. */
export function findTarget(run: Run, name: string, fromStage: number): Target | undefined {
  const step = findStep(run, name);
  if (step) return { name, stage: step.plan.stage, steps: [step] };
  const members = run.plan.steps.filter(({ group }) => group === name);
  const member = members.findLast(({ stage }) => stage <= fromStage) ?? members[0];
  return member && { name, stage: member.stage, steps: stepsOfStages(run, member.stage) };
}

/** The checkpoint from when the target started. */
export function startOf({ steps }: Target): Step["start"] {
  return steps.flatMap(({ start }) => start ?? []).sort((one, other) => one.number - other.number)[0];
}

/** The target itself, and those of its stage that are neither completed nor still at work. */
export function stepsToRestart(run: Run, target: Target): Step[] {
  const named = new Set(idsOf(target.steps));
  return stepsOfStages(run, target.stage).filter(
    (step) => named.has(step.plan.id) || (step.status !== "completed" && !isActive(step)),
  );
}

/** The later steps that a restart sends back to pending. */
export function stepsToReset(run: Run, target: Target): Step[] {
  return stepsOfStages(run, target.stage + 1, Infinity).filter((step) => step.status !== "pending");
}

/** Why the steps that a restart would do again may not be. `isDeclared` says that a step's `next` names the target. */
export function againstRepeating(run: Run, target: Target, isDeclared: boolean): string | undefined {
  const steps = [...stepsToRestart(run, target), ...stepsToReset(run, target)];
  const spent = steps.find(({ visits, plan }) => visits >= (plan.maxVisits ?? Infinity));
  if (spent) return `${quote(spent.plan.id)} has started as often as its max_visits of ${spent.plan.maxVisits} allows.`;
  const repeated = steps.filter(({ status }) => status !== "pending");
  return reusedApproval(run, repeated, isDeclared);
}

/** Naming a step that is still at work makes a report a plain success. */
export function isActiveSibling(from: Step, target: Target): boolean {
  return target.steps.every((step) => step !== from && isActive(step));
}

export function refuseJump(run: Run, from: Step, target: Target, drift: Drift | undefined): Refusal | undefined {
  const { id, stage, next } = from.plan;
  // Naming the stage that comes next anyway asks for nothing either.
  if (isActiveSibling(from, target) || target.stage === stage + 1) return undefined;
  const finished = target.steps.filter((step) => step === from || !isActive(step));

  const objection = next
    ? outsideNext(id, next, target)
    : (againstPolicy(run, stage, target) ?? gateInTheWay(run, stage, target));
  const reason = objection ?? againstRestart(run, { ...target, steps: finished }, drift, next !== undefined);
  if (reason === undefined) return undefined;
  return refuse(
    "jump_not_allowed",
    `${reason} Nothing was recorded: report ${quote(id)} again without that next_step_id.`,
  );
}

export function refuseAgentRewind(run: Run, target: Target, drift: Drift | undefined): Refusal | undefined {
  if (run.ending?.by?.kind === "person") {
    return refuse("run_ended", "A person cancelled this run, so only a person can reopen it. Tell the user.");
  }
  if (run.plan.kind === "blocks") return undefined;
  const reason =
    run.plan.jumps === "none"
      ? "This workflow allows no going back."
      : (exhaustedGate(run) ?? againstRestart(run, target, drift, false));
  if (reason === undefined) return undefined;
  return refuse(
    "jump_not_allowed",
    `${reason} A person can still rewind or waive, so tell the user if that is needed.`,
  );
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
  const gate = stepsOfStages(run, fromStage + 1, target.stage).find(({ plan }) => isGated(plan));
  return (
    gate && `A jump to ${quote(target.name)} would pass ${quote(gate.plan.id)}, which has a gate and must be done.`
  );
}

function exhaustedGate(run: Run): string | undefined {
  const gate = run.steps.find(({ status, plan }) => status === "failed" && isGated(plan));
  return gate && `${quote(gate.plan.id)} has a gate and has used all its attempts.`;
}

/** The ways in which starting a step, or starting it again, would get round a gate. */
function againstRestart(run: Run, target: Target, drift: Drift | undefined, isDeclared: boolean): string | undefined {
  const objection = againstRepeating(run, target, isDeclared);
  if (objection) return objection;

  if (target.steps.some((step) => step.status === "skipped")) {
    const gate = stepsOfStages(run, 0, target.stage).find(({ status, plan }) => status === "skipped" && isGated(plan));
    if (gate) return `${quote(target.name)} comes after ${quote(gate.plan.id)}, which has a gate and was skipped.`;
  }

  for (const { plan } of stepsToReset(run, target)) {
    const changed = drift?.get(plan.id);
    if (changed) return `Files that ${quote(plan.id)} protects have changed: ${changed}`;
  }
  return undefined;
}
