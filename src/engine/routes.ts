// `route` and `on_failure`: the ways that the workflow, and not the agent, chooses.
import { asText, type Json } from "../base/json.ts";
import { valueAt } from "../base/parse-json.ts";
import { clip, listNames, quote } from "../base/text.ts";
import type { PlanStep } from "./plan.ts";
import type { Run, Step } from "./run.ts";

export const MOST_LAPS = 3;

export type Router = "route" | "on_failure";

/** Where a step's route leads for this output: to a `target`, or with neither that nor a `fault`, onwards. */
export function routeOf({ route }: PlanStep, output: Json): { target?: string; fault?: string } {
  if (!route) return {};
  const { key, pass, to } = route;
  const found = valueAt(output, [key]) ?? valueAt(output, key.split("."));
  const value = found === undefined ? undefined : asText(found);
  if (value !== undefined && Object.hasOwn(to, value)) return { target: to[value] };
  if (value !== undefined && pass.includes(value)) return {};
  const wanted = `It must be a JSON map whose ${quote(key)} is ${listNames([...pass, ...Object.keys(to)], "or")}`;
  return { fault: value === undefined ? `${wanted}.` : `${wanted}, not ${clip(JSON.stringify(found), 200)}.` };
}

/** Its verdict is in, and the jump for it is still to be taken. */
export function holdsRoute({ plan, status, heldJump, claim }: Step): boolean {
  const stands = status !== "failed" && status !== "cancelled";
  return plan.route !== undefined && stands && (heldJump ?? claim?.jump) !== undefined;
}

/** What a lap is counted under. Items count apart, unless the lap leaves the item, and so undoes them all alike. */
export function lapOf({ id, ofItem }: PlanStep, router: Router, target: PlanStep | undefined): string {
  const leavesItem = ofItem && !isSameItem({ ofItem }, target);
  return `${router} ${leavesItem ? `${ofItem.loop}[].${ofItem.plainId}` : id}`;
}

export function lapsOf({ laps }: Run, lap: string): number {
  return laps[lap] ?? 0;
}

export function isSameItem({ ofItem }: Pick<PlanStep, "ofItem">, other: PlanStep | undefined): boolean {
  return ofItem?.loop === other?.ofItem?.loop && ofItem?.number === other?.ofItem?.number;
}
