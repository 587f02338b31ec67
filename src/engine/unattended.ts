// A run that no person's agent drives. One process carries it, and starts the stand-in for each step that names no agent.
import type { Amounts } from "./amounts.ts";
import type { Check } from "./plan.ts";

export interface Unattended {
  /** The stand-in's profile. */
  agent?: string;
  /** Present when the run has a clone of its own, which is made as it starts. */
  worktree?: OwnWorktree;
  batch?: Batch;
}

export interface OwnWorktree {
  path: string;
  branch: string;
  /** The commit that the branch begins at. */
  base: string;
  /** The branch that was checked out then, which the run lands on. */
  from?: string;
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
