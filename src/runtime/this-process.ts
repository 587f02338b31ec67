import { existsSync } from "node:fs";
import { isSameMachine, isSameOwner, type Self } from "../engine/ownership.ts";
import type { Owner, Run } from "../engine/run.ts";
import { newOwner } from "../process/identity.ts";
import type { RunStore } from "../store/run-store.ts";

/** The facts about this process from which the engine works out its share of the work. */
export class ThisProcess implements Self {
  readonly owner: Owner = newOwner();
  readonly cwd: string;
  readonly inTeam: boolean;
  mayWork: boolean;
  keepsJobs: boolean;
  readonly #store: RunStore;

  constructor(store: RunStore, cwd: string, mayWork: boolean) {
    this.#store = store;
    this.cwd = cwd;
    this.mayWork = mayWork;
    this.inTeam = store.team !== undefined;
    this.keepsJobs = !this.inTeam;
  }

  isAlive(owner: Owner): boolean {
    return isSameOwner(owner, this.owner) || this.#store.roster.isAlive(owner);
  }

  /** A job from another machine works in this process's folder, unless its own is here too. */
  placed(run: Run): Run {
    const staysPut = run.plan.kind === "steps" || isSameMachine(run.server, this) || existsSync(run.cwd);
    return staysPut ? run : { ...run, cwd: this.cwd };
  }
}
