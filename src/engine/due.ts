// What should happen to a run next, with nobody asking for it. ownership.ts says which process is to do it.

import { awaitsCarrier } from "./carrying.ts";
import {
  activeSteps,
  activeWork,
  awaitsOutputs,
  type Instant,
  isServerWork,
  type Orphan,
  type Run,
  type Step,
  statusOf,
  type Work,
} from "./run.ts";
import { later } from "./time.ts";

/** Whoever carries one out brings the result back as a command, after which it is no longer due. */
export type Due =
  | { kind: "takeCheckpoint" }
  | { kind: "sealFiles"; step: string }
  | { kind: "claimTasks"; tasks: Work[] }
  | { kind: "computeOutputs" }
  | { kind: "timeOut" }
  | { kind: "cancelOrphans"; orphans: Orphan[] };

/** In the order in which it must be done. */
export function due(run: Run, now: Instant): Due[] {
  if (run.isFromLaterRelease) return [];
  const list: Due[] = owesCheckpoint(run) ? [{ kind: "takeCheckpoint" }] : [];
  if (run.phase === "running") list.push(...dueWhileRunning(run, now));
  if (run.orphans.length > 0) list.push({ kind: "cancelOrphans", orphans: run.orphans });
  return list;
}

/** When time alone will next make something due. */
export function nextDueAt(run: Run, now: Instant): Instant | undefined {
  const times = [deadlineOf(run), ...activeWork(run).map(({ retry }) => retry?.at)];
  return times.filter((time) => time !== undefined && time > now).sort()[0];
}

/** The run cannot go on, or is not tidied up, until a server does something, now or later. */
export function needsServer(run: Run): boolean {
  const hasTask = activeWork(run).some((work) => isServerWork(work) && work.status === "running");
  const isLeft = run.phase === "queued" || (awaitsCarrier(run) && statusOf(run) === "running");
  return hasTask || isLeft || awaitsOutputs(run) || run.orphans.length > 0 || owesCheckpoint(run);
}

/** Only the server has anything to do, so an agent has no use for a reply yet. */
export function isServersTurn(run: Run): boolean {
  return needsServer(run) && activeWork(run).every((work) => work.status !== "running" || isServerWork(work));
}

/** A rewind can reopen a completed run, but that is rare, and keeping every scratch folder would fill the disk. */
export function needsScratch({ phase, debug }: Run): boolean {
  return phase !== "completed" || debug === true;
}

export function isClaimable(work: Work, now: Instant): boolean {
  const { status, claim, retry } = work;
  return isServerWork(work) && status === "running" && !claim && (retry?.at ?? now) <= now;
}

export function isOverdue(run: Run, now: Instant): boolean {
  const deadline = deadlineOf(run);
  return deadline !== undefined && deadline <= now;
}

function dueWhileRunning(run: Run, now: Instant): Due[] {
  if (awaitsOutputs(run)) return [{ kind: "computeOutputs" }];
  if (isOverdue(run, now)) return [{ kind: "timeOut" }];
  // One claim sets the worktree up for all the steps, and until then there are no files to seal.
  const [unsealed, ready] = run.isUnprepared
    ? [[], activeSteps(run).slice(0, 1)]
    : [activeSteps(run).filter(needsSeals), activeWork(run)];
  const list = unsealed.map(({ plan }): Due => ({ kind: "sealFiles", step: plan.id }));
  const tasks = ready.filter((work) => isClaimable(work, now));
  if (tasks.length > 0) list.push({ kind: "claimTasks", tasks });
  return list;
}

function owesCheckpoint({ code, isUnprepared }: Run): boolean {
  return code?.isBehind === true && !isUnprepared;
}

function needsSeals({ plan, seals }: Step): boolean {
  return Boolean(plan.protect || plan.readOnly || plan.recheck) && !seals;
}

/** A job's time does not run while it is queued or waits for a person. */
function deadlineOf(run: Run): Instant | undefined {
  const { job, resumedAt } = run;
  return job && resumedAt && statusOf(run) === "running" ? later(resumedAt, job.timeoutSeconds) : undefined;
}
