// The runs of one repository, with what has become of each one's change.
import type { Self } from "../../engine/ownership.ts";
import type { Run } from "../../engine/run.ts";
import { folderOf, type RunSummary } from "../../engine/summary.ts";
import { commonFolderOf, findWorktree } from "../../git/repository.ts";
import { allRuns, type RunFilter, type RunStore } from "../../store/run-store.ts";
import { type MorningRow, morningRow } from "../../view/morning.ts";
import { readStanding } from "../proof/standing.ts";
import type { Surroundings } from "../work/assignment.ts";
import { lineageOf } from "./lineage.ts";

/** Each takes a few starts of Git. */
const JUDGED_AT_ONCE = 4;

/** `gitFolder` is the one that all its worktrees share. */
export async function runsOfRepository(store: RunStore, gitFolder: string, filter: RunFilter): Promise<RunSummary[]> {
  const known = new Map<string, string | undefined>();
  const repositoryAt = (folder: string): string | undefined => {
    if (!known.has(folder)) known.set(folder, commonFolderOf(findWorktree(folder) ?? folder));
    return known.get(folder);
  };
  return (await allRuns(store, filter)).filter((run) => (run.git_folder ?? repositoryAt(folderOf(run))) === gitFolder);
}

/** A run that has gone since it was listed has none, nor has one whose history is damaged. */
export async function morningRows(ids: string[], surroundings: Surroundings, self: Self): Promise<MorningRow[]> {
  const { store } = surroundings;
  const rowOf = async (id: string): Promise<MorningRow | []> => {
    const run = await store.load(id).catch(() => undefined);
    if (!run) return [];
    const { first, latest, underWay } = await lineageOf(store, run);
    const standing = await readStanding(run.phase === "completed" ? latest : run, surroundings, self);
    return morningRow({ run, first, underWay, standing }, (owner) => self.isAlive(owner));
  };
  const rows: MorningRow[] = [];
  for (let at = 0; at < ids.length; at += JUDGED_AT_ONCE)
    rows.push(...(await Promise.all(ids.slice(at, at + JUDGED_AT_ONCE).map(rowOf))).flat());
  return rows;
}

/** Of these runs, the completed ones that have a branch of their own and have not landed, oldest first. */
export async function notLanded(store: RunStore, summaries: RunSummary[]): Promise<Run[]> {
  const completed = summaries.filter(({ status }) => status === "completed");
  const changeOf = ({ follows, run_id }: RunSummary): string => follows ?? run_id;
  const landedAt = new Map(completed.flatMap((run) => (run.landed_at ? [[changeOf(run), run.landed_at]] : [])));
  const open = completed.filter((run) => run.branch && (run.ended_at ?? "") > (landedAt.get(changeOf(run)) ?? ""));
  const runs = (await Promise.all(open.map(({ run_id }) => store.load(run_id)))).flatMap((run) => run ?? []);
  const numberOf = ({ unattended }: Run): number => unattended?.batch?.number ?? 0;
  return runs.sort((one, other) => one.createdAt.localeCompare(other.createdAt) || numberOf(one) - numberOf(other));
}
