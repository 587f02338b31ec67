import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { CHANNELS, type Channel } from "../engine/notifications.ts";
import { isSameMachine, isSameOwner, type Self } from "../engine/ownership.ts";
import type { Owner, Run } from "../engine/run.ts";
import { newOwner } from "../process/identity.ts";
import type { RunStore } from "../store/run-store.ts";
import type { Settings } from "../support/settings.ts";

/** The facts about this process from which the engine works out its share of the work. */
export class ThisProcess implements Self {
  readonly owner: Owner = newOwner();
  readonly cwd: string;
  readonly inTeam: boolean;
  readonly turns = new Set<string>();
  readonly channels: Channel[];
  keepsJobs: boolean;
  readonly #store: RunStore;
  readonly #works: boolean;
  readonly #closing = new AbortController();

  constructor(store: RunStore, { cwd, notify }: Settings, works: boolean) {
    this.#store = store;
    this.cwd = cwd;
    this.channels = CHANNELS.filter((channel) => notify[channel]);
    this.#works = works;
    setMaxListeners(0, this.#closing.signal);
    this.inTeam = store.team !== undefined;
    this.keepsJobs = !this.inTeam;
  }

  get mayWork(): boolean {
    return this.#works && !this.closing.aborted;
  }

  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  close(): void {
    this.#closing.abort();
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
