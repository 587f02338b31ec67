import { join } from "node:path";
import { clip } from "../../base/text.ts";
import { ioQueueStats } from "../../blocks/files/io-queue.ts";
import { AGENT, hasEnded, type RunStatus } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { writeDebugLog } from "../../runtime/jobs/debug-log.ts";
import { failedBlocks, jobOutcome, jobRow, runResult } from "../../view/job.ts";
import { type Handler, json } from "./replies.ts";

export const getJobStatus: Handler<{ job_id: string }> = async (runtime, { job_id }) => {
  const run = await (await runtime.jobs()).find(job_id, "get_run_status");
  const { databaseUrl, runsDir } = runtime.settings;
  const result_file = databaseUrl ? null : join(runsDir, `${run.id}.json`);
  const logfile =
    run.debug && hasEnded(run.phase) ? writeDebugLog(run, runResult(run).status, runtime.settings) : undefined;
  return json({ ...jobRow(summarize(run)), ...jobOutcome(run), result_file, logfile }, failedBlocks(run));
};

export const cancelJob: Handler<{ job_id: string }> = async (runtime, { job_id }) => {
  const run = await (await runtime.jobs()).find(job_id, "cancel_run");
  if (hasEnded(run.phase)) return json({ job_id, cancelled: false, message: `The job is already ${run.phase}.` });
  const { refusal } = await runtime.send(job_id, { type: "cancel", by: AGENT });
  return json({ job_id, cancelled: !refusal, message: refusal?.message ?? "The job is cancelled." });
};

export const listJobs: Handler<{ status?: RunStatus | "paused"; limit: number }> = async (
  runtime,
  { status, limit },
) => {
  const jobs = await runtime.jobs();
  const { runs } = await jobs.list(status && [status === "paused" ? "waiting" : status], limit);
  const rows = runs.map((run) => ({
    ...jobRow(run),
    error_summary: run.status === "failed" ? clip(run.reason ?? "", 200) : null,
  }));
  return json({ jobs: rows, total: await jobs.count({ queued: true }), filtered: rows.length });
};

export const getQueueStats: Handler<object> = async (runtime) => {
  const jobs = await runtime.jobs();
  const count = (status?: RunStatus): Promise<number> => jobs.count({ queued: true, statuses: status && [status] });
  const { jobQueue, jobSlots } = runtime.settings.automation;
  return json({
    io_queue: ioQueueStats(),
    job_queue: {
      total_jobs: await count(),
      completed_jobs: await count("completed"),
      failed_jobs: await count("failed"),
      cancelled_jobs: await count("cancelled"),
      queue_size: await count("queued"),
      active_workers: jobQueue ? jobSlots : 0,
    },
  });
};
