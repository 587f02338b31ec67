import type { RunSummary } from "../engine/summary.ts";
import { messageOf } from "../support/errors.ts";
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
  #due = false;
  #stopped = true;
  #lastFault: string | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  /** Makes a round now, and one every second from then on. */
  begin(): void {
    this.#stopped = false;
    this.#services.worker.inBackground(async () => this.#services.worker.executions.endStrays());
    this.wake();
  }

  /** Brings the next round forward. */
  wake(): void {
    if (this.#due || this.#stopped) return;
    this.#due = true;
    this.#round = this.#round.then(async () => {
      this.#due = false;
      clearTimeout(this.#timer);
      await this.#makeRound().then(
        () => (this.#lastFault = undefined),
        (error) => this.#complain(messageOf(error)),
      );
      this.#timer = setTimeout(() => this.wake(), ROUND_EVERY_MS).unref();
    });
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #makeRound(): Promise<void> {
    const { store, settings, ledger } = this.#services;
    const { runs } = await store.list(
      { busy: true, serverCwd: settings.cwd },
      { limit: MOST_RUNS, orderBy: "created_at" },
    );
    const ours = runs.filter((run) => !run.read_only).reverse();
    for (const run of ours) {
      if (run.status !== "queued" && !this.#stopped) await this.#tend(run);
    }
    const working = ours.filter(({ status, job }) => status === "running" && job?.queued).length;
    const room = Math.max(0, settings.automation.workers - working);
    for (const { run_id } of ours.filter(({ status }) => status === "queued").slice(0, room)) {
      if (!this.#stopped) await ledger.commit(run_id, { type: "start" });
    }
  }

  async #tend({ run_id: id }: RunSummary): Promise<void> {
    const { store, worker, ledger } = this.#services;
    const run = await store.load(id);
    const seconds = run?.job?.timeoutSeconds;
    if (seconds && run.resumedAt && Date.now() - Date.parse(run.resumedAt) >= seconds * 1000) {
      await ledger.commit(id, { type: "fail", reason: `The job timed out after ${seconds} seconds.` });
    } else await worker.read(id);
  }

  #complain(fault: string): void {
    if (fault !== this.#lastFault) this.#services.log.warn(fault);
    this.#lastFault = fault;
  }
}
