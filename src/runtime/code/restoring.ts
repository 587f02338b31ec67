// Puts a run's files back for a person. The files as they were are stored before any is touched, so a kill loses none.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listNames, quote } from "../../base/text.ts";
import type { Checkpoint, FileChange, Repository } from "../../engine/code.ts";
import { refuseOtherTree } from "../../engine/code-commands.ts";
import type { Rewind } from "../../engine/commands.ts";
import { decide } from "../../engine/decide.ts";
import { type Self, seesFiles } from "../../engine/ownership.ts";
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import type { Person, Run } from "../../engine/run.ts";
import { findTarget, startOf } from "../../engine/targets.ts";
import { compareCheckpoints } from "../../git/compare.ts";
import { putBack } from "../../git/put-back.ts";
import { copyOut, planRestoration, type Restoration } from "../../git/restore.ts";
import { allEvents } from "../../store/run-store.ts";
import { type Receipt, receiptOf } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import type { Surroundings } from "../work/assignment.ts";
import { gitOf, glance, keepCheckpoint, NO_CHECKPOINTS } from "./files.ts";

/** Back to where a rewind leads, or to a checkpoint by its number. */
export interface RestoreRequest {
  by: Person;
  rewind?: Rewind;
  checkpoint?: number;
  /** The tree that the person was shown. */
  tree?: string;
  /** Told what is about to be done, once it can be undone. */
  onBegun?(preview: RestorePreview, undo: string): void;
}

export interface RestorePreview {
  tree: string;
  /** What the restore will do to each. */
  files: FileChange[];
  spared: string[];
}

interface RestorePlan extends Restoration {
  repository: Repository;
  target: Checkpoint;
  now: Checkpoint;
}

export class Restoring {
  readonly #surroundings: Surroundings;
  readonly #self: Self;
  readonly #runs: Runs;

  constructor(surroundings: Surroundings, self: Self, runs: Runs) {
    this.#surroundings = surroundings;
    this.#self = self;
    this.#runs = runs;
  }

  async preview(run: Run, request: RestoreRequest): Promise<RestorePreview | Refusal> {
    const plan = await this.#plan(run, request, glance);
    return isRefusal(plan) ? plan : previewOf(plan);
  }

  async restore(id: string, request: RestoreRequest): Promise<Receipt> {
    const { by, rewind, checkpoint: number = 0, onBegun } = request;
    const { run, refusal } = receiptOf(id, await this.#surroundings.store.load(id));
    if (refusal) return { refusal };
    const plan = await this.#plan(run, request, keepCheckpoint);
    if (isRefusal(plan)) return { run, refusal: plan };
    const begun = await this.#runs.submit(id, { type: "beginRestore", by, target: plan.target, checkpoint: plan.now });
    if (begun.refusal) return begun;
    const { latest, taken } = begun.run.code ?? {};
    if (latest?.tree !== plan.now.tree)
      return { run, refusal: refuse("storage_error", "No checkpoint could be taken first, so no file was touched.") };

    const undo = `stepgate restore ${id} ${taken}`;
    onBegun?.(previewOf(plan), undo);
    const objection = await this.#write(run, plan);
    if (objection) return { run, refusal: objection };
    const count = plan.files.length;
    const receipt = await this.#runs.submit(
      id,
      rewind ? { ...rewind, restored: count } : { type: "endRestore", by, count, number },
    );
    if (receipt.refusal) return receipt;
    const resealed = rewind ? [] : (receipt.remarks ?? []);
    return { ...receipt, warnings: [`Put back ${count} file(s). To undo that: ${undo}`, ...resealed] };
  }

  async #plan(run: Run, request: RestoreRequest, look: typeof glance): Promise<RestorePlan | Refusal> {
    const { settings } = this.#surroundings;
    const { repository } = run;
    if (!repository) return refuse("invalid_arguments", NO_CHECKPOINTS);
    if (!seesFiles(run, this.#self, "bystander"))
      return refuse(
        "invalid_arguments",
        `The run's files are on ${run.server.host}, so they can be put back only there.`,
      );
    const span = await this.#spanOf(run, request);
    if (isRefusal(span)) return span;
    const now = await look(run, repository, settings);
    const changed = refuseOtherTree(request.tree, now.tree);
    if (changed) return changed;
    const { target, until = run.code?.final?.checkpoint ?? now } = span;
    const restoration = await planRestoration(gitOf(repository, settings), { target, until, now });
    if (restoration.inTheWay.length === 0) return { ...restoration, repository, target, now };
    const lost = listNames(restoration.inTheWay);
    return refuse(
      "files_changed",
      `Putting the files back would overwrite ${lost}, which no checkpoint holds. Move that away first.`,
    );
  }

  /** An undo touches only what its restore did, and otherwise only what changed during the run is touched. */
  async #spanOf(
    run: Run,
    { rewind, checkpoint }: RestoreRequest,
  ): Promise<{ target: Checkpoint; until?: Checkpoint } | Refusal> {
    if (rewind) {
      const { refusal } = decide(run, rewind, run.updatedAt);
      const steps = findTarget(run, rewind.to, run.stage);
      const target = steps && startOf(steps);
      return (
        refusal ??
        (target ? { target } : refuse("step_not_reached", `${quote(rewind.to)} has no checkpoint from its start.`))
      );
    }
    const events = await allEvents(this.#surroundings.store, run.id);
    const taken = events
      .filter((event) => event.type === "checkpointTaken")
      .find(({ number }) => number === checkpoint);
    const undone = events.filter((event) => event.type === "restoreBegan").findLast(({ undo }) => undo === checkpoint);
    if (taken) return { target: taken.checkpoint, until: undone?.target };
    return refuse("invalid_arguments", `${run.id} has no checkpoint ${checkpoint}. Its latest is ${run.code?.taken}.`);
  }

  async #write(run: Run, { repository, target, now, files }: RestorePlan): Promise<Refusal | undefined> {
    const { settings } = this.#surroundings;
    const git = gitOf(repository, settings);
    const copies = await mkdtemp(join(tmpdir(), "stepgate-restore-"));
    try {
      const wanted = await copyOut(git, target, files, copies);
      // An agent may still be at work, and what it has written since is in no checkpoint.
      const since = await compareCheckpoints(git, now, await glance(run, repository, settings));
      if (since.length > 0)
        return refuse(
          "files_changed",
          "The files are still being changed, so none was put back. Stop the agent first.",
        );
      putBack({ folder: repository.worktree, keep: run.cwd, files: wanted });
      return undefined;
    } finally {
      await rm(copies, { recursive: true, force: true });
    }
  }
}

function previewOf({ files, spared, now }: RestorePlan): RestorePreview {
  return {
    tree: now.tree,
    files: files.map(({ path, before, after }) => ({
      path,
      status: before && after ? "modified" : before ? "added" : "deleted",
    })),
    spared,
  };
}
