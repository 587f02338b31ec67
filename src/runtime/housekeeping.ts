import { existsSync, rmSync } from "node:fs";
import { againstDeleting } from "../engine/deletion.ts";
import type { Refusal } from "../engine/refusal.ts";
import type { Instant, Run } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import { Git } from "../git/git.ts";
import { unpinAll } from "../git/pins.ts";
import { allRuns, type RunFilter } from "../store/run-store.ts";
import { messageOf } from "../support/errors.ts";
import { keptPath, removeScratch } from "../support/scratch.ts";
import { forgetBatches } from "./agents/batch-spending.ts";
import { unknownRun } from "./receipt.ts";
import type { ActiveClaims } from "./work/active-claims.ts";
import type { Surroundings } from "./work/assignment.ts";

export const ENDED: RunFilter["statuses"] = ["completed", "failed", "cancelled"];
const UNPINNED_TOGETHER = 100;

/** By Git folder: the deleted runs that still have pins there. */
type Pinned = Map<string, [string, ...string[]]>;

/** Deleting runs, with their children, scratch folders and clones. */
export class Housekeeping {
  readonly #surroundings: Surroundings;
  readonly #claims: ActiveClaims;

  constructor(surroundings: Surroundings, claims: ActiveClaims) {
    this.#surroundings = surroundings;
    this.#claims = claims;
  }

  /** With `seenAt`, a run that has changed since is spared. */
  delete(id: string, seenAt?: Instant): Promise<Refusal | undefined> {
    return this.#unpinningAfter((pinned) => this.#delete(id, seenAt, pinned));
  }

  /** Deletes the ended runs that last changed before a time, what crashes left behind, and what clean checks keep. */
  async prune(before: Instant, dryRun: boolean): Promise<{ runs: RunSummary[]; leftovers: string[] }> {
    // No listing shows the children of a parent that was deleted by hand, or by a process that then died.
    const parents = [undefined, ...(await this.#surroundings.store.missingParents())];
    const old = await Promise.all(
      parents.map((parent) => this.all({ parent, statuses: ENDED, updatedBefore: before })),
    );
    const runs = old.flat().filter((run) => !run.read_only);
    const { store, settings } = this.#surroundings;
    const [{ clearCleanCheckouts }, { clearEvidence }] = [
      await import("../checks/folders.ts"),
      await import("../checks/evidence.ts"),
    ];
    const deleted = dryRun ? runs : await this.deleteUnchanged(runs);
    if (!dryRun) await forgetBatches(store, settings);
    return {
      runs: deleted,
      leftovers: [
        ...(await store.sweep(dryRun)),
        ...(await clearCleanCheckouts(settings, dryRun)),
        ...(await clearEvidence(settings, before, dryRun)),
      ],
    };
  }

  /** A run that was reopened after it was listed is spared. */
  async deleteUnchanged(runs: RunSummary[]): Promise<RunSummary[]> {
    const deleted: RunSummary[] = [];
    for (let at = 0; at < runs.length; at += UNPINNED_TOGETHER) {
      await this.#unpinningAfter(async (pinned) => {
        for (const summary of runs.slice(at, at + UNPINNED_TOGETHER)) {
          const run = await this.#surroundings.store.load(summary.run_id);
          const isSpared = !run || run.isFromLaterRelease || (await this.#delete(run.id, summary.updated_at, pinned));
          if (!isSpared) deleted.push(summary);
        }
      });
    }
    return deleted;
  }

  all(filter: RunFilter): Promise<RunSummary[]> {
    return allRuns(this.#surroundings.store, filter);
  }

  /** Git rewrites all its packed refs to delete one, so the pins of many runs go together. */
  async #unpinningAfter<Value>(remove: (pinned: Pinned) => Promise<Value>): Promise<Value> {
    const pinned: Pinned = new Map();
    try {
      return await remove(pinned);
    } finally {
      // The repository may have gone, or be on another machine.
      for (const [gitFolder, ids] of pinned)
        await unpinAll(new Git(gitFolder, this.#surroundings.settings.env), ids).catch(() => {});
    }
  }

  async #delete(id: string, seenAt: Instant | undefined, pinned: Pinned): Promise<Refusal | undefined> {
    const run = await this.#loadIfWhole(id);
    const refusal = run && againstDeleting(run, { ancestors: await this.#ancestorsOf(run), seenAt });
    if (refusal) return refusal;
    return (await this.#remove(id, run, pinned)) ? undefined : unknownRun(id).refusal;
  }

  /** Whatever command the run has going is ended, here at once and elsewhere as soon as that process hears. */
  async #remove(id: string, run: Run | undefined, pinned: Pinned): Promise<boolean> {
    const { store, settings, log } = this.#surroundings;
    const { repository, unattended } = run ?? {};
    if (run?.code) (await import("./proof/sources.ts")).keepTestimony(run, settings);
    if (!(await store.delete(id))) return false;
    this.#claims.dropOvertaken(id, undefined);
    this.#claims.endStrays();
    removeScratch(settings, id);
    rmSync(keptPath(settings, id), { recursive: true, force: true });
    const own = unattended?.worktree;
    if (run && own)
      await (await import("../workspace/own-folder.ts"))
        .removeOwnFolder(run, own, settings)
        .catch((error) => log.warn(`The folder ${own.path} is kept. ${messageOf(error)}`));
    // A folder that is kept still borrows the pinned objects.
    if (repository && !(own && existsSync(own.path)))
      pinned.set(repository.gitFolder, [id, ...(pinned.get(repository.gitFolder) ?? [])]);
    for (const { run_id: child } of await this.all({ parent: id }))
      await this.#remove(child, await this.#loadIfWhole(child), pinned);
    return true;
  }

  /** A run whose history is damaged can still be deleted. */
  #loadIfWhole(id: string): Promise<Run | undefined> {
    return this.#surroundings.store.load(id).catch(() => undefined);
  }

  async #ancestorsOf({ parent }: Pick<Run, "parent">): Promise<string[]> {
    if (!parent) return [];
    // A parent that cannot be read still counts, but the list ends there.
    const above = await this.#surroundings.store.load(parent.run).catch(() => ({ parent: undefined }));
    return above ? [parent.run, ...(await this.#ancestorsOf(above))] : [];
  }
}
