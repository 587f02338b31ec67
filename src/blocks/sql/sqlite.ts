import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { entryArguments } from "../../support/entry-points.ts";
import type { SqlResult, Statement } from "./driver.ts";
import type { SqliteJob, SqliteTarget } from "./sqlite-job.ts";

// better-sqlite3 blocks its thread and cannot be interrupted, and a worker thread cannot be ended inside a native
// call. Only a process can, so queries run in a few that are kept for reuse.

const MOST_WORKERS = 8;
const IDLE_MS = 30_000;

type Reply = { result: SqlResult } | { error: string };

const idle = new Map<ChildProcess, NodeJS.Timeout>();
const vacancies = new EventEmitter().setMaxListeners(0);
let busy = 0;

/** Runs statements in order on a connection of their own, and gives the last one's result. */
export async function runOnSqlite(
  target: SqliteTarget,
  statements: Statement[],
  signal: AbortSignal,
): Promise<SqlResult> {
  while (busy >= MOST_WORKERS) await once(vacancies, "vacancy", { signal });
  signal.throwIfAborted();
  busy++;
  try {
    const worker = takeWorker();
    const reply = await ask(worker, { ...target, statements }, signal);
    rest(worker);
    if ("error" in reply) throw new Error(reply.error);
    return reply.result;
  } finally {
    busy--;
    vacancies.emit("vacancy");
  }
}

function takeWorker(): ChildProcess {
  const worker = [...idle.keys()].at(-1);
  if (!worker) return startWorker();
  forget(worker);
  worker.ref();
  worker.channel?.ref();
  return worker;
}

function startWorker(): ChildProcess {
  const worker = spawn(process.execPath, entryArguments("sqlite-worker"), {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return worker.on("exit", () => forget(worker)).on("error", () => forget(worker));
}

function rest(worker: ChildProcess): void {
  const retire = (): void => {
    forget(worker);
    worker.kill();
  };
  idle.set(worker, setTimeout(retire, IDLE_MS).unref());
  worker.unref();
  worker.channel?.unref();
}

function forget(worker: ChildProcess): void {
  clearTimeout(idle.get(worker));
  idle.delete(worker);
}

/** An abort settles only once the worker has gone, and its locks with it. */
async function ask(worker: ChildProcess, job: SqliteJob, signal: AbortSignal): Promise<Reply> {
  const kill = (): boolean => worker.kill("SIGKILL");
  const listening = new AbortController();
  signal.addEventListener("abort", kill);
  try {
    worker.send(job);
    const exited = once(worker, "exit", listening).then(([code, cause]) => {
      throw new Error(`The SQLite process ended before it answered (${cause ?? `exit code ${code}`}).`);
    });
    const [reply] = await Promise.race([once(worker, "message", listening), exited]);
    return worker.killed ? await exited : reply;
  } finally {
    listening.abort();
    signal.removeEventListener("abort", kill);
  }
}
