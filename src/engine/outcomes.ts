// What follows from a success or a failure, whoever produced it.

import { asText, type Json, sizeOf } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Fault } from "./advice.ts";
import type { Breaches, Outcome, ReportStep } from "./commands.ts";
import type { Draft } from "./draft.ts";
import type { Result } from "./events.ts";
import { advance, giveUp, moveOn } from "./flow.ts";
import { againstLap } from "./jumps.ts";
import { faultInList } from "./loops.ts";
import type { PlanStep } from "./plan.ts";
import { routeOf } from "./routes.ts";
import { findStep, type Instant, labelOfItem, type Retry, type Run, type Step, type Work } from "./run.ts";
import { abandonItems, startAttempt } from "./starting.ts";
import { findRouted } from "./targets.ts";
import { awaitsAcceptance } from "./tests.ts";
import { later } from "./time.ts";

/** A process holds a run's outputs in memory. Short ones are always taken, so that a run at the limit can still end. */
const OUTPUT_CHARACTERS = 256 * 1024 * 1024;
const ALWAYS_TAKEN = 4096;
const LONGEST_RETRY_DELAY_SECONDS = 3600;
export const RUN_IS_FULL = "The run's outputs are over the limit of 256 MiB in all. Keep large results in files.";

export function hasRoomFor({ outputSize }: Run, { output, inputs }: Partial<Result>): boolean {
  const size = sizeOf(output) + sizeOf(inputs);
  return size <= ALWAYS_TAKEN || outputSize + size <= OUTPUT_CHARACTERS;
}

/** Why a step's route, or a loop over its list, cannot use this output. */
export function faultInOutput(run: Run, plan: PlanStep, output: Json): string | undefined {
  const { fault } = routeOf(plan, output);
  return fault ? `The output of ${quote(plan.id)} chooses no route. ${fault}` : faultInList(run, plan, output);
}

/** Whether a report may take the run back or end it, which protected files must allow. It then needs its `breaches`. */
export function reportNeedsBreaches(plan: PlanStep, { status, next }: Pick<ReportStep, "status" | "next">): boolean {
  if (status === "progress") return false;
  return status === "declined" || next !== undefined || mayTakeOnFailure(plan, status === "success");
}

/** A started agent's success can still fail its attempt, by being refused too often. */
export function outcomeNeedsBreaches(plan: PlanStep, outcome: Outcome): boolean {
  const isWayBack = outcome.kind === "reported" && reportNeedsBreaches(plan, outcome);
  return isWayBack || mayTakeOnFailure(plan, outcome.kind === "succeeded");
}

/** Even a success may: its route can be past its limit, and a block's output can lack what a route or a loop reads. */
function mayTakeOnFailure({ onFailure, route, task }: PlanStep, isSuccess: boolean): boolean {
  return onFailure !== undefined && (!isSuccess || route !== undefined || task !== undefined);
}

/** `asked` is the jump that the agent asked for. */
export function succeed(draft: Draft, work: Work, result: Result & { breaches?: Breaches }, asked?: string): void {
  const { address, plan } = work;
  const { output, inputs, client } = result;
  const next = plan.route ? routeOf(plan, output).target : asked;
  // A route past its limit fails now, so that nobody is asked for an approval that leads nowhere.
  const target = plan.route && next !== undefined ? findRouted(draft.run, next, plan) : undefined;
  const reason = target && againstLap(draft.run, work, "route", target);
  if (reason) {
    fail(draft, work, { ...result, reason }, false);
    return;
  }
  const awaitsApproval = plan.approval || (plan.tests && awaitsAcceptance(findStep(draft.run, plan.id) as Step));
  const gates = { verified: (plan.verify ?? plan.tests) && true, awaitsApproval, awaitsCommit: plan.commit };
  draft.emit({ type: "stepSucceeded", ...address, output, inputs, client, heldJump: next, ...gates });
  if (address.item !== undefined) continueLoop(draft, plan.id);
  else if (!awaitsApproval && !plan.commit) moveOn(draft, plan.id);
  else if (next !== undefined && awaitsApproval)
    draft.remarks.push(`The jump to ${quote(next)} waits for the approval.`);
}

interface FailedResult extends Result, Partial<Fault> {
  crashed?: boolean;
  breaches?: Breaches;
}

export function fail(draft: Draft, work: Work, failure: FailedResult, mayRetry = true): void {
  const { address, plan, attempt } = work;
  const { output, inputs, client, reason, advice, crashed } = failure;
  draft.emit({ type: "stepFailed", ...address, output, inputs, client, reason, advice, crashed });
  if (mayRetry && attempt < plan.maxAttempts) {
    const feedback = reason ?? asText(output);
    startAttempt(draft, work, attempt + 1, { cause: "retry", feedback, advice, retry: retryOf(work, draft.now) });
  } else if (address.item !== undefined) {
    const step = findStep(draft.run, plan.id);
    if (step && !plan.task?.loop?.continueOnError) abandonItems(draft, step, "Another item failed.");
    continueLoop(draft, plan.id);
  } else if (draft.run.plan.kind === "blocks") advance(draft);
  else {
    const verdict = `${quote(plan.id)} failed on attempt ${attempt} of ${plan.maxAttempts}.`;
    giveUp(draft, plan.id, reason === undefined ? verdict : `${verdict} ${reason}`, failure.breaches);
  }
}

/** The delay doubles with each attempt that fails. */
function retryOf({ plan, attempt, claim }: Work, now: Instant): Retry | undefined {
  const first = plan.task?.retryDelaySeconds;
  if (!first) return undefined;
  return { at: later(now, Math.min(first * 2 ** (attempt - 1), LONGEST_RETRY_DELAY_SECONDS)), owner: claim?.owner };
}

export function skip(draft: Draft, { address: { step, item } }: Work, reason: string): void {
  if (item === undefined) {
    draft.emit({ type: "stepsSkipped", steps: [step], reason });
    advance(draft);
  } else {
    draft.emit({ type: "itemsSkipped", step, items: [item], reason });
    continueLoop(draft, step);
  }
}

/** Starts as many items as may run at once, or ends the loop when none is left. */
export function continueLoop(draft: Draft, id: string): void {
  const step = findStep(draft.run, id);
  if (!step?.loop) return;
  const { items, active, started } = step.loop;
  const { sequential, maxParallel = 1 } = step.plan.task?.loop ?? {};
  const starting = items.slice(started, started + (sequential ? 1 : maxParallel) - active.length);
  for (const item of starting) startAttempt(draft, item, 1);
  if (active.length + starting.length > 0) return;

  const failed = items.filter(({ status }) => status === "failed");
  const [first] = failed;
  if (first) {
    const reason = `${failed.length} of ${items.length} items failed, the first being ${quote(labelOfItem(first))}: ${first.reason}`;
    fail(draft, step, { output: null, reason }, false);
  } else if (items.every(({ status }) => status === "skipped")) {
    skip(draft, step, items.length === 0 ? "There was nothing to loop over." : "Every item was skipped.");
  } else succeed(draft, step, { output: null });
}
