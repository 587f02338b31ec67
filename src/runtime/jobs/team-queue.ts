import type { RunSummary } from "../../engine/summary.ts";
import type { JobQueue, Team } from "../../store/team.ts";
import { messageOf } from "../../support/errors.ts";
import type { Services } from "../services.ts";

/** A job worker's part in a team: it offers the queue the jobs that nobody is doing, and does those that it is handed. */
export class Dispatch {
  readonly #services: Services;
  readonly #team: Team;
  #queue: JobQueue | undefined;
  #stopped = false;

  constructor(services: Services, team: Team) {
    this.#services = services;
    this.#team = team;
  }

  /** Takes all of the team's busy jobs. One comes to nobody's hands when it is submitted, answered or left by the dead. */
  async offer(jobs: RunSummary[]): Promise<void> {
    const { worker } = this.#services;
    const queue = await this.#open();
    for (const { run_id, owners } of jobs) {
      // A claim of ours that was stored, but whose answer never came. To everyone else it looks alive.
      const isOurs = owners.some((owner) => owner.worker === worker.owner.worker);
      if (isOurs && !worker.executions.has(run_id)) await worker.read(run_id);
    }
    const unattended = jobs.filter(({ owners }) => owners.length === 0 || !owners.every((one) => worker.isAlive(one)));
    if (unattended.length > 0) await queue?.offer(unattended.map(({ run_id }) => run_id));
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#queue?.stop();
  }

  async #open(): Promise<JobQueue | undefined> {
    const { worker, settings, log } = this.#services;
    if (!this.#stopped && (!this.#queue || this.#queue.hasStopped())) {
      // A job that fails to start is offered again in the next round.
      const attend = (id: string): Promise<void> => this.#attend(id).catch((error) => log.warn(messageOf(error)));
      this.#queue = await this.#team.takeJobs(worker.owner, settings.automation.jobSlots, attend);
      if (this.#stopped) await this.#queue.stop();
      else log.info(`Taking the team's jobs, ${settings.automation.jobSlots} at a time.`);
    }
    return this.#stopped ? undefined : this.#queue;
  }

  async #attend(id: string): Promise<void> {
    const { worker, ledger, log } = this.#services;
    if (this.#stopped) return;
    const hasSlot = worker.executions.has(id);
    const run = await worker.read(id, "driver");
    if (run?.phase === "queued") await ledger.commit(id, { type: "start" });
    if (hasSlot || !worker.executions.has(id)) return;
    log.info(`Took ${id}.`);
    await worker.executions.finished(id);
  }
}
