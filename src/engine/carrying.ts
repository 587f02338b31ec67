// The rules of the one process that carries an unattended run.
import type { Obstacle } from "./agents.ts";
import { hasCommits } from "./plan.ts";
import { activeWork, type Run, type RunStatus, statusOf } from "./run.ts";
import type { Batch } from "./unattended.ts";

/** These mostly come from the account, the machine or the project, so they may stop other runs too. */
const MAY_MEET_ALL: Obstacle["cause"][] = ["sign_in", "no_answer", "cannot_start", "cannot_test"];

/** Its process has gone, and no person's agent has taken it over. */
export function awaitsCarrier({ unattended, carrier, isAttended }: Run): boolean {
  return unattended !== undefined && !carrier && !isAttended;
}

export function commitsAtEnd({ unattended, repository }: Run): boolean {
  return unattended !== undefined && repository !== undefined;
}

export function makesCommits(run: Run): boolean {
  return commitsAtEnd(run) || hasCommits(run.plan);
}

/** Whatever a revision's agent commits, the user's branch keeps its proved tip until the revision has met its gates. */
export function mayMoveBranch({ follows, isWrappingUp, phase }: Run): boolean {
  return follows?.kind !== "revision" || isWrappingUp === true || phase === "completed";
}

/** No agent is started until its worktree is set up, and its tests are known to run. */
export function needsPreparing({ unattended, plan }: Pick<Run, "unattended" | "plan">): boolean {
  return unattended !== undefined && (unattended.worktree !== undefined || plan.suite !== undefined);
}

/** One of a carrier's runs. */
export interface Carried {
  id: string;
  status: RunStatus;
  batch?: Batch;
  /** As `commonFaultsOf` gives them. */
  faults: Obstacle["cause"][];
  /** It waits because its batch's budget is spent. */
  hasSpentAll: boolean;
  /** The carrier is at work on it. */
  hasTurn: boolean;
}

export function carriedOf(run: Run, hasTurn: boolean): Carried {
  const { id, unattended } = run;
  const hasSpentAll = activeWork(run).some(({ obstacle }) => obstacle?.shortfall?.scope === "batch");
  return { id, status: statusOf(run), batch: unattended?.batch, faults: commonFaultsOf(run), hasSpentAll, hasTurn };
}

/** The causes that hold it up, and that other runs may meet too. */
export function commonFaultsOf(run: Run): Obstacle["cause"][] {
  return MAY_MEET_ALL.filter((cause) => activeWork(run).some(({ obstacle }) => obstacle?.cause === cause));
}

/** Which waits a carrier's command sits through. With `decisions`, it leaves at a fault that its own environment may cause. */
export type StaysFor = "anything" | "decisions" | "nothing";

/** Whether the command may leave a run that it still carries. */
export function mayLeave({ status, faults }: Carried, isHeldBack: boolean, staysFor: StaysFor): boolean {
  if (staysFor === "anything") return false;
  return isHeldBack || (status === "waiting" && (staysFor === "nothing" || faults.length > 0));
}

/**
 * The queued runs that must not start: their batch's budget is spent, or two runs in a row have met the same fault. One
 * fault is not enough, since it may be that task's alone.
 */
export function heldBack(runs: Carried[]): string[] {
  const faulty = runs.filter(({ faults }) => faults.length > 0);
  const isRepeated = ({ batch, faults }: Carried): boolean =>
    faulty.some(
      (next) =>
        batch &&
        next.batch?.id === batch.id &&
        next.batch.number === batch.number + 1 &&
        next.faults.some((fault) => faults.includes(fault)),
    );
  const holding = [...faulty.filter(isRepeated), ...runs.filter(({ hasSpentAll }) => hasSpentAll)];
  const batches = new Set(holding.flatMap(({ batch }) => batch?.id ?? []));
  return runs
    .filter(({ status, batch, hasTurn }) => status === "queued" && !hasTurn && batch && batches.has(batch.id))
    .map(({ id }) => id);
}

/** The runs to work on. A run that waits gives up its turn, and gets one back before any queued run. */
export function whoseTurn(runs: Carried[]): string[] {
  const rankOf = ({ hasTurn, status }: Carried): number => (hasTurn ? 0 : status === "running" ? 1 : 2);
  const taken = new Map<string, number>();
  const held = new Set(heldBack(runs));
  return runs
    .filter(({ id, status }) => status === "running" || (status === "queued" && !held.has(id)))
    .sort((one, other) => rankOf(one) - rankOf(other) || (one.batch?.number ?? 0) - (other.batch?.number ?? 0))
    .filter(({ batch }) => {
      if (batch) taken.set(batch.id, (taken.get(batch.id) ?? 0) + 1);
      return !batch || (taken.get(batch.id) ?? 0) <= batch.parallel;
    })
    .map(({ id }) => id);
}
