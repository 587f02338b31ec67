import { BLOCK_TYPES } from "../blocks/registry.ts";
import type { RunStore } from "../store/run-store.ts";
import type { Log } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { Library } from "../workflow/library.ts";
import { Ledger } from "./ledger.ts";
import { Patrol } from "./patrol.ts";
import { Changes } from "./waiters.ts";
import { blockEnvironment } from "./work/command-env.ts";
import { Worker } from "./worker.ts";

/** The parts of a runtime, which all need one another. Doors see only `Runtime`. */
export class Services {
  readonly settings: Settings;
  readonly log: Log;
  readonly store: RunStore;
  readonly blockEnv: NodeJS.ProcessEnv;
  readonly library: Library;
  readonly changes: Changes;
  readonly worker: Worker;
  readonly ledger: Ledger;
  readonly patrol: Patrol;

  constructor(settings: Settings, log: Log, store: RunStore, mayWork: boolean) {
    this.settings = settings;
    this.log = log;
    this.store = store;
    this.blockEnv = blockEnvironment(settings);
    this.library = new Library(settings, BLOCK_TYPES);
    this.changes = new Changes(store);
    this.worker = new Worker(this, mayWork);
    this.ledger = new Ledger(store, settings.secrets, this.worker);
    this.patrol = new Patrol(this);
  }
}
