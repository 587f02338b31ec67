import { isSameOwner, ownersOf, type Self } from "../../engine/ownership.ts";
import type { Owner, Run } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import type { JobQueue, Team } from "../../store/team.ts";
import { messageOf } from "../../support/errors.ts";
import type { Runs } from "../runs.ts";
import type { Surroundings } from "../work/assignment.ts";

/** A worker's part in a team: it offers the queue the jobs that nobody is doing, and does those that it is handed. */
export class TeamQueue {
  readonly #surroundings: Surroundings;
  readonly #team: Team;
  readonly #self: Self;
  readonly #runs: Runs;
  /** The jobs that fill a slot here. */
  readonly #taken = new Set<string>();
  readonly #stopping = new AbortController();
  #queue: JobQueue | undefined;

  constructor(surroundings: Surroundings, team: Team, self: Self, runs: Runs) {
    this.#surroundings = surroundings;
    this.#team = team;
    this.#self = self;
    this.#runs = runs;
  }

  /** Of all the team's busy `jobs`, offers those that no living process is doing. */
  async offer(jobs: RunSummary[]): Promise<void> {
    const queue = await this.#open();
    for (const { run_id, owners } of jobs) {
      // The database may have stored a claim and lost its answer. Only the owner can tell that nothing runs under it.
      if (this.#isAmong(owners) && !this.#taken.has(run_id)) await this.#runs.reconcile(run_id, "bystander");
    }
    const isInHand = ({ owners }: RunSummary): boolean =>
      owners.length > 0 && owners.every((owner) => this.#self.isAlive(owner));
    const idle = jobs.filter((job) => !isInHand(job)).map(({ run_id }) => run_id);
    if (idle.length > 0) await queue?.offer(idle);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#queue?.stop();
  }

  async #open(): Promise<JobQueue | undefined> {
    const { settings, log } = this.#surroundings;
    const { jobSlots } = settings.automation;
    const { signal } = this.#stopping;
    if (!signal.aborted && (!this.#queue || this.#queue.hasStopped())) {
      // A job that fails to start is offered again in the next round.
      const take = (id: string): Promise<void> => this.#take(id).catch((error) => log.warn(messageOf(error)));
      this.#queue = await this.#team.takeJobs(this.#self.owner, jobSlots, take);
      if (signal.aborted) await this.#queue.stop();
      else log.info(`Taking the team's jobs, ${jobSlots} at a time.`);
    }
    return signal.aborted ? undefined : this.#queue;
  }

  /** The job fills a slot until this resolves. */
  async #take(id: string): Promise<void> {
    const { signal } = this.#stopping;
    if (signal.aborted) return;
    let run = await this.#runs.reconcile(id, "driver");
    if (run?.phase === "queued") ({ run } = await this.#runs.submit(id, { type: "start" }));
    const isOurs = (now: Run): boolean => this.#isAmong(ownersOf(now));
    if (!run || !isOurs(run) || this.#taken.has(id)) return;
    this.#surroundings.log.info(`Took ${id}.`);
    this.#taken.add(id);
    try {
      await this.#runs.attend(id, "driver", (now) => !isOurs(now), { signal });
    } finally {
      this.#taken.delete(id);
    }
  }

  #isAmong(owners: Owner[]): boolean {
    return owners.some((owner) => isSameOwner(owner, this.#self.owner));
  }
}
