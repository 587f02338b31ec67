// The rules of the one process that carries an unattended run.
import { hasCommits } from "./plan.ts";
import type { Run, RunStatus } from "./run.ts";
import type { Batch } from "./unattended.ts";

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

/** No agent is started until its worktree is set up, and its tests are known to run. */
export function needsPreparing({ unattended, plan }: Pick<Run, "unattended" | "plan">): boolean {
  return unattended !== undefined && (unattended.worktree !== undefined || plan.suite !== undefined);
}

/** One of a carrier's runs. */
interface Carried {
  id: string;
  status: RunStatus;
  batch?: Batch;
  /** The carrier is at work on it. */
  hasTurn: boolean;
}

/** The runs that a carrier should be at work on. One that waits gives up its turn, and then goes before the queued. */
export function whoseTurn(runs: Carried[]): string[] {
  const rankOf = ({ hasTurn, status }: Carried): number => (hasTurn ? 0 : status === "running" ? 1 : 2);
  const taken = new Map<string, number>();
  return runs
    .filter(({ status }) => status === "running" || status === "queued")
    .sort((one, other) => rankOf(one) - rankOf(other) || (one.batch?.number ?? 0) - (other.batch?.number ?? 0))
    .filter(({ batch }) => {
      if (batch) taken.set(batch.id, (taken.get(batch.id) ?? 0) + 1);
      return !batch || (taken.get(batch.id) ?? 0) <= batch.parallel;
    })
    .map(({ id }) => id);
}
