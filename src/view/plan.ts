// A plan for a person to read, with its names resolved by the engine's own rules.
import { merged } from "../base/merged.ts";
import { Draft } from "../engine/draft.ts";
import { underPrefix } from "../engine/placing.ts";
import type { Plan, PlanStep } from "../engine/plan.ts";
import { findStep, type Run } from "../engine/run.ts";
import { findRouted, findTarget, type Target } from "../engine/targets.ts";

export interface ShownPlan {
  plan: Plan;
  /** The body of each loop that has no list yet, as `tasks[].test`. */
  bodies: PlanStep[];
  /** Where each name leads that is not simply its step's id. */
  leads: Lead[];
}

/** `route` is for `on_failure` too. One name may lead elsewhere in `next`. */
export interface Lead {
  from: string;
  via: "route" | "next";
  name: string;
  to: string;
}

export function shownPlan(run: Run): ShownPlan {
  const draft = new Draft(run, run.updatedAt);
  for (const { plan, inserted } of run.steps) {
    const loop = plan.forEach && !inserted ? findStep(draft.run, plan.id)?.plan : undefined;
    if (loop) draft.emit({ type: "stepsInserted", step: loop.id, list: [], steps: bodyOf(loop) });
  }
  const { steps } = draft.run.plan;
  return {
    plan: run.plan,
    bodies: steps.filter(({ ofItem }) => ofItem?.number === 0),
    leads: steps.flatMap((step) => leadsOf(draft.run, step)),
  };
}

function bodyOf({ id: loop, stage, prefixes = [], forEach }: PlanStep): PlanStep[] {
  const prefix = `${loop}[].`;
  return underPrefix(forEach?.steps ?? [], prefix).map((step) =>
    merged(step, {
      stage: stage + 1 + step.stage,
      prefixes: [...(step.prefixes ?? []), ...prefixes],
      ofItem: { loop, number: 0, label: "", plainId: step.id.slice(prefix.length) },
    }),
  );
}

function leadsOf(run: Run, step: PlanStep): Lead[] {
  const { id: from, stage, route, onFailure, next = [] } = step;
  const lead = (via: Lead["via"], name: string, target: Target | undefined): Lead | [] => {
    const to = target?.steps[0]?.plan.id;
    return to === undefined || to === name ? [] : { from, via, name, to };
  };
  const routed = [...Object.values(route?.to ?? {}), onFailure ?? []].flat();
  return [
    ...routed.flatMap((name) => lead("route", name, findRouted(run, name, step))),
    ...next.flatMap((name) => lead("next", name, findTarget(run, name, stage))),
  ];
}
