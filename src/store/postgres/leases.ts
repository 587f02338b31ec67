import { LRUCache } from "lru-cache";
import type { Owner } from "../../engine/run.ts";
import { isRunning, pidSpace } from "../../process/identity.ts";
import type { Roster } from "../roster.ts";
import type { JobQueue, Team } from "../team.ts";
import type { Database } from "./database.ts";

const LEASE_SECONDS = 15;
const RENEW_EVERY_MS = 3000;
const TRUST_VERDICT_MS = 1000;
/** Nobody could renew while the database was down, so after a restart everyone gets the time to. */
const STANDS = "greatest(expires_at, pg_postmaster_start_time() + interval '8 seconds') > now()";

/** A process is alive while it keeps renewing its lease. Only the database's clock is consulted. */
export class Leases implements Roster, Team {
  readonly #database: Database;
  /** Only on Linux. Elsewhere a pid space is just the host name, which two machines can share. */
  readonly #pidSpace = process.platform === "linux" ? pidSpace() : undefined;
  readonly #verdicts = new LRUCache<string, { alive: boolean; at: number }>({ max: 10_000 });
  #holder: Owner | undefined;
  #takesJobs = false;
  #renewedAt = 0;
  #renewal: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  async enlist(owner: Owner): Promise<void> {
    this.#holder = owner;
    this.#timer ??= setInterval(() => this.#renew().catch(() => {}), RENEW_EVERY_MS).unref();
    // After a pause or an outage the lease may have lapsed, and a claim made under it would be taken away at once.
    if (Date.now() - this.#renewedAt > 2 * RENEW_EVERY_MS) await this.#renew();
  }

  isAlive({ worker }: Owner): boolean {
    return this.#verdicts.get(worker)?.alive ?? true;
  }

  /** A lease stands or it does not. */
  async settleDoubts(): Promise<void> {}

  /** Finds out about owners that have just been read, for `isAlive`. */
  async lookUp(owners: Owner[]): Promise<void> {
    const doubtful = owners.filter(({ worker }) => {
      const verdict = this.#verdicts.get(worker);
      return worker !== this.#holder?.worker && !(verdict?.alive && Date.now() - verdict.at < TRUST_VERDICT_MS);
    });
    if (doubtful.length === 0) return;
    const standing = await this.#database.query<{ worker: string; pid_space: string | null }>({
      name: "look-up-leases",
      text: `select worker, pid_space from stepgate.leases where worker = any($1) and ${STANDS}`,
      values: [doubtful.map(({ worker }) => worker)],
    });
    for (const owner of doubtful) {
      const lease = standing.find(({ worker }) => worker === owner.worker);
      // The death of a process that we can see need not wait for its lease to run out.
      const alive = lease !== undefined && (lease.pid_space !== this.#pidSpace || isRunning(owner));
      // What ended that lease, such as a jump of the database's clock, may have ended this process's too.
      if (!lease) this.#renewedAt = 0;
      this.#verdicts.set(owner.worker, { alive, at: Date.now() });
    }
  }

  hasJobWorkers(): Promise<boolean> {
    const text = `select from stepgate.leases where takes_jobs and ${STANDS} limit 1`;
    return this.#database.attempt("look for workers", async () => (await this.#database.query({ text })).length > 0);
  }

  takeJobs(owner: Owner, slots: number, attend: (id: string) => Promise<void>): Promise<JobQueue> {
    return this.#database.attempt("start taking jobs", async () => {
      this.#takesJobs = true;
      this.#renewedAt = 0;
      await this.enlist(owner);
      return (await import("./job-queue.ts")).openJobQueue(this.#database, slots, attend);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    if (!this.#holder) return;
    await this.#renewal?.catch(() => {});
    const text = "delete from stepgate.leases where worker = $1";
    // If this fails, the lease runs out by itself.
    await this.#database.query({ text, values: [this.#holder.worker] }).catch(() => {});
  }

  #renew(): Promise<void> {
    const began = Date.now();
    this.#renewal ??= this.#database
      .attempt("renew a lease", async () => {
        await this.#database.query({
          name: "renew-lease",
          text: `
            insert into stepgate.leases (worker, pid_space, takes_jobs, expires_at)
            values ($1, $2, $3, now() + interval '${LEASE_SECONDS} seconds')
            on conflict (worker) do update set takes_jobs = excluded.takes_jobs, expires_at = excluded.expires_at`,
          values: [this.#holder?.worker, this.#pidSpace, this.#takesJobs],
        });
        this.#renewedAt = began;
      })
      .finally(() => {
        this.#renewal = undefined;
      });
    return this.#renewal;
  }
}
