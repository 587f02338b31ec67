import type { Instant } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import { Git } from "../git/git.ts";
import { unpinAll } from "../git/pins.ts";
import { removeWorktree } from "../git/worktrees.ts";
import { allRuns, type RunFilter } from "../store/run-store.ts";
import { messageOf } from "../support/errors.ts";
import type { ActiveClaims } from "./work/active-claims.ts";
import type { Surroundings } from "./work/assignment.ts";
import { removeScratch } from "./work/scratch.ts";

export const ENDED: RunFilter["statuses"] = ["completed", "failed", "cancelled"];

/** Deleting runs, with their children, scratch folders and worktrees. */
export class Housekeeping {
  readonly #surroundings: Surroundings;
  readonly #claims: ActiveClaims;

  constructor(surroundings: Surroundings, claims: ActiveClaims) {
    this.#surroundings = surroundings;
    this.#claims = claims;
  }

  /** Whatever command the run has going is ended, here at once and elsewhere as soon as that process hears. */
  async delete(id: string): Promise<boolean> {
    const { store, settings, log } = this.#surroundings;
    // A run whose history is damaged can still be deleted.
    const { repository, unattended } = (await store.load(id).catch(() => undefined)) ?? {};
    if (!(await store.delete(id))) return false;
    this.#claims.dropOvertaken(id, undefined);
    this.#claims.endStrays();
    removeScratch(settings, id);
    // Its repository may have gone, or be on another machine.
    if (repository) await unpinAll(new Git(repository.gitFolder, settings.env), id).catch(() => {});
    const own = unattended?.worktree;
    if (repository && own)
      await removeWorktree(new Git(repository.gitFolder, settings.env), own.path).catch((error) =>
        log.warn(`The worktree ${own.path} is kept. ${messageOf(error)}`),
      );
    for (const child of await this.all({ parent: id })) await this.delete(child.run_id);
    return true;
  }

  /** Deletes the ended runs that last changed before a time, and what crashes left behind. */
  async prune(before: Instant, dryRun: boolean): Promise<{ runs: RunSummary[]; leftovers: string[] }> {
    const old = await this.all({ statuses: ENDED, updatedBefore: before });
    const runs = old.filter((run) => !run.read_only);
    return {
      runs: dryRun ? runs : await this.deleteUnchanged(runs),
      leftovers: await this.#surroundings.store.sweep(dryRun),
    };
  }

  /** A run that was reopened after it was listed is spared. */
  async deleteUnchanged(runs: RunSummary[]): Promise<RunSummary[]> {
    const deleted: RunSummary[] = [];
    for (const summary of runs) {
      const run = await this.#surroundings.store.load(summary.run_id);
      if (run?.updatedAt === summary.updated_at && !run.isFromLaterRelease && (await this.delete(run.id)))
        deleted.push(summary);
    }
    return deleted;
  }

  all(filter: RunFilter): Promise<RunSummary[]> {
    return allRuns(this.#surroundings.store, filter);
  }
}
