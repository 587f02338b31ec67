// Puts a run's files back for a person. The files as they were are stored before any is touched, so a kill loses none.
import { listNames, quote } from "../../base/text.ts";
import { checkpointOf, type FileChange, lastNumberOf } from "../../engine/code.ts";
import { refuseOtherTree } from "../../engine/code-commands.ts";
import type { Rewind } from "../../engine/commands.ts";
import { decide } from "../../engine/decide.ts";
import { type Self, seesFiles } from "../../engine/ownership.ts";
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import type { Person, Run } from "../../engine/run.ts";
import { findTarget, startOf } from "../../engine/targets.ts";
import { compareCheckpoints } from "../../git/compare.ts";
import { statusOf } from "../../git/diff.ts";
import { undoing } from "../../git/entries.ts";
import { operationUnderWay } from "../../git/head.ts";
import type { Checkpoint } from "../../proof/chain.ts";
import { allEvents } from "../../store/run-store.ts";
import { inTemporaryFolder } from "../../support/scratch.ts";
import type { Chain } from "../../workspace/chain.ts";
import { glance, keep, look, NO_CHECKPOINTS } from "../../workspace/files.ts";
import { ensureFolder } from "../../workspace/own-folder.ts";
import { putBack } from "../../workspace/put-back.ts";
import { copyOut, planRestoration, type Restoration } from "../../workspace/restore.ts";
import { type Receipt, receiptOf } from "../receipt.ts";
import type { Runs } from "../runs.ts";
import type { Surroundings } from "../work/assignment.ts";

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
  /** It ends in the files as they are. */
  chain: Chain;
  target: number;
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
    const plan = await this.#plan(run, request);
    return isRefusal(plan) ? plan : previewOf(plan);
  }

  async restore(id: string, request: RestoreRequest): Promise<Receipt> {
    const { by, rewind, onBegun } = request;
    const { run, refusal } = receiptOf(id, await this.#surroundings.store.load(id));
    if (refusal) return { refusal };
    const plan = await this.#plan(run, request);
    if (isRefusal(plan)) return { run, refusal: plan };
    const { chain, wanted, files, target } = plan;
    await keep(run, chain, [wanted.tree, wanted.extras]);
    const begun = await this.#runs.submit(id, { type: "beginRestore", by, target: wanted, checkpoint: chain.latest });
    if (begun.refusal) return begun;
    if (
      checkpointOf(begun.run.code)?.tree !== chain.latest.tree ||
      begun.run.code?.links.length === run.code?.links.length
    )
      return { run, refusal: refuse("storage_error", "No checkpoint could be taken first, so no file was touched.") };

    const undo = `stepgate restore ${id} ${lastNumberOf(begun.run.code)}`;
    onBegun?.(previewOf(plan), undo);
    const objection = await this.#write(run, plan);
    if (objection) return { run, refusal: objection };
    const restored = { count: files.length, target };
    const receipt = await this.#runs.submit(
      id,
      rewind ? { ...rewind, restored } : { type: "endRestore", by, ...restored },
    );
    if (receipt.refusal) return receipt;
    const remarks = rewind
      ? ["That brings back the files, and not the steps that were done."]
      : (receipt.remarks ?? []);
    return { ...receipt, warnings: [`Put back ${files.length} file(s). To undo that: ${undo}`, ...remarks] };
  }

  async #plan(run: Run, request: RestoreRequest): Promise<RestorePlan | Refusal> {
    if (!run.repository) return refuse("invalid_arguments", NO_CHECKPOINTS);
    if (!seesFiles(run, this.#self, "bystander"))
      return refuse(
        "invalid_arguments",
        `The run's files are on ${run.server.host}, so they can be put back only there.`,
      );
    const span = await this.#spanOf(run, request);
    if (isRefusal(span)) return span;
    await ensureFolder(run, this.#surroundings.settings);
    const chain = await look(run, this.#surroundings.settings);
    const changed = refuseOtherTree(request.tree, chain.latest.tree);
    if (changed) return changed;
    // Until a merge or a rebase ends, its changes cannot be told from the run's.
    const underWay = await operationUnderWay(chain.git);
    if (underWay) return refuse("files_changed", `${underWay} Finish or abort it first.`);
    const restoration = await planRestoration(chain, span.target, span.undone);
    if (restoration.inTheWay.length === 0) return { ...restoration, chain, target: span.target };
    const lost = listNames(restoration.inTheWay);
    return refuse(
      "files_changed",
      `Putting the files back would overwrite ${lost}, which no checkpoint holds. Move that away first.`,
    );
  }

  async #spanOf(
    run: Run,
    { rewind, checkpoint = 0 }: RestoreRequest,
  ): Promise<{ target: number; undone?: Checkpoint } | Refusal> {
    if (rewind) {
      const { refusal } = decide(run, rewind, run.updatedAt);
      const steps = findTarget(run, rewind.to, run.stage);
      const target = steps && startOf(steps);
      return (
        refusal ??
        (target ? { target } : refuse("step_not_reached", `${quote(rewind.to)} has no checkpoint from its start.`))
      );
    }
    if (!checkpointOf(run.code, checkpoint))
      return refuse(
        "invalid_arguments",
        `${run.id} has no checkpoint ${checkpoint}. Its latest is ${lastNumberOf(run.code)}.`,
      );
    const events = await allEvents(this.#surroundings.store, run.id);
    const undone = events.filter((event) => event.type === "restoreBegan").findLast(({ undo }) => undo === checkpoint);
    return { target: checkpoint, undone: undone?.target };
  }

  #write(run: Run, { chain: { git, latest }, wanted, files }: RestorePlan): Promise<Refusal | undefined> {
    return inTemporaryFolder(async (folder) => {
      const copies = await copyOut(git, wanted, files, folder);
      // An agent may still be at work, and what it has written since is in no checkpoint.
      const since = await compareCheckpoints(git, latest, await glance(run, this.#surroundings.settings, latest));
      if (since.length > 0)
        return refuse(
          "files_changed",
          "The files are still being changed, so none was put back. Stop the agent first.",
        );
      putBack({ folder: git.root, keep: run.cwd, files: copies });
      return undefined;
    });
  }
}

function previewOf({ files, spared, chain }: RestorePlan): RestorePreview {
  const changes = undoing(files).map((change) => ({ path: change.path, status: statusOf(change) }));
  return { tree: chain.latest.tree, files: changes, spared };
}
