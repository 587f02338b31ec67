// What follows from an agent that the server started. Its report meets the same rules as any other agent's.

import { asText } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Fault } from "./advice.ts";
import { rewind, takeReport } from "./agent-commands.ts";
import type { Obstacle } from "./agents.ts";
import type { Breaches, Outcome } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { fail } from "./outcomes.ts";
import type { Refusal } from "./refusal.ts";
import { AGENT, activeSteps, type Owner, type Step, type Work } from "./run.ts";
import { findTarget } from "./targets.ts";
import { later } from "./time.ts";

const MOST_CORRECTIONS = 2;
/** Nobody is watching, so a way back that has no `max_visits` gets this limit. */
const MOST_VISITS = 5;
const FIRST_DELAY_SECONDS = 5;
const LONGEST_DELAY_SECONDS = 3600;

type Report = Outcome & { kind: "reported" };

export function hearReport(draft: Draft, step: Step, owner: Owner, report: Report, breaches?: Breaches): void {
  const fault = report.fault ?? againstWay(draft, step, report);
  const { message: reason = fault, advice } = (fault === undefined && obey(draft, step, owner, report, breaches)) || {};
  if (reason) correct(draft, step, { reason, advice, output: report.output, breaches });
}

/** For a refusal that costs no attempt. An agent that cannot mend it must not be asked for ever. */
export function correct(
  draft: Draft,
  step: Step,
  refused: Pick<Report, "output"> & Fault & { breaches?: Breaches },
): void {
  const { reason, advice, output, breaches } = refused;
  if ((step.corrections ?? 0) < MOST_CORRECTIONS) {
    draft.emit({ type: "agentCorrected", ...step.address, reason, advice, output });
    return;
  }
  // Once the attempt has failed, it is too late to report again at no cost.
  const lasting = advice?.filter(({ kind }) => kind !== "reportAgain");
  fail(draft, step, { output, breaches, reason: `Three reports were refused. The last: ${reason}`, advice: lasting });
}

/** It costs no attempt. A rate limit is waited out, for longer each time, and anything else waits for a person. */
export function hold(draft: Draft, work: Work, obstacle: Obstacle): void {
  const { address, claim, duty, delays = 0 } = work;
  if (obstacle.cause !== "rate_limit") {
    // One claim sets the folder up for every step of a group, so all of them wait.
    for (const each of duty === "setUp" ? activeSteps(draft.run) : [work])
      draft.emit({ type: "workHeld", ...each.address, obstacle });
    return;
  }
  const told = (Date.parse(obstacle.until ?? draft.now) - Date.parse(draft.now)) / 1000;
  const at = later(draft.now, Math.min(told > 0 ? told : FIRST_DELAY_SECONDS * 2 ** delays, LONGEST_DELAY_SECONDS));
  draft.emit({ type: "workHeld", ...address, obstacle, retry: { at, owner: claim?.owner } });
}

/** A started agent has no rewind tool, so it rewinds by reporting a failure that names a step. */
function obey(draft: Draft, step: Step, owner: Owner, report: Report, breaches?: Breaches): Refusal | undefined {
  const { status, output, next, mismatch, client } = report;
  if (status !== "failure" || next === undefined)
    return takeReport(draft, step, { status, output, next, mismatch, client, owner, breaches });
  return rewind(draft, { type: "rewind", by: AGENT, to: next, reason: asText(output), breaches });
}

function againstWay({ run }: Draft, { plan }: Step, { status, next }: Report): string | undefined {
  if (next === undefined || status === "declined") return undefined;
  const target = findTarget(run, next, plan.stage);
  const advice = "Report again with next_step_id null.";
  if (!target) return `There is no step ${quote(next)}. ${advice}`;
  if (status === "failure" && target.stage >= plan.stage)
    return `A failure can send the run back only to an earlier step. ${advice}`;
  const isWorn = target.steps.some((each) => each.plan.maxVisits === undefined && each.visits >= MOST_VISITS);
  return isWorn && target.stage <= plan.stage && !(plan.route && status === "success")
    ? `${quote(next)} has started ${MOST_VISITS} times, so you cannot send the run back to it. ${advice}`
    : undefined;
}
