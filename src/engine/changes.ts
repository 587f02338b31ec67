// What a step, a group or a loop has changed.
import { type ChangeList, checkpointOf, type FileChange } from "./code.ts";
import { stepsOfLoop } from "./loops.ts";
import { type Run, type Step, stepsOfStages } from "./run.ts";

/** The steps of a group share one diff, which ends when the last of them does. */
export function changesOf(run: Run, step: Step): Step["changes"] {
  if (step.inserted) return changesOfLoop(run, step);
  const lists = stepsOfStages(run, step.plan.stage).flatMap(({ changes }) => changes ?? []);
  return step.changes && lists.reduce((latest, other) => (other.number > latest.number ? other : latest));
}

/** Each file that the loop's steps changed, as the last of them left it. */
function changesOfLoop(run: Run, loop: Step): Step["changes"] {
  const lists = stepsOfLoop(run, loop).flatMap(({ changes }) => changes ?? []);
  const [first, last] = [lists[0], lists.at(-1)];
  return (
    first &&
    last && { ...last, from: checkpointOf(run.code, loop.start ?? null)?.tree ?? first.from, files: filesIn(lists) }
  );
}

/** Each path once, as the last list has it. */
export function filesIn(lists: Pick<ChangeList, "files">[]): FileChange[] {
  return [...new Map(lists.flatMap(({ files }) => files.map((file) => [file.path, file]))).values()];
}

export function countOf({ files, more = 0 }: { files: unknown[]; more?: number }): number {
  return files.length + more;
}
