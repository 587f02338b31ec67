// What the engine is told about a run's files.
import { listNames } from "../base/text.ts";
import { lastNumberOf } from "./code.ts";
import type { Command } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { activeSteps, idsOf, isBeingChecked, isSealed } from "./run.ts";

export function recordCheckpoint(draft: Draft, command: Command & { type: "recordCheckpoint" }): void {
  const { type: _, attempts, reviews, ...details } = command;
  draft.emit({ type: "checkpointTaken", number: lastNumberOf(draft.run.code) + 1, ...details });
  for (const attempt of attempts) draft.emit({ type: "filesChanged", ...attempt });
  for (const review of reviews) draft.emit({ type: "reviewPrepared", ...review });
}

export function beginRestore(draft: Draft, { by, target }: Command & { type: "beginRestore" }): void {
  dropChecks(draft);
  draft.emit({ type: "restoreBegan", by, target, undo: lastNumberOf(draft.run.code) + 1 });
}

/**
 * A step that was sealed after the target is sealed again, or its gates would blame the agent for the restore. Other
 * steps keep their seals, since new ones would excuse the agent's edits.
 */
export function endRestore(draft: Draft, { by, count, target }: Command & { type: "endRestore" }): void {
  dropChecks(draft);
  const accepts = idsOf(activeSteps(draft.run).filter((step) => isSealed(step) && target < (step.seals?.number ?? 0)));
  draft.emit({ type: "filesRestored", by, count, target, accepts });
  if (accepts.length > 0) draft.remarks.push(`The gates of ${listNames(accepts)} now accept the files as they are.`);
}

/** Checks that are under way began on other files, so their steps must be reported again. */
function dropChecks(draft: Draft): void {
  for (const { address } of activeSteps(draft.run).filter(isBeingChecked))
    draft.emit({ type: "claimReleased", ...address });
}

/** A decision that cites a tree is about that tree alone. An id may be cut short, as Git allows. */
export function refuseOtherTree(cited: string | undefined, tree: string | undefined): Refusal | undefined {
  if (cited === undefined || tree?.startsWith(cited)) return undefined;
  const now = tree ? `The files have changed since you read them.` : "This run has no checkpoint of its files.";
  return refuse("files_changed", `${now} Look at it again before you decide.`);
}
