// What a name in a jump or a rewind means, and which steps going there would undo.
import type { PlanStep } from "./plan.ts";
import { findStep, idsOf, isActive, type Run, type Step, stepsOfStages } from "./run.ts";

/** One step, or all the steps of a group. */
export interface Target {
  name: string;
  stage: number;
  steps: Step[];
}

/** Looks in the current item or include first. The name of an item or an include means its first stage. */
export function findTarget(run: Run, name: string, fromStage: number): Target | undefined {
  const prefixes = [...(stepsOfStages(run, fromStage)[0]?.plan.prefixes ?? []), ""];
  for (const prefix of prefixes) {
    const target = findExactly(run, prefix + name, fromStage);
    if (target) return target;
  }
  return undefined;
}

/** An id wins over a group's name. A group name that recurs means the latest such group, or else the next. */
export function findExactly(run: Run, name: string, fromStage: number): Target | undefined {
  const step = findStep(run, name);
  if (step) return { name, stage: step.plan.stage, steps: [step] };
  const members = run.plan.steps.filter(({ group }) => group === name);
  const member =
    run.plan.steps.find(({ prefixes }) => prefixes?.includes(`${name}.`)) ??
    members.findLast(({ stage }) => stage <= fromStage) ??
    members[0];
  return member && { name, stage: member.stage, steps: stepsOfStages(run, member.stage) };
}

/** Where a `route` or `on_failure` leads. A group name that recurs never means the step's own group. */
export function findRouted(run: Run, name: string, from: PlanStep): Target | undefined {
  return findExactly(run, name, from.stage - 1);
}

/** The number of the checkpoint from when the target started. */
export function startOf({ steps }: Target): number | undefined {
  return steps.flatMap(({ start }) => start ?? []).sort((one, other) => one - other)[0];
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

export function stepsToUndo(run: Run, target: Target): Step[] {
  return [...stepsToRestart(run, target), ...stepsToReset(run, target)];
}
