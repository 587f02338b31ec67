import { hasEndedWell } from "../engine/ended.ts";
import { type Run, statusOf } from "../engine/run.ts";
import { EXIT } from "./main.ts";

/** For a command that has carried these runs. `waits` is false under --no-wait. */
export function setExitCode(runs: Run[], waits: boolean): void {
  if (!waits && runs.some((run) => statusOf(run) === "waiting")) process.exitCode = EXIT.waiting;
  else if (!runs.every(hasEndedWell)) process.exitCode = EXIT.refused;
}
