// Sorts the uncommitted files that are no part of a run's change.
import type { Uncommitted } from "./candidate.ts";
import type { Change } from "./chain.ts";
import { type Holdings, hasStepsWork } from "./holdings.ts";

interface Leftovers {
  /** Untracked files that no step changed. */
  untouched: Change[];
  /** Tracked files that only the set-up changed, or only a check where the server commits. */
  reverted: Change[];
  /** A step's files that no checkpoint can store. */
  tooLarge: Change[];
  /** Whether an approval or a review survives this later change: a check's or a new file, which no commit holds. */
  isExcused(change: Change): boolean;
}

export function leftoversOf(holdings: Holdings, leftOut: Uncommitted[], serverCommits: boolean): Leftovers {
  const isByCheck = (path: string): boolean => holdings.get(path)?.writer === "check";
  const untouched = leftOut.filter(({ before, unstored }) => !before && !unstored);
  const reverted = leftOut.filter(
    ({ path, before }) => before && (isByCheck(path) ? serverCommits : holdings.get(path)?.foreign?.owner === "setUp"),
  );
  const beside = new Set([...untouched, ...reverted].map(({ path }) => path));
  return {
    untouched,
    reverted,
    tooLarge: leftOut.filter(({ path, hazard, unstored }) => unstored && !hazard && hasStepsWork(holdings.get(path))),
    isExcused: ({ path, before }) =>
      isByCheck(path) ? beside.has(path) || !holdings.get(path)?.committed : beside.has(path) && !before,
  };
}
