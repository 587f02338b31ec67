// Reads unattended runs as tasks, for a page that keeps asking.
import type { ChangeList } from "../../engine/code.ts";
import { isSameMachine, type Self } from "../../engine/ownership.ts";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import type { Run } from "../../engine/run.ts";
import { folderOf } from "../../engine/summary.ts";
import { allTips } from "../../git/head.ts";
import { allRuns } from "../../store/run-store.ts";
import {
  type BatchView,
  batchView,
  type Judgement,
  NOT_AS_SEEN,
  type Seen,
  type TaskRow,
  taskRow,
} from "../../view/batch.ts";
import { unknownRun } from "../receipt.ts";
import type { Surroundings } from "../work/assignment.ts";
import { LANDING_PROGRESS } from "./claims.ts";
import { Judgements } from "./judgements.ts";
import { askingGit } from "./landed.ts";
import { type Lineage, lineageFrom, lineageOf, loadAll, usersGit } from "./lineage.ts";

export class Tasks {
  readonly #surroundings: Surroundings;
  readonly #self: Self;
  readonly #judgements: Judgements;
  /** By batch. A store finds a folder's runs, but not a batch's. */
  readonly #folders = new Map<string, string>();

  constructor(surroundings: Surroundings, self: Self) {
    this.#surroundings = surroundings;
    this.#self = self;
    this.#judgements = new Judgements(surroundings, self);
  }

  /** It waits for no judgement, so some rows may still be `judging`. */
  async ofBatch(id: string): Promise<BatchView | Refusal> {
    const { store, settings } = this.#surroundings;
    const near = await allRuns(store, { kind: "steps", folder: this.#folders.get(id) });
    const firsts = near.filter(({ batch }) => batch === id).reverse();
    if (!firsts[0]) return refuse("unknown_run", "No run of that batch is left.");
    this.#folders.set(id, folderOf(firsts[0]));
    const [tipOf, askGit] = [this.#tips(), askingGit(settings, this.#self)];
    const loaded = await loadAll(store, firsts);
    const rows = loaded.map(async (first) => {
      const followUps = near.filter(({ follows }) => follows === first.id);
      const lineage = await askGit(lineageFrom(first, await loadAll(store, followUps)));
      const tip = await tipOf(lineage);
      return this.#row(lineage, tip, first.phase === "completed" ? this.#judgements.ifKnown(lineage, tip) : undefined);
    });
    return batchView(await Promise.all(rows), loaded, (owner) => this.#self.isAlive(owner));
  }

  /** The task that this run began or follows up, with its whole change. */
  async of(run: Run): Promise<TaskRow & { changes?: ChangeList }> {
    const { store, settings } = this.#surroundings;
    const lineage = await askingGit(settings, this.#self)(await lineageOf(store, run));
    const tip = await this.#tips()(lineage);
    const judgement = lineage.first.phase === "completed" ? await this.#judgements.of(lineage, tip) : undefined;
    return { ...(await this.#row(lineage, tip, judgement)), changes: judgement?.changes };
  }

  /** Refuses unless each is still the first run of its change, and just as it was seen. */
  async refuseUnseen(all: Seen[]): Promise<Refusal | undefined> {
    const [{ store }, tipOf] = [this.#surroundings, this.#tips()];
    for (const { run_id, revision, commit } of all) {
      const run = await store.load(run_id);
      if (!run) return unknownRun(run_id).refusal;
      if (!isSameMachine(run.server, this.#self))
        return refuse("invalid_arguments", `${run_id} has its repository on ${run.server.host}.`);
      const lineage = await lineageOf(store, run);
      if (lineage.first.id !== run_id || run.revision !== revision || commit !== (await tipOf(lineage)))
        return refuse("stale_ticket", `${run.title ?? run_id}: ${NOT_AS_SEEN}`);
    }
    return undefined;
  }

  async #row(lineage: Lineage, tip: string | undefined, judgement: Judgement | undefined): Promise<TaskRow> {
    const { id, landing, server } = lineage.first;
    const doing = landing?.claim && (await this.#surroundings.store.getLive(id, LANDING_PROGRESS));
    const isHere = isSameMachine(server, this.#self);
    return taskRow({ ...lineage, isHere, tip, judgement, doing }, (owner) => this.#self.isAlive(owner));
  }

  /** Gives a way to find the tip of a change's own branch, which asks each repository once. */
  #tips(): (lineage: Lineage) => Promise<string | undefined> {
    const known = new Map<string, Promise<Map<string, string> | undefined>>();
    return async ({ latest }) => {
      const own = latest.unattended?.worktree;
      if (!own || latest.phase !== "completed" || !isSameMachine(latest.server, this.#self)) return undefined;
      // If the repository cannot be read, the judgement says so.
      if (!known.has(own.checkout))
        known.set(
          own.checkout,
          allTips(usersGit(latest, this.#surroundings.settings)).catch(() => undefined),
        );
      return (await known.get(own.checkout))?.get(own.branch);
    };
  }
}
