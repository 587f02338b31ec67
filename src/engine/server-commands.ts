// What the server tells the engine about checks and tasks.

import { quote } from "../base/text.ts";
import type { Command, Outcome, Settle } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { advance, endRun, startSteps } from "./flow.ts";
import { continueLoop, fail, hasRoomFor, RUN_IS_FULL, skip, succeed } from "./outcomes.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { type Address, activeWork, findWork, type Owner, type Run, stepsOfStages, type Work } from "./run.ts";

export function start(draft: Draft): void {
  if (draft.run.phase !== "queued") return;
  draft.emit({ type: "runStarted" });
  startSteps(draft, stepsOfStages(draft.run, 0));
  advance(draft);
}

export function claimTasks(draft: Draft, owner: Owner): void {
  for (const { address, plan, status, claim } of activeWork(draft.run)) {
    if (!plan.task || status !== "running" || claim) continue;
    draft.emit({ type: "workClaimed", ...address, claim: { number: draft.run.claims + 1, owner } });
  }
}

export function startChild(
  draft: Draft,
  { address, claim, child }: Command & { type: "startChild" },
): Refusal | undefined {
  if (!claimedWork(draft.run, address, claim)) return overtaken(address);
  draft.emit({ type: "childStarted", ...address, child });
  return undefined;
}

export function settle(draft: Draft, { address, claim, outcome: given, proof }: Settle): Refusal | undefined {
  const work = claimedWork(draft.run, address, claim);
  if (!work) return overtaken(address);
  const overflows = work.plan.task && "output" in given && !hasRoomFor(draft.run, given);
  const outcome: Outcome = overflows ? { kind: "failedRun", reason: RUN_IS_FULL } : given;
  if (proof?.evidence.length) draft.emit({ type: "checksRan", step: address.step, ...proof });
  switch (outcome.kind) {
    case "succeeded":
      succeed(draft, work, outcome, work.claim?.jump);
      break;
    case "failed":
      fail(draft, work, outcome);
      break;
    case "skipped":
      skip(draft, work, outcome.reason);
      break;
    case "expanded":
      draft.emit({ type: "loopExpanded", step: address.step, items: outcome.items });
      continueLoop(draft, address.step);
      break;
    case "paused":
      draft.emit({ type: "questionAsked", ...address, question: outcome.question, ticket: draft.run.tickets + 1 });
      break;
    case "recheckFailed":
      draft.emit({ type: "claimReleased", ...address });
      return refuse("check_failed", outcome.reason);
    case "failedRun":
      draft.emit({ type: "stepFailed", ...address, output: null, reason: outcome.reason });
      endRun(draft, "failed", { reason: outcome.reason, fatal: outcome.fatal });
      break;
    case "interrupted":
      release(draft, work);
      // Without a refusal, the agent would take its report for accepted.
      return work.plan.task ? undefined : (outcome.refusal ?? interrupted(address));
  }
  return undefined;
}

function release(draft: Draft, work: Work): void {
  const { task } = work.plan;
  const onlyExpanding = task?.loop && work.address.item === undefined;
  if (task?.rerun !== false || onlyExpanding) draft.emit({ type: "claimReleased", ...work.address });
  else fail(draft, work, { output: null, reason: "It was interrupted, and says rerun: false.", crashed: true }, false);
}

export function claimedWork(run: Run, address: Address, claim: number): Work | undefined {
  const work = findWork(run, address);
  return work?.claim?.number === claim ? work : undefined;
}

function interrupted({ step }: Address): Refusal {
  const advice = `No attempt was used: report ${quote(step)} again.`;
  return refuse("check_failed", `The checks were interrupted before they ended. ${advice}`);
}

function overtaken({ step }: Address): Refusal {
  return refuse(
    "stale_ticket",
    `The run was changed while ${quote(step)} was being checked or run, so the result was dropped.`,
  );
}
