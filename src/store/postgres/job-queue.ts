// graphile-worker hands each job to one worker with a free slot. Its rows are only invitations: the run says what is
// to be done and its claims say by whom, so an invitation that is lost is made again, and one too many does nothing.
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, runMigrations, runTaskList, type WorkerEvents } from "graphile-worker";
import type { JobQueue } from "../team.ts";
import { type Database, openPool, SILENCE_MS } from "./database.ts";

const SCHEMA = "stepgate_jobs";
const TASK = "attend";
const POLL_MS = 1000;
const STOP_WITHIN_MS = 500;
/** A worker that has held an invitation this long without claiming the job is not going to. */
const CLAIM_WITHIN = "3 seconds";

export async function openJobQueue(
  database: Database,
  slots: number,
  attend: (id: string) => Promise<void>,
): Promise<JobQueue> {
  const pgPool = openPool({ ...database.config, max: 3, query_timeout: 2 * SILENCE_MS, allowExitOnIdle: true });
  // The patrol reports a database that is away, once. The library would on every poll.
  const options = { schema: SCHEMA, logger: new Logger(() => () => {}), noHandleSignals: true };
  await runMigrations({ ...options, pgPool }).catch((error) => pgPool.end().then(() => Promise.reject(error)));

  const events: WorkerEvents = new EventEmitter();
  // Unless completions are batched, one that fails is an unhandled rejection, which would end the process.
  const preset = { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } };
  const workers = runTaskList(
    { ...options, preset, events, concurrency: slots, pollInterval: POLL_MS },
    { [TASK]: (id) => attend(String(id)) },
    pgPool,
  );
  const end = (): Promise<void> => pgPool.end();
  const ended = workers.promise.then(end, end);

  let hasStopped = false;
  const stop = (): void => {
    if (!hasStopped) Promise.resolve(workers.gracefulShutdown()).catch(() => {});
    hasStopped = true;
  };
  // The library shuts down by itself when it cannot record a completion.
  events.once("pool:gracefulShutdown", () => {
    hasStopped = true;
  });
  // If its first poll fails, the library caches that failure, so the queue must be stopped and opened again.
  events.once("worker:getJob:error", stop);
  for (const sign of ["worker:getJob:empty", "job:start"] as const)
    events.once(sign, () => events.off("worker:getJob:error", stop));

  return {
    hasStopped: () => hasStopped,
    offer: (ids) => database.attempt("offer jobs", () => offer(database, ids)),
    stop() {
      stop();
      return Promise.race([ended, sleep(STOP_WITHIN_MS, undefined, { ref: false })]);
    },
  };
}

async function offer({ query }: Database, ids: string[]): Promise<void> {
  // The library would leave a dead worker's invitations locked for four hours.
  await query({
    text: `
      select ${SCHEMA}.force_unlock_workers(array_agg(distinct locked_by)) from ${SCHEMA}.jobs
      where key = any($1) and locked_at < now() - interval '${CLAIM_WITHIN}' having count(*) > 0`,
    values: [ids],
  });
  // Dated from the run's creation, so that a job that is taken over goes ahead of those that have not started.
  await query({
    text: `
      select count(${SCHEMA}.add_job(
        '${TASK}', to_json(id), run_at => least(created_at::timestamptz, now()), max_attempts => 32767,
        job_key => id, job_key_mode => 'unsafe_dedupe'
      ))
      from (
        select id, created_at from stepgate.runs as run
        where id = any($1) and not exists (select from ${SCHEMA}.jobs where key = run.id collate "default")
        order by id
      ) as uninvited`,
    values: [ids],
  });
}
