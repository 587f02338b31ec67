import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { entryArguments } from "../../support/entry-points.ts";
import type { SqlResult, Statement } from "./driver.ts";
import type { SqliteJob, SqliteTarget } from "./sqlite-job.ts";

// better-sqlite3 blocks its thread and cannot be interrupted, and a worker thread cannot be ended inside a native
// call. Only a process can, so queries run in a few that are kept for reuse.

const MOST_HELPERS = 8;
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
  while (busy >= MOST_HELPERS) await once(vacancies, "vacancy", { signal });
  signal.throwIfAborted();
  busy++;
  try {
    const helper = takeHelper();
    const reply = await ask(helper, { ...target, statements }, signal);
    rest(helper);
    if ("error" in reply) throw new Error(reply.error);
    return reply.result;
  } finally {
    busy--;
    vacancies.emit("vacancy");
  }
}

function takeHelper(): ChildProcess {
  const helper = [...idle.keys()].at(-1);
  if (!helper) return startHelper();
  forget(helper);
  helper.ref();
  helper.channel?.ref();
  return helper;
}

function startHelper(): ChildProcess {
  const helper = spawn(process.execPath, entryArguments("sqlite-process"), {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  return helper.on("exit", () => forget(helper)).on("error", () => forget(helper));
}

function rest(helper: ChildProcess): void {
  const retire = (): void => {
    forget(helper);
    helper.kill();
  };
  idle.set(helper, setTimeout(retire, IDLE_MS).unref());
  helper.unref();
  helper.channel?.unref();
}

function forget(helper: ChildProcess): void {
  clearTimeout(idle.get(helper));
  idle.delete(helper);
}

/** After an abort it waits for the helper to exit, so that the helper's locks are released. */
async function ask(helper: ChildProcess, job: SqliteJob, signal: AbortSignal): Promise<Reply> {
  const kill = (): boolean => helper.kill("SIGKILL");
  const listening = new AbortController();
  signal.addEventListener("abort", kill);
  try {
    helper.send(job);
    const exited = once(helper, "exit", listening).then(([code, cause]) => {
      throw new Error(`The SQLite process ended before it answered (${cause ?? `exit code ${code}`}).`);
    });
    const [reply] = await Promise.race([once(helper, "message", listening), exited]);
    return helper.killed ? await exited : reply;
  } finally {
    listening.abort();
    signal.removeEventListener("abort", kill);
  }
}
