import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { startOf } from "../../src/process/identity.ts";
import { blocksDocument, projectWith, prompt, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";

const LIBRARY = [
  blocksDocument([shell("a", "echo ran >> quick")], { name: "quick", outputs: { n: "{{ 1 }}" } }),
  blocksDocument([shell("a", "sleep 60 & echo $! >> pids; wait")], { name: "endless" }),
  blocksDocument([shell("a", "true", { condition: "{{ 1 }}" })], { name: "doomed" }),
  blocksDocument([prompt("a", "Go?")], { name: "asks" }),
  "name: by-hand\nsteps: [{id: a}]",
];
const hasEnded = (pid) => eventually(() => startOf(Number(pid)) === undefined);

test("a job is queued, runs, and is listed with its result", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY));
  const submitted = await server.submit("quick");
  assert.deepEqual(
    { ...submitted, job_id: "", message: "" },
    { job_id: "", workflow: "quick", status: "queued", timeout: 3600, message: "" },
  );
  const job = await server.jobWhen(submitted, "completed");
  assert.deepEqual([job.outputs, job.error, existsSync(job.result_file)], [{ n: 1 }, null, true]);
  assert.ok(job.created_at <= job.started_at && job.started_at <= job.completed_at);

  assert.match((await server.jobWhen(await server.submit("doomed"), "failed")).error, /condition/);
  assert.match((await server.jobWhen(await server.submit("nothing"), "failed")).error, /not found/);
  await server.call("execute_workflow", { workflow: "quick" });
  await server.call("execute_workflow", { workflow: "asks" });

  const { jobs, total, filtered } = await server.call("list_jobs");
  assert.deepEqual(
    jobs.map(({ workflow, status }) => `${workflow} ${status}`),
    ["asks paused", "nothing failed", "doomed failed", "quick completed"],
  );
  assert.deepEqual([total, filtered], [3, 4]);
  assert.equal((await server.call("list_jobs", { status: "paused" })).filtered, 1);
  const { job_queue } = await server.call("get_queue_stats");
  assert.deepEqual(job_queue, {
    total_jobs: 3,
    completed_jobs: 1,
    failed_jobs: 2,
    cancelled_jobs: 0,
    queue_size: 0,
    active_workers: 3,
  });
  assert.equal((await server.job({ job_id: "job_1a2b3c4d" })).error, "Job not found");

  const elsewhere = await startAutomation(t, { ...projectWith(), env: server.project.env });
  assert.deepEqual((await elsewhere.call("list_jobs")).jobs, []);
});

test("cancelling ends a job's commands and frees its worker, and a cancelled queued job never runs", async (t) => {
  const project = projectWith(LIBRARY, { WORKFLOWS_JOB_QUEUE_WORKERS: "1", WORKFLOWS_MAX_CONCURRENT_JOBS: "3" });
  const server = await startAutomation(t, project);
  const [running, dropped, last] = [
    await server.submit("endless"),
    await server.submit("quick"),
    await server.submit("quick"),
  ];
  const pid = await eventually(() => project.lines("pids")[0]);
  const full = await server.callTool("execute_workflow", { workflow: "quick", mode: "async" });
  assert.deepEqual([full.isError, (await server.job(last)).status], [true, "queued"]);

  const other = await startAutomation(t, project);
  for (const { job_id } of [dropped, running])
    assert.equal((await other.call("cancel_job", { job_id })).cancelled, true);
  await hasEnded(pid);
  await server.jobWhen(last, "completed");
  assert.deepEqual(project.lines("quick"), ["ran"]);
  assert.equal((await server.call("cancel_job", { job_id: last.job_id })).cancelled, false);
});

test("a job that runs out of time fails, and its commands end", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY));
  const { error } = await server.jobWhen(await server.submit("endless", { timeout: 2 }), "failed");
  assert.match(error, /timed out after 2 seconds/);
  await hasEnded(server.project.lines("pids")[0]);
});

test("the history settings delete ended jobs only", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY, { WORKFLOWS_JOB_HISTORY_MAX: "1" }));
  await server.report(await server.call("start_workflow", { workflow: "by-hand" }), "a");
  const paused = await server.call("execute_workflow", { workflow: "asks" });
  await server.jobWhen(await server.submit("quick"), "completed");
  const latest = await server.jobWhen(await server.submit("quick"), "completed");
  const idsOn = async ({ call }) => (await call("list_jobs")).jobs.map(({ id }) => id);
  assert.deepEqual(await idsOn(server), [latest.id, paused.job_id]);

  assert.deepEqual(await idsOn(await startAutomation(t, server.project, { WORKFLOWS_JOB_HISTORY_TTL: "0" })), [
    paused.job_id,
  ]);
  assert.equal((await server.call("list_runs", { query: "by-hand" })).total, 1);
});

test("with the queue off, async calls, pauses and the job tools fail, and the rest works", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY, { WORKFLOWS_JOB_QUEUE_ENABLED: "false" }));
  for (const result of [
    await server.submit("quick"),
    await server.call("execute_workflow", { workflow: "asks" }),
    await server.call("list_jobs"),
  ]) {
    assert.match(result.error, /WORKFLOWS_JOB_QUEUE_ENABLED/);
  }
  assert.equal((await server.call("execute_workflow", { workflow: "quick" })).status, "success");
});

test("the automation tools are no way round a step workflow's gates", async (t) => {
  const server = await startAutomation(t, projectWith(LIBRARY));
  const { run_id: job_id } = await server.call("start_workflow", { workflow: "by-hand" });
  const calls = [
    ["execute_workflow", { workflow: "by-hand" }, /start_workflow/],
    ["execute_workflow", { workflow: "by-hand", mode: "async" }, /start_workflow/],
    ["execute_inline_workflow", { workflow_yaml: LIBRARY.at(-1) }, /start_workflow/],
    ["resume_workflow", { job_id }, /report_step_result/],
    ["get_job_status", { job_id }, /get_run_status/],
    ["cancel_job", { job_id }, /cancel_run/],
  ];
  for (const [tool, args, rightTool] of calls) assert.match((await server.call(tool, args)).error, rightTool);
  assert.match((await server.call("start_workflow", { workflow: "quick" })).refused.message, /execute_workflow/);
});
