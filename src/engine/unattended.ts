// A run that no person's agent drives. One process carries it, and starts the stand-in for each step that names no agent.
import type { Amounts } from "./budget.ts";
import type { Check } from "./plan.ts";
import type { Run, RunStatus } from "./run.ts";

export interface Unattended {
  /** The stand-in's profile. */
  agent?: string;
  /** Present when the run has a worktree of its own, which is made as it starts. */
  worktree?: OwnWorktree;
  batch?: Batch;
}

export interface OwnWorktree {
  path: string;
  branch: string;
  /** The commit that the branch begins at. */
  base: string;
  /** The top of the user's own worktree. */
  checkout: string;
  /** The ignored files that are brought from there: globs, and the folder in it that they begin at. */
  copy: { globs: string[]; folder: string };
  setup?: Check;
}

/** The runs of one `--each`. */
export interface Batch {
  id: string;
  /** This run's place in it, from 1. */
  number: number;
  parallel: number;
  budget?: Amounts;
}

/** Its process has gone, and no person's agent has taken it over. */
export function awaitsCarrier({ unattended, carrier, isTakenOver }: Run): boolean {
  return unattended !== undefined && !carrier && !isTakenOver;
}

export function commitsAtEnd({ unattended, repository }: Run): boolean {
  return unattended !== undefined && repository !== undefined;
}

/** One of a carrier's runs. */
export interface Carried {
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
