// What the engine is told about a run's files.
import { listNames, quote } from "../base/text.ts";
import type { Command } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { stepsOfLoop } from "./loops.ts";
import { globsOf, type PlanStep } from "./plan.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { activeSteps, idsOf, isSealed, isServerWork, type Run, type Step, stepsOfStages } from "./run.ts";

export function recordCheckpoint(draft: Draft, command: Command & { type: "recordCheckpoint" }): void {
  const { checkpoint, unstored, uncommitted, betweenSteps, final, attempts, reviews } = command;
  const number = (draft.run.code?.taken ?? 0) + 1;
  draft.emit({ type: "checkpointTaken", number, checkpoint, unstored, uncommitted, betweenSteps, final });
  for (const attempt of attempts) draft.emit({ type: "filesChanged", ...attempt });
  for (const review of reviews) draft.emit({ type: "reviewPrepared", ...review });
}

/**
 * A step that was sealed after the checkpoint would take what the person has put back for the agent's edit. Any other
 * keeps its seals, since new ones would excuse what the agent did edit.
 */
export function endRestore(draft: Draft, { by, count, number }: Command & { type: "endRestore" }): void {
  const active = activeSteps(draft.run);
  const sealed = idsOf(active.filter((step) => isSealed(step) && number < (step.seals?.number ?? Infinity)));
  // Checks that are under way began on other files, or with other seals. The agent reports again.
  const overtaken = count > 0 || sealed.length > 0 ? active.filter((step) => step.claim && !isServerWork(step)) : [];
  for (const { address } of overtaken) draft.emit({ type: "claimReleased", ...address });
  draft.emit({ type: "filesRestored", by, count, reseals: sealed.length > 0 ? sealed : undefined });
  if (sealed.length > 0) draft.remarks.push(`The gates of ${listNames(sealed)} now accept the files as they are.`);
}

/** A decision that cites a tree is about that tree alone. An id may be cut short, as Git allows. */
export function refuseOtherTree(cited: string | undefined, tree: string | undefined): Refusal | undefined {
  if (cited === undefined || tree?.startsWith(cited)) return undefined;
  const now = tree ? `The files have changed since you read them.` : "This run has no checkpoint of its files.";
  return refuse("files_changed", `${now} Look at it again before you decide.`);
}

/** A group has one diff, which ends with the last of its steps to end. */
export function changesOf(run: Run, step: Step): Step["changes"] {
  if (step.inserted) return changesOfLoop(run, step);
  const lists = stepsOfStages(run, step.plan.stage).flatMap(({ changes }) => changes ?? []);
  return step.changes && lists.reduce((latest, other) => (other.number > latest.number ? other : latest));
}

/** It lists each file that any of its steps changed, as the last of those left it. */
function changesOfLoop(run: Run, loop: Step): Step["changes"] {
  const lists = stepsOfLoop(run, loop).flatMap(({ changes }) => changes ?? []);
  const files = new Map(lists.flatMap(({ files }) => files.map((file) => [file.path, file])));
  const [first, last] = [lists[0], lists.at(-1)];
  return first && last && { ...last, from: loop.start?.tree ?? first.from, files: [...files.values()] };
}

export function countOf({ files, more = 0 }: { files: unknown[]; more?: number }): number {
  return files.length + more;
}

/** Begins the advice that ends a failure of `protect` or `read_only`. */
export const UNLESS_USERS_CHANGE =
  "If the user made a change, and not you, leave it and tell them: their own rewind of this step accepts it.";

/** A failure as it stands after a person's rewind. To follow its advice then would undo what they have accepted. */
export function afterResealing(reason: string): string {
  const advice = reason.indexOf(UNLESS_USERS_CHANGE);
  return advice < 0 ? reason : `${reason.slice(0, advice)}A person has since accepted the files as they now are.`;
}

/** For a run that commits. Its checks see these files, so code that needs one passes them and is committed without it. */
export function leftOutOfCommits(uncommitted: string[]): string {
  return `These were uncommitted when the run began: ${listNames(uncommitted)}. Its commits leave out those that no step changes. A commit has no proof while it leaves out a change to a tracked file. If the work needs an untracked one, its owner must commit it.`;
}

export function coversNothing(step: PlanStep, gate: "protect" | "recheck", cwd: string): string {
  return `The ${gate} of ${quote(step.id)} covers no file in ${cwd}: nothing matches ${listNames(globsOf(step[gate]), "or")}.`;
}
