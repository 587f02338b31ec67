// What a person's decision would lead to, found by letting the rules themselves run on a copy.
import { Draft } from "./draft.ts";
import { advance, moveOn } from "./flow.ts";
import { activeSteps, type Run, type Step, stepsOfStages } from "./run.ts";

export interface JumpAhead {
  to: string[];
  skipped: string[];
  reset: string[];
}

/** The jump that follows once this step and the rest of its group are accepted, as their reports now stand. */
export function jumpAhead(run: Run, { plan }: Step): JumpAhead | undefined {
  if (stepsOfStages(run, run.stage).every(({ heldJump }) => heldJump === undefined)) return undefined;
  const draft = new Draft(run, run.updatedAt);
  // `stepCommitted` is borrowed here, since it only completes the step.
  const accept = (step: string): void => draft.emit({ type: "stepCommitted", step });
  accept(plan.id);
  moveOn(draft, plan.id);
  if (!draft.events.some(({ type }) => type === "jumpTaken")) {
    for (const other of activeSteps(draft.run)) accept(other.plan.id);
    advance(draft);
  }
  const { events } = draft;
  const to = events.find((event) => event.type === "jumpTaken")?.to ?? [];
  const named = (type: "stepsSkipped" | "stepsReset"): string[] =>
    events.flatMap((event) => (event.type === type ? event.steps : []));
  const ahead = { to, skipped: named("stepsSkipped"), reset: named("stepsReset") };
  const isOnwards = draft.run.stage > run.stage && ahead.skipped.length === 0;
  return to.length === 0 || isOnwards ? undefined : ahead;
}
