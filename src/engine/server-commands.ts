// What the server tells the engine about checks and tasks.

import type { Json } from "../base/json.ts";
import { headlineOf, quote } from "../base/text.ts";
import { approvalToActOn } from "./approvals.ts";
import type { Breaches, Command, Outcome, Settle } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { isClaimable, isOverdue } from "./due.ts";
import { advance, moveOn } from "./flow.ts";
import { continueLoop, fail, faultInOutput, hasRoomFor, RUN_IS_FULL, skip, succeed } from "./outcomes.ts";
import { agentNamedBy } from "./plan.ts";
import { type Refusal, refuse } from "./refusal.ts";
import {
  type Address,
  type Claim,
  findStep,
  findWork,
  isActive,
  isServerWork,
  type Run,
  type Step,
  stepsOfStages,
  type Work,
} from "./run.ts";
import { correct, hearReport, hold } from "./started-agents.ts";
import { endRun, restart, startSteps } from "./starting.ts";

const MOST_TAKEOVERS = 9;

export function start(draft: Draft): void {
  if (draft.run.phase !== "queued") return;
  draft.emit({ type: "runStarted" });
  startSteps(draft, stepsOfStages(draft.run, 0));
  advance(draft);
}

export function claimTasks(draft: Draft, { tasks, owner }: Command & { type: "claimTasks" }): void {
  for (const address of tasks) {
    const work = findWork(draft.run, address);
    if (!work || !isClaimable(work, draft.now)) continue;
    const startsAgent = (work.agent ?? agentNamedBy(work.plan)) !== undefined && !work.duty;
    const claim = { number: draft.run.claims + 1, owner, ...(startsAgent && { agentSince: draft.now }) };
    draft.emit({ type: "workClaimed", ...address, claim });
  }
}

export function timeOut(draft: Draft): void {
  if (!isOverdue(draft.run, draft.now)) return;
  endRun(draft, "failed", { reason: `The job timed out after ${draft.run.job?.timeoutSeconds} seconds.` });
}

/** Frees work that its owner has abandoned. */
export function takeOver(draft: Draft, { address, claim }: Command & { type: "takeOver" }): void {
  const work = claimedWork(draft.run, address, claim);
  if (work) releaseLost(draft, work);
}

/** A task that brings down whatever runs it must not do so for ever. */
function releaseLost(draft: Draft, work: Work, breaches?: Breaches): void {
  if (isServerWork(work) && (work.takeovers ?? 0) >= MOST_TAKEOVERS) {
    const reason = `The process that ran it was lost ${MOST_TAKEOVERS + 1} times, so it is not run again.`;
    fail(draft, work, { output: null, reason, crashed: true, breaches }, false);
  } else release(draft, work, { takenOver: true, breaches });
}

export function startChild(
  draft: Draft,
  { address, claim, child }: Command & { type: "startChild" },
): Refusal | undefined {
  if (!claimedWork(draft.run, address, claim)) return overtaken(address);
  draft.emit({ type: "childStarted", ...address, child });
  return undefined;
}

