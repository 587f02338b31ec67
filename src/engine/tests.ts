// The `tests` gates of a run: what each saw, which red step a green one answers, and when a person must decide.

import type { Showing } from "../proof/comparison.ts";
import type { Testing, TestsSeen } from "../proof/seen.ts";
import type { Red } from "../proof/test-gates.ts";
import { allSteps, type Plan } from "./plan.ts";
import { isSameItem } from "./routes.ts";
import { type Run, type Step, stepsOfStages } from "./run.ts";
import { findRouted } from "./targets.ts";

export function hasTestsGate(plan: Pick<Plan, "steps">): boolean {
  return allSteps(plan).some(({ tests }) => tests);
}

export function testsSeenBy({ evidence, plan }: Step): TestsSeen | undefined {
  return evidence?.find(({ step, tests }) => tests && step === plan.id)?.tests;
}

export function awaitsAcceptance(step: Step): boolean {
  const seen = testsSeenBy(step);
  return seen !== undefined && seen.changed.length + seen.lost.length > 0;
}

/** True unless another green step is sure to follow. A later one may be jumped over, or be in an empty loop. */
export function isLastGreen(run: Run, { plan }: Step): boolean {
  const ahead = run.steps.filter((step) => step.plan.stage >= plan.stage).map((step) => step.plan);
  let reach = plan.stage;
  for (const step of ahead) {
    if (isGreen(step) && step.stage > plan.stage && step.stage >= reach) return false;
    const names = [...(step.next ?? []), ...Object.values(step.route?.to ?? {})];
    reach = Math.max(reach, ...names.map((name) => findRouted(run, name, step)?.stage ?? 0));
  }
  return isGreen(plan);
}

/** The latest unbroken series of red steps before this one. In a loop, only those of its own item count. */
export function redsBefore(run: Run, { plan }: Step): Red[] {
  const inScope = stepsOfStages(run, 0, plan.stage).filter(
    ({ plan: other, status, verdict }) =>
      other.tests && status === "completed" && verdict?.kind !== "waived" && isSameItem(other, plan),
  );
  const upToLastRed = inScope.slice(0, inScope.findLastIndex((step) => !isGreen(step.plan)) + 1);
  return upToLastRed.slice(upToLastRed.findLastIndex((step) => isGreen(step.plan)) + 1).flatMap((step) => {
    const { found, tree, failing, areKnown } = lastTestingOf(run, step) ?? {};
    return found && tree && failing ? { found, tree, failing: areKnown ? [] : failing } : [];
  });
}

export function lastTestingOf({ code }: Run, { plan }: Step): Testing | undefined {
  return code?.testings.findLast(({ step }) => step === plan.id);
}

export function showingsOf({ code }: Run): Showing[] {
  return (code?.testings ?? []).flatMap(({ tree, shown }) => (shown.length > 0 ? { tree, tests: shown } : []));
}

function isGreen({ tests }: { tests?: string }): boolean {
  return tests === "green";
}
