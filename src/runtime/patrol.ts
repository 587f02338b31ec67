import { needsServer } from "../engine/due.ts";
import { isLeftHere, isSameMachine, jobsToStart } from "../engine/ownership.ts";
import type { RunSummary } from "../engine/summary.ts";
import type { RunFilter } from "../store/run-store.ts";
import { TeamQueue } from "./jobs/team-queue.ts";
import type { Reconciler } from "./reconciler.ts";
import { type DespiteFaults, Rounds } from "./rounds.ts";
import type { ThisProcess } from "./this-process.ts";
import type { Carrier } from "./unattended/carrier.ts";
import type { ActiveClaims } from "./work/active-claims.ts";
import type { Surroundings } from "./work/assignment.ts";

const MOST_RUNS = 10_000;

/**
 * Reconciles this folder's runs that no caller will come to: those of dead owners, and those that a person set going
 * from elsewhere. It also starts queued jobs while there is room. In a worker, it adopts unattended runs.
 */
export class Patrol {
  readonly #surroundings: Surroundings;
  readonly #self: ThisProcess;
  readonly #runs: Reconciler;
  /** Present only in a worker. */
  readonly #carrier: Carrier | undefined;
  readonly #teamQueue: TeamQueue | undefined;
  readonly #rounds: Rounds;

  constructor(
    surroundings: Surroundings,
    self: ThisProcess,
    runs: Reconciler,
    claims: ActiveClaims,
    carrier: Carrier | undefined,
  ) {
    const { store, settings, log } = surroundings;
    this.#surroundings = surroundings;
    this.#self = self;
    this.#runs = runs;
    this.#carrier = carrier;
    if (store.team && carrier && settings.automation.jobQueue)
      this.#teamQueue = new TeamQueue(surroundings, store.team, self, runs);
    this.#rounds = new Rounds((despiteFaults) => {
      claims.endStrays();
      return this.#makeRound(despiteFaults);
    }, log);
    // A job has joined the queue, or left a slot free.
    runs.onChange((run) => run.job && (run.phase === "queued" || !needsServer(run)) && this.#rounds.hurry());
  }

  async stop(): Promise<void> {
    this.#rounds.stop();
    await this.#teamQueue?.stop();
  }

  async #makeRound(despiteFaults: DespiteFaults): Promise<void> {
    const { store, settings } = this.#surroundings;
    const self = this.#self;
    const ours = (await this.#busy({ serverCwd: self.cwd })).filter(({ server }) => isSameMachine(server, self));
    const jobs = ours.filter(({ job }) => job?.queued);
    if (store.team && !this.#teamQueue) self.keepsJobs = jobs.length > 0 && !(await store.team.hasJobWorkers());
    for (const { run_id, status } of ours) {
      if (status !== "queued") await despiteFaults(() => this.#runs.reconcile(run_id, "bystander"));
    }
    await despiteFaults(() => this.#adoptLeftRuns());
    if (this.#teamQueue) return this.#teamQueue.offer(await this.#busy({ queued: true }));
    for (const { run_id } of jobsToStart(jobs, self, settings.automation.jobSlots))
      await despiteFaults(() => this.#runs.submit(run_id, { type: "start" }));
  }

  async #adoptLeftRuns(): Promise<void> {
    if (!this.#carrier) return;
    const left = (await this.#busy({ kind: "steps" })).filter((run) => isLeftHere(run, this.#self));
    await this.#carrier.adopt(left.map(({ run_id }) => run_id));
  }

  /** Oldest first. */
  async #busy(filter: RunFilter): Promise<RunSummary[]> {
    const page = { limit: MOST_RUNS, orderBy: "created_at" } as const;
    const { runs } = await this.#surroundings.store.list({ ...filter, busy: true }, page);
    return runs.filter((run) => !run.read_only).reverse();
  }
}
