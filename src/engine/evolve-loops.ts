// The part of `evolve` that gives a run a new plan when a loop inserts its steps, or drops them.
import { merged } from "../base/merged.ts";
import { layoutOf } from "./plan.ts";
import type { Run, Step } from "./run.ts";

/** Puts these steps after a loop's own, in place of those that it had. The later stages move to fit. */
export function splice(run: Run, loop: Step, steps: Step[]): void {
  const first = (layoutOf(run.plan).positions.get(loop.plan.id) ?? 0) + 1;
  const later = run.steps.slice(first + (loop.inserted?.steps ?? 0));
  const shift = (steps.at(-1) ?? loop).plan.stage + 1 - (later[0]?.plan.stage ?? 0);
  const moved = later.map((step) => merged(step, { plan: merged(step.plan, { stage: step.plan.stage + shift }) }));
  run.steps = [...run.steps.slice(0, first), ...steps, ...moved];
  run.plan = { ...run.plan, steps: run.steps.map(({ plan }) => plan) };
}
