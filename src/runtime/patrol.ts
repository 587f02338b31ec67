import type { Instant } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import type { RunFilter } from "../store/run-store.ts";
import { messageOf } from "../support/errors.ts";
import { Dispatch } from "./jobs/team-queue.ts";
import type { Receipt } from "./receipt.ts";
import type { Services } from "./services.ts";

const ROUND_EVERY_MS = 1000;
const MOST_RUNS = 10_000;

/**
 * A server's round of the runs of its folder: it takes over from dead owners, picks up work that a person set going
 * elsewhere, starts queued jobs while there is room, and fails those that have run out of time.
 */
export class Patrol {
  readonly #services: Services;
  #timer: NodeJS.Timeout | undefined;
  #round: Promise<void> = Promise.resolve();
  #dispatch: Dispatch | undefined;
  #teamLacksWorkers = false;
  #due = false;
  #stopped = true;
  /** The first of the latest round. One that lasts is logged once. */
  #fault: string | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Whether the jobs of this folder are this process's to do. In a team they go to its workers, while it has any. */
  get keepsJobs(): boolean {
    return !this.#services.store.team || this.#teamLacksWorkers;
  }

  /** Makes a round now, and one every second from then on. */
  begin(takesTeamJobs: boolean): void {
    const { store, settings } = this.#services;
    if (store.team && takesTeamJobs && settings.automation.jobQueue)
      this.#dispatch = new Dispatch(this.#services, store.team);
    this.#stopped = false;
    this.wake();
  }

  /** Brings the next round forward. */
  wake(): void {
    if (this.#due || this.#stopped) return;
    this.#due = true;
    this.#round = this.#round.then(async () => {
      this.#due = false;
      clearTimeout(this.#timer);
      const lastFault = this.#fault;
      this.#fault = undefined;
      await this.#despiteFaults(() => this.#makeRound());
      if (this.#fault && this.#fault !== lastFault && !this.#stopped) this.#services.log.warn(this.#fault);
      this.#timer = setTimeout(() => this.wake(), ROUND_EVERY_MS).unref();
    });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#dispatch?.stop();
  }

  async #makeRound(): Promise<void> {
    const { store, settings, worker } = this.#services;
    worker.executions.endStrays();
    const ours = (await this.#busy({ serverCwd: settings.cwd })).filter(({ server }) => worker.isHere(server));
    const jobs = ours.filter(({ job }) => job?.queued);
    for (const run of ours) {
      if (!run.job?.queued) await this.#despiteFaults(() => worker.read(run.run_id));
    }
    if (this.#dispatch) return this.#dispatch.offer(await this.#withinTime(await this.#busy({ queued: true })));
    this.#teamLacksWorkers = jobs.length > 0 && (await store.team?.hasJobWorkers()) === false;
    await this.#tendJobs(await this.#withinTime(jobs));
  }

  async #tendJobs(jobs: RunSummary[]): Promise<void> {
    const { settings, worker, ledger } = this.#services;
    const working = jobs.filter(({ status }) => status !== "queued");
    for (const { run_id } of working) await this.#despiteFaults(() => worker.read(run_id));
    const room = this.keepsJobs ? Math.max(0, settings.automation.jobSlots - working.length) : 0;
    for (const { run_id } of jobs.filter(({ status }) => status === "queued").slice(0, room)) {
      await this.#despiteFaults(() => ledger.commit(run_id, { type: "start" }));
    }
  }

  /** Oldest first. */
  async #busy(filter: RunFilter): Promise<RunSummary[]> {
    const page = { limit: MOST_RUNS, orderBy: "created_at" } as const;
    const { runs } = await this.#services.store.list({ ...filter, busy: true }, page);
    return runs.filter((run) => !run.read_only).reverse();
  }

  /** Fails the jobs that have run out of time, and gives the others. */
  async #withinTime(jobs: RunSummary[]): Promise<RunSummary[]> {
    const { ledger } = this.#services;
    const left: RunSummary[] = [];
    for (const job of jobs) {
      const seconds = job.job?.timeout_seconds ?? Infinity;
      const isUp = (since: Instant | undefined): boolean => !!since && Date.now() - Date.parse(since) >= seconds * 1000;
      const fail = { type: "fail", reason: `The job timed out after ${seconds} seconds.` } as const;
      // Its time starts again after a pause, which only the run itself records.
      const check = (): Promise<Receipt> =>
        ledger.commit(job.run_id, (run) => (isUp(run.resumedAt) ? fail : undefined));
      const checked = isUp(job.started_at) ? await this.#despiteFaults(check) : undefined;
      if (!checked || checked.run?.phase === "running") left.push(job);
    }
    return left;
  }

  /** One damaged run must not hold up the others. */
  async #despiteFaults<Value>(action: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return this.#stopped ? undefined : await action();
    } catch (error) {
      this.#fault ??= messageOf(error);
      return undefined;
    }
  }
}
