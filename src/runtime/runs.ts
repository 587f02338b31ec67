import type { Command } from "../engine/commands.ts";
import type { Errand } from "../engine/ownership.ts";
import type { Origin, Run } from "../engine/run.ts";
import type { Receipt } from "./receipt.ts";
import type { Patience } from "./waiters.ts";

/** A command that depends on the run is worked out afresh each time another process gets in first. */
export type Intent = Command | ((run: Run) => Promise<Command | undefined>);

/** A run that is ready to be stored. Without a `first` command it stays queued. */
export interface Launch {
  origin: Origin;
  first?: Command;
}

/** How the rest of the runtime changes runs. Each call also does whatever is then due. */
export interface Runs {
  create(launch: Launch): Promise<Run>;
  submit(id: string, intent: Intent): Promise<Receipt>;
  /** Only does what is due. Gives undefined if there is no such run. */
  reconcile(id: string, errand: Errand): Promise<Run | undefined>;
  /** Reconciles the run whenever it changes, until `isDone`, or until patience runs out. */
  attend(id: string, errand: Errand, isDone: (run: Run) => boolean, patience: Patience): Promise<Run | undefined>;
}
