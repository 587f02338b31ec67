import type { Outcome, Proof } from "../../engine/commands.ts";
import type { Claim, Run, Work } from "../../engine/run.ts";
import type { RunCommand } from "../../process/command.ts";
import type { LiveOutput } from "./live.ts";

/** A check or a task that this process has claimed. */
export interface Assignment {
  /** As it was when the claim was made. */
  run: Run;
  work: Work;
  claim: Claim;
  /** Aborted once the claim no longer stands. */
  signal: AbortSignal;
  runCommand: RunCommand;
  live: LiveOutput;
  progress(message: string): void;
}

export interface Performed {
  outcome: Outcome;
  proof?: Proof;
}
