// What follows from the way in which a run has ended.
import { leavesChanges } from "./declining.ts";
import { isUnexpectedFailure } from "./flow.ts";
import { guardsFiles } from "./plan.ts";
import { type Run, type Step, stepsOfStages } from "./run.ts";
import { findTarget } from "./targets.ts";

/** Whether a script may go on. It must notice a failed block, and must not commit what a declined run left. */
export function hasEndedWell(run: Run): boolean {
  const { phase, plan, steps, ending } = run;
  if (ending?.declined) return !leavesChanges(run);
  const hasFailure = steps.some((step) => isUnexpectedFailure(run, step)) || ending?.outputs?._error !== undefined;
  return phase === "completed" && !(plan.kind === "blocks" && hasFailure);
}

/** A run that is cancelled or declined with no commit loses its branch. A revision's stays, for the runs before it. */
export function keptBranchOf({ phase, follows, unattended, code }: Run): string | undefined {
  const { branch, base } = unattended?.worktree ?? {};
  if (phase !== "cancelled" || follows?.kind === "revision") return branch;
  const tip = code?.links.findLast(({ to }) => to.branch === branch)?.to.head ?? base;
  return tip === base ? undefined : branch;
}

/** The rewind that tries a failed or cancelled run again, and whether it should put the files back. */
export function rewindToRetry(run: Run): { to: string; files: boolean } | undefined {
  const unfinished = stepsOfStages(run, run.stage).filter(({ status }) => status !== "completed");
  if (!unfinished[0]) return undefined;
  const { plan, start } = unfinished[0];
  if (!start || !unfinished.some(needsFilesBack)) return { to: plan.id, files: false };
  // Putting the files back also undoes the group's completed steps, so the whole group is done again.
  const group = plan.group === undefined ? undefined : findTarget(run, plan.group, run.stage);
  return { to: group?.stage === plan.stage ? group.name : plan.id, files: true };
}

function needsFilesBack({ plan, lastChecks = [] }: Step): boolean {
  const wasFixedBeforeItsTest = lastChecks.some(({ expect, exitCode }) => expect && exitCode === 0);
  return guardsFiles(plan) || wasFixedBeforeItsTest;
}
