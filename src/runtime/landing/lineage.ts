// The runs of one change: the first, and its follow-ups.
import { existsSync } from "node:fs";
import { hasEnded, type Run } from "../../engine/run.ts";
import { folderOf, type RunSummary, summarize } from "../../engine/summary.ts";
import { Git } from "../../git/git.ts";
import { worktreesOf } from "../../git/worktrees.ts";
import { branchOf } from "../../proof/chain.ts";
import { allRuns, type RunStore } from "../../store/run-store.ts";
import type { Settings } from "../../support/settings.ts";
import { placeOf } from "../proof/labs.ts";

export interface Lineage {
  /** Oldest first. */
  runs: Run[];
  /** Its branch is the one that is pushed, and it keeps the change's landing. An outcome older than `latest` is left out. */
  first: Run;
  /** The one that completed last. Its branch has the change as it now is. */
  latest: Run;
  underWay?: Run;
}

export async function lineageOf(store: RunStore, run: Run): Promise<Lineage> {
  const firstId = run.follows?.first ?? run.id;
  const near = run.unattended?.worktree
    ? await allRuns(store, { kind: "steps", folder: folderOf(summarize(run)) })
    : [];
  const others = near.filter(({ run_id, follows }) => run_id !== run.id && (follows ?? run_id) === firstId);
  return lineageFrom(run, await loadAll(store, others));
}

/** The completed changes among these runs that have a branch of their own, in the order in which they were begun. */
export async function changesAmong(store: RunStore, summaries: RunSummary[]): Promise<Lineage[]> {
  const byChange = new Map<string, Run[]>();
  const completed = summaries.filter(({ status, branch }) => status === "completed" && branch);
  for (const run of (await loadAll(store, completed)).sort(oldestFirst)) {
    const change = run.follows?.first ?? run.id;
    byChange.set(change, [...(byChange.get(change) ?? []), run]);
  }
  return Array.from(byChange.values(), ([first, ...others]) => lineageFrom(first as Run, others));
}

/** Without those that have gone since they were listed. */
export async function loadAll(store: RunStore, summaries: RunSummary[]): Promise<Run[]> {
  return (await Promise.all(summaries.map(({ run_id }) => store.load(run_id)))).flatMap((run) => run ?? []);
}

/** The runs of a batch may be made in the same instant. */
export function oldestFirst(one: Run, other: Run): number {
  const numberOf = ({ unattended }: Run): number => unattended?.batch?.number ?? 0;
  return one.createdAt.localeCompare(other.createdAt) || numberOf(one) - numberOf(other);
}

export function lineageFrom(run: Run, others: Run[]): Lineage {
  const runs = [run, ...others].sort(oldestFirst);
  const [first = run] = runs;
  const endOf = ({ ending }: Run): string => ending?.at ?? "";
  const latest =
    runs
      .filter(hasChange)
      .sort((one, other) => endOf(one).localeCompare(endOf(other)))
      .at(-1) ?? first;
  const { landing } = first;
  const isOfLatest = !landing?.last || landing.last.at >= endOf(latest);
  return {
    runs,
    first: isOfLatest ? first : { ...first, landing: { ...landing, last: undefined } },
    latest,
    underWay: runs.find(({ phase }) => !hasEnded(phase)),
  };
}

/** A mend whose agent has dropped all of the change has mended nothing. */
function hasChange({ phase, follows, code }: Run): boolean {
  return phase === "completed" && (follows?.kind !== "mend" || Boolean(code?.final?.patches?.length));
}

/** A run that worked in the user's checkout has the branch that was checked out there. */
export function branchOfRun({ unattended, code }: Run): string | undefined {
  return unattended?.worktree?.branch ?? branchOf(code?.links ?? []);
}

/** The branches that these runs made for themselves. */
export function branchesOf(runs: Run[]): Set<string> {
  return new Set(runs.flatMap(({ unattended }) => unattended?.worktree?.branch ?? []));
}

/** In the checkout that the run came from, or else in any other of its repository. */
export function usersGit(run: Run, { env }: Settings): Git {
  const { checkout, gitFolder } = placeOf(run);
  return new Git([checkout, ...worktreesOf(gitFolder)].find((top) => existsSync(top)) ?? checkout, env);
}
