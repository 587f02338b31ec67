import type { Owner } from "../engine/run.ts";

/** How the processes that share a store tell which of them are alive. */
export interface Roster {
  /** Resolves once others can tell that this process is alive, which must be so before it claims anything. */
  enlist(owner: Owner): Promise<void>;
  /** On PostgreSQL, as of the `load` or `list` that named the owner. */
  isAlive(owner: Owner): boolean;
  /** For a command that asks only once. It resolves when `isAlive` can give a final answer for these owners. */
  settleDoubts(owners: Owner[]): Promise<void>;
}
