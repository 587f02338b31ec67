import type { Settle } from "../../engine/commands.ts";
import type { Claim, Run, Work } from "../../engine/run.ts";
import type { RunCommand } from "../../process/command.ts";
import type { RunStore } from "../../store/run-store.ts";
import type { Log } from "../../support/log.ts";
import type { Settings } from "../../support/settings.ts";
import type { Library } from "../../workflow/library.ts";
import type { Runs } from "../runs.ts";
import type { LiveOutput } from "./live.ts";

/** What the runtime is given from the rooms before it. */
export interface Surroundings {
  settings: Settings;
  log: Log;
  store: RunStore;
  library: Library;
}

/** A check or a task that this process has claimed, with all that doing it takes. */
export interface Assignment extends Surroundings {
  /** As it was when the claim was made. */
  run: Run;
  work: Work;
  claim: Claim;
  /** Aborted once the claim no longer stands. */
  signal: AbortSignal;
  /** For starting and driving a child workflow. */
  runs: Runs;
  runCommand: RunCommand;
  live: LiveOutput;
  progress(message: string): void;
}

export type Performed = Pick<Settle, "outcome" | "findings" | "trail">;