export function settle(draft: Draft, command: Settle): Refusal | undefined {
  const { address, claim, outcome: given, findings, trail, breaches } = command;
  const work = claimedWork(draft.run, address, claim);
  if (!work) return dropResult(draft, command);
  const overflows = work.plan.task && "output" in given && !hasRoomFor(draft.run, given);
  const outcome: Outcome = overflows ? { kind: "failedRun", reason: RUN_IS_FULL } : given;
  // Checks that were interrupted prove nothing, but what they wrote is still not the agent's work.
  const {
    evidence = [],
    watched,
    added,
  } = outcome.kind === "interrupted" ? { added: findings?.added } : (findings ?? {});
  const changedFiles = trail?.links.some(({ author }) => author.kind === "check") || undefined;
  if (evidence.length > 0 || added || changedFiles)
    draft.emit({ type: "checksRan", step: address.step, evidence, watched, added, changedFiles });
  const { client, jump } = work.claim;
  switch (outcome.kind) {
    case "succeeded": {
      // An agent's output was checked for this when it was reported.
      const reason = work.plan.task && faultInOutput(draft.run, work.plan, outcome.output);
      if (reason) fail(draft, work, { ...outcome, reason, breaches });
      else succeed(draft, work, { ...outcome, client, breaches }, jump);
      break;
    }
    case "reported":
      hearReport(draft, work as Step, work.claim.owner, outcome, breaches);
      break;
    case "blocked":
      hold(draft, work, outcome.obstacle);
      break;
    case "prepared":
      draft.emit({ type: "folderPrepared" });
      break;
    case "committed":
      draft.emit({ type: "stepCommitted", step: address.step, commit: outcome.commit });
      moveOn(draft, address.step);
      break;
    case "commitHeld": {
      const { kind: type, ...hold } = outcome;
      draft.emit({ type, step: address.step, ...hold });
      break;
    }
    case "failed":
      if (draft.run.isWrappingUp && !canMendCommit(work))
        draft.emit({ type: "commitHeld", step: address.step, reason: outcome.reason });
      else fail(draft, work, { client, ...outcome, breaches });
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
    case "unmet":
      return missGate(draft, work, { ...outcome, client, breaches });
    case "failedRun":
      draft.emit({ type: "stepFailed", ...address, output: null, reason: outcome.reason });
      endRun(draft, "failed", { reason: outcome.reason, fatal: outcome.fatal });
      break;
    case "lost":
      releaseLost(draft, work, breaches);
      return isServerWork(work) ? undefined : interrupted(address);
    case "interrupted":
      // The checks could not run. To start the agent again would cost money and change nothing.
      if (work.agent && outcome.refusal) hold(draft, work, { cause: "cannot_start", reason: outcome.refusal.message });
      else release(draft, work, { output: outcome.output, breaches });
      // Without a refusal, the agent would take its report for accepted.
      return isServerWork(work) ? undefined : (outcome.refusal ?? interrupted(address));
  }
  return undefined;
}

/** If not, a refused last commit waits for a person. The run must not fail so late, nor a block act twice. */
function canMendCommit({ plan, attempt }: Work): boolean {
  return !plan.task && !plan.readOnly && attempt < plan.maxAttempts;
}

/** A failed recheck costs an agent no attempt, since it is an earlier step's. A block cannot mend it, and fails. */
function missGate(
  draft: Draft,
  work: Work,
  unmet: Outcome & { kind: "unmet"; breaches?: Breaches },
): Refusal | undefined {
  const step = findStep(draft.run, work.plan.id);
  const approval = unmet.gate === "approvedFiles" && step && approvalToActOn(draft.run, step);
  if (approval) {
    const { id, stage } = approval.plan;
    draft.emit({ type: "jumpTaken", from: [work.plan.id], to: [id] });
    restart(draft, { name: id, stage, steps: [approval] }, { cause: "jump", feedback: unmet.reason });
    return undefined;
  }
  if (unmet.gate !== "recheck" || work.plan.task || work.duty) {
    if (!work.plan.task) draft.remarks.push(`${quote(work.plan.id)} was not accepted. ${headlineOf(unmet.reason)}`);
    fail(draft, work, unmet);
    return undefined;
  }
  if (step?.agent) {
    correct(draft, step, unmet);
    return undefined;
  }
  draft.emit({ type: "claimReleased", ...work.address });
  return refuse("check_failed", unmet.reason, [{ kind: "reportAgain", step: work.plan.id, how: "afterMending" }]);
}

/**
 * Drops a result whose claim has gone, but keeps its output, which may show a person why the work was stopped. Work
 * that was taken over keeps none, since it will have a new result.
 */
function dropResult(draft: Draft, { address, ticket, outcome, findings }: Settle): Refusal {
  const work = findWork(draft.run, address);
  const goesOn = work?.ticket === ticket && (isActive(work) || Boolean(work.takeovers));
  if (!goesOn && "output" in outcome && outcome.output !== undefined && hasRoomFor(draft.run, outcome))
    draft.emit({ type: "workCutShort", ...address, ticket, output: outcome.output, evidence: findings?.evidence });
  return overtaken(address);
}

function release(draft: Draft, work: Work, loss: { takenOver?: true; output?: Json; breaches?: Breaches }): void {
  const { takenOver, output = null, breaches } = loss;
  const { task } = work.plan;
  const onlyExpanding = task?.loop && work.address.item === undefined;
  if (task?.rerun !== false || onlyExpanding || work.duty)
    draft.emit({ type: "claimReleased", ...work.address, takenOver });
  else
    fail(draft, work, { output, reason: "It was interrupted, and says rerun: false.", crashed: true, breaches }, false);
}

export function claimedWork(run: Run, address: Address, claim: number): (Work & { claim: Claim }) | undefined {
  const work = findWork(run, address);
  return work?.claim?.number === claim ? (work as Work & { claim: Claim }) : undefined;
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
