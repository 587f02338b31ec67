import { quote } from "../base/text.ts";
import { type Refusal, refuse } from "../engine/refusal.ts";
import type { Run } from "../engine/run.ts";
import { GitError } from "../git/git.ts";
import { StorageError } from "../store/storage-error.ts";
import { isDiskFull, messageOf } from "../support/errors.ts";
import { UnknownWorkflow } from "../workflow/library.ts";
import { LimitExceeded } from "../workflow/limits.ts";
import { UnreadableFile } from "../workflow/load.ts";
import { InvalidDocument, UnboundName } from "../workflow/problems.ts";

/**
 * How a command ended. A refusal comes with the run as it really is, if there is one. Remarks say what became of the
 * command, and warnings what the user should know besides.
 */
export type Receipt =
  | { run: Run; refusal?: undefined; remarks?: string[]; warnings?: string[] }
  | { run?: Run; refusal: Refusal; remarks?: undefined; warnings?: undefined };

export function receiptOf(id: string, run: Run | undefined): Receipt {
  return run ? { run } : unknownRun(id);
}

export function unknownRun(id: string): Receipt {
  return {
    refusal: refuse(
      "unknown_run",
      `There is no run ${quote(id)}. It may have been deleted; list the runs to find yours.`,
    ),
  };
}

/** Words a failure to load or store for the caller. Anything else is a bug, and is thrown on. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof StorageError) return notAcknowledged(`${error.message} `);
  if (error instanceof GitError) return notAcknowledged(`The run's files could not be read. ${error.message}\n`);
  if (isDiskFull(error)) return notAcknowledged(`There is no room for a working file (${messageOf(error)}). `);
  if (error instanceof LimitExceeded) return refuse("limit_exceeded", error.message);
  if (error instanceof InvalidDocument)
    return refuse("invalid_workflow", `The workflow is not valid. Mend these and try again:\n${error.message}`);
  if (error instanceof UnknownWorkflow || error instanceof UnboundName || error instanceof UnreadableFile)
    return refuse("invalid_workflow", error.message);
  throw error;
}

function notAcknowledged(cause: string): Refusal {
  return refuse("storage_error", `${cause}Nothing was acknowledged. Tell the user, and try again once it is mended.`);
}
