// The runs of one repository, with what has become of each one's change.
import type { Self } from "../../engine/ownership.ts";
import { folderOf, type RunSummary } from "../../engine/summary.ts";
import { commonFolderOf, findWorktree } from "../../git/repository.ts";
import { allRuns, type RunFilter, type RunStore } from "../../store/run-store.ts";
import { type MorningRow, morningRow } from "../../view/morning.ts";
import { readStanding } from "../proof/standing.ts";
import type { Surroundings } from "../work/assignment.ts";
import { askingGit } from "./landed.ts";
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

/** It leaves out a run that has gone since it was listed, or whose history is damaged. */
export async function morningRows(ids: string[], surroundings: Surroundings, self: Self): Promise<MorningRow[]> {
  const [{ store }, askGit] = [surroundings, askingGit(surroundings.settings, self)];
  const rowOf = async (id: string): Promise<MorningRow | []> => {
    const run = await store.load(id).catch(() => undefined);
    if (!run) return [];
    const { first, latest, underWay } = await askGit(await lineageOf(store, run));
    const standing = await readStanding(run.phase === "completed" ? latest : run, surroundings, self);
    return morningRow({ run, first, underWay, standing }, (owner) => self.isAlive(owner));
  };
  const rows: MorningRow[] = [];
  for (let at = 0; at < ids.length; at += JUDGED_AT_ONCE)
    rows.push(...(await Promise.all(ids.slice(at, at + JUDGED_AT_ONCE).map(rowOf))).flat());
  return rows;
}
