// `route` and `on_failure`: the ways that the workflow, and not the agent, chooses.
import { asText, type Json } from "../base/json.ts";
import { valueAt } from "../base/parse-json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import type { PlanStep } from "./plan.ts";
import type { Step } from "./run.ts";

const MOST_LAPS = 3;

export type Router = "route" | "on_failure";

/** What an output has under the key of a route. */
export function verdictIn(output: Json, key: string): Json | undefined {
  return valueAt(output, [key]) ?? valueAt(output, key.split("."));
}

/** Where a step's route leads for this output. With no `target` and no `fault`, the run goes onwards. */
export function routeOf({ route }: PlanStep, output: Json): { target?: string; fault?: string } {
  if (!route) return {};
  const { key, pass, to } = route;
  const found = verdictIn(output, key);
  const value = found === undefined ? undefined : asText(found);
  if (value !== undefined && Object.hasOwn(to, value)) return { target: to[value] };
  if (value !== undefined && pass.includes(value)) return {};
  const wanted = `It must be a JSON map whose ${quote(key)} is ${listNames([...pass, ...Object.keys(to)], "or")}`;
  return { fault: value === undefined ? `${wanted}.` : `${wanted}, not ${clip(JSON.stringify(found), 200)}.` };
}

/** The step has chosen a route that is not yet taken. That stays so if the run ends meanwhile. */
export function holdsRoute({ plan, status, heldJump, claim }: Step): boolean {
  return plan.route !== undefined && status !== "failed" && (heldJump ?? claim?.jump) !== undefined;
}

/** The lap counters that a jump to these steps adds to, each with its limit. */
export function lapLimits(from: PlanStep, router: Router, targets: Step[]): { lap: string; most: number }[] {
  const { id, stage, ofItem } = from;
  const to = targets.map(({ plan }) => plan);
  if (to.some((target) => target.stage > stage)) return [];
  const limited = to.filter(({ maxVisits }) => maxVisits !== undefined);
  // `max_visits` is the limit where set. A loop that restarts forgets its items' visits, so laps count those too.
  if (limited.length > 0) {
    return limited.flatMap((target) =>
      target.ofItem ? { lap: `${router} ${id} to ${target.id}`, most: target.maxVisits ?? MOST_LAPS } : [],
    );
  }
  // A lap out of the loop undoes every item, so all items share one counter for it.
  const shared = ofItem && !isSameItem(from, to[0]) ? [`${ofItem.loop}[].${ofItem.plainId}`] : [];
  return [id, ...shared].map((name) => ({ lap: `${router} ${name}`, most: MOST_LAPS }));
}

export function isSameItem({ ofItem }: Pick<PlanStep, "ofItem">, other: PlanStep | undefined): boolean {
  return ofItem?.loop === other?.ofItem?.loop && ofItem?.number === other?.ofItem?.number;
}
