// The process in which the Sql block runs SQLite, one job at a time.
import { Worker } from "node:worker_threads";
import { runSqliteJob, type SqliteJob } from "./blocks/sql/sqlite-job.ts";
import { messageOf } from "./support/errors.ts";

// A query can hold the main thread for ever, so it takes another thread to notice that the server was killed.
const WATCHDOG = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, "SIGKILL"), 500)`;
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();

process.on("message", async (job: SqliteJob) => {
  const reply = await runSqliteJob(job).then(
    (result) => ({ result }),
    (error) => ({ error: messageOf(error) }),
  );
  process.send?.(reply);
});
