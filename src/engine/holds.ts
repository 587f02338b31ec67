// What a person can do about an agent that cannot work.
import type { Obstacle } from "./agents.ts";
import { againstMoney } from "./budget.ts";
import type { RetryNow, SetBudget } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { runEnded, whatToDo } from "./guidance.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { activeWork, hasEnded, isReportable, type Person, type Work } from "./run.ts";

export function retry(draft: Draft, { by, mended }: RetryNow): Refusal | undefined {
  const { run } = draft;
  if (hasEnded(run.phase)) return runEnded(run, by);
  const held = activeWork(run).filter(({ obstacle }) => obstacle);
  if (held.length === 0 && !(mended && run.phase === "queued"))
    return refuse("step_not_active", `No agent of this run is held up. ${whatToDo(run, by)}`);
  if (mended) draft.emit({ type: "suiteChanged", ...mended });
  lift(draft, held, by);
  return undefined;
}

/** Skips a step that is being checked or already waits: its own checks will meet the obstacle. */
export function holdSteps(draft: Draft, obstacle: Obstacle): void {
  for (const { address } of activeWork(draft.run).filter(isReportable))
    draft.emit({ type: "workHeld", ...address, obstacle });
}

/** Lifts every hold for a budget. If the new budget is still too small, the agent is held again as it starts. */
export function setBudget(draft: Draft, { by, scope, budget }: SetBudget): Refusal | undefined {
  const { run } = draft;
  const objection =
    scope === "batch" && !run.unattended?.batch
      ? "This run is not one of a batch."
      : budget.usd !== undefined && againstMoney(run.plan, run.unattended?.agent);
  if (objection) return refuse("invalid_arguments", objection);
  draft.emit({ type: "budgetSet", by, scope, budget });
  const held = activeWork(run).filter(({ obstacle }) => obstacle?.cause === "budget");
  lift(draft, held, by);
  return undefined;
}

function lift(draft: Draft, held: Work[], by?: Person): void {
  for (const { address } of held) draft.emit({ type: "holdLifted", ...address, by });
}
