import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { blocksDocument, child, prompt, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { needsPostgres } from "../support/postgres.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { dist, stepgate } from "../support/server.js";
import { mark, newTeam, startWorker, until, withRoundsSeen } from "./team.js";

const after = (id) => ({ depends_on: [id] });
const DOCUMENTS = [
  blocksDocument([mark("only")], { name: "quick" }),
  blocksDocument(
    [
      mark("first"),
      mark("held", `${until("go")}; touch $SHARED/ended@$TEST_HOST`, after("first")),
      mark("last", "true", after("held")),
    ],
    {
      name: "held",
    },
  ),
  blocksDocument([child("inner", "held")], { name: "nested" }),
  blocksDocument([prompt("ask", "Go on?"), mark("then", "true", after("ask"))], { name: "asks" }),
  blocksDocument([shell("where", "touch made-here")], { name: "touches" }),
];

async function given(t) {
  const team = await newTeam(DOCUMENTS);
  const reaches = (line) => eventually(() => team.trail().includes(line));
  return {
    ...team,
    reaches,
    go: () => writeFiles(team.shared, { go: "" }),
    ann: await startAutomation(t, team.machine("ann")),
  };
}

describe("a team's jobs", { ...needsPostgres, concurrency: 4 }, () => {
  test("a killed worker's job goes on elsewhere, from the block that was interrupted, even inside a child", async (t) => {
    const { machine, ann, trail, reaches, go } = await given(t);
    const one = await startWorker(t, machine("one"));
    const job = await ann.submit("nested");
    await reaches("held@one");
    await startWorker(t, machine("two"));
    await one.stop("SIGKILL");
    await reaches("held@two");
    go();
    await ann.jobWhen(job, "completed");
    assert.deepEqual(trail(), ["first@one", "held@one", "held@two", "last@two"]);
  });

  test("a worker that was only paused cannot commit once its job is taken over", async (t) => {
    const { machine, ann, trail, reaches, go, sql, shared } = await given(t);
    const one = await startWorker(t, machine("one", { WORKFLOWS_JOB_QUEUE_WORKERS: "1" }));
    const job = await ann.submit("held");
    await reaches("held@one");
    const two = await startWorker(t, machine("two"));
    one.child.kill("SIGSTOP");
    await reaches("held@two");
    // The first worker gets in first with a finished block, and under a claim that no longer stands.
    two.child.kill("SIGSTOP");
    const revision = () => sql(`select revision from stepgate.runs where id = '${job.job_id}'`);
    const before = await revision();
    go();
    await eventually(() => existsSync(join(shared, "ended@one")));
    one.child.kill("SIGCONT");
    // It has one slot, so it takes another job only when it has done all that it will with this one.
    await ann.jobWhen(await ann.submit("quick"), "completed");
    assert.deepEqual(await revision(), before);
    two.child.kill("SIGCONT");
    await ann.jobWhen(job, "completed");
    assert.deepEqual(trail(), ["first@one", "held@one", "held@two", "only@one", "last@two"]);
  });

  test("workers share the jobs, each within its slots, and none runs twice", async (t) => {
    const { machine, ann, trail, go, sql } = await given(t);
    const slots = { WORKFLOWS_JOB_QUEUE_WORKERS: "2" };
    const workers = await Promise.all(["one", "two"].map((host) => withRoundsSeen(t, machine(host, slots))));
    await Promise.all(workers.map((worker) => startWorker(t, worker)));
    const jobs = await Promise.all(Array.from({ length: 6 }, () => ann.submit("held")));
    const hostsAt = (block) =>
      trail()
        .flatMap((line) => line.split(`${block}@`)[1] ?? [])
        .sort();
    await eventually(() => hostsAt("held").length >= 4);
    // One round offers the jobs that are left, and by the end of the next a free slot would have taken one.
    await Promise.all(workers.map(({ makesRound }) => makesRound().then(makesRound)));
    assert.equal((await sql("select from stepgate.runs where status = 'queued'")).length, 2);
    assert.deepEqual(hostsAt("held"), ["one", "one", "two", "two"]);
    go();
    for (const job of jobs) await ann.jobWhen(job, "completed");
    assert.equal(trail().length, 18);
    assert.equal(
      trail().some((line) => line.endsWith("@ann")),
      false,
    );
  });

  test("with no worker, a stdio server runs its own jobs and nobody else's", async (t) => {
    const { machine, ann, trail, reaches, go } = await given(t);
    const job = await ann.submit("held");
    await reaches("held@ann");
    await ann.close();
    const bob = await startAutomation(t, await withRoundsSeen(t, { ...machine("bob"), cwd: ann.project.cwd }));
    await bob.job(job);
    await stepgate(bob.project, "show", job.job_id);
    await bob.project.makesRound();
    go();
    await (await startAutomation(t, ann.project)).jobWhen(job, "completed");
    assert.deepEqual(trail(), ["first@ann", "held@ann", "held@ann", "last@ann"]);
  });

  test("a worker that is told to stop hands its job on", async (t) => {
    const { machine, ann, reaches, sql } = await given(t);
    const one = await startWorker(t, machine("one"));
    await ann.submit("held");
    await reaches("held@one");
    await startWorker(t, machine("two"));
    assert.deepEqual(await one.stop(), [0, null]);
    assert.equal((await sql("select from stepgate.leases")).length, 1);
    await reaches("held@two");
  });

  test("a job that is cancelled, or runs out of time, frees its slot", async (t) => {
    const { machine, ann, reaches } = await given(t);
    await startWorker(t, machine("one", { WORKFLOWS_JOB_QUEUE_WORKERS: "1" }));
    const cancelled = await ann.submit("held");
    await reaches("held@one");
    const [late, next] = [await ann.submit("held", { timeout: 1 }), await ann.submit("quick")];
    await ann.call("cancel_job", { job_id: cancelled.job_id });
    assert.match((await ann.jobWhen(late, "failed")).error, /timed out/);
    await ann.jobWhen(next, "completed");
  });

  test("a damaged job holds up no other", async (t) => {
    const { machine, ann, sql, reaches } = await given(t);
    // Long enough for a slow machine to reach the block and be killed first.
    await ann.submit("held", { timeout: 5 });
    await reaches("held@ann");
    await ann.kill();
    await sql("update stepgate.records set events = 'damaged' where revision = 2");
    const one = await withRoundsSeen(t, machine("one"));
    await startWorker(t, one);
    const bob = await startAutomation(t, machine("bob"));
    // The worker meets the damage when it tries to fail the job for running out of time.
    const overdue =
      "select from stepgate.runs where (summary::json->>'started_at')::timestamptz < now() - interval '5 s'";
    await eventually(async () => (await sql(overdue)).length > 0);
    await one.makesRound();
    await bob.jobWhen(await bob.submit("quick"), "completed");
  });

  test("a paused job holds no slot, and can be resumed from another machine", async (t) => {
    const { machine, ann, trail } = await given(t);
    await startWorker(t, machine("one", { WORKFLOWS_JOB_QUEUE_WORKERS: "1" }));
    const job = await ann.submit("asks");
    await ann.jobWhen(job, "paused");
    await ann.jobWhen(await ann.submit("quick"), "completed");
    await (await startAutomation(t, machine("bob"))).resume(job, "yes");
    assert.deepEqual(trail(), ["only@one", "then@bob"]);
  });

  test("a job works in its submitter's folder if the worker has it, and otherwise in the worker's", async (t) => {
    const { machine, ann } = await given(t);
    const one = machine("one");
    const has = ({ cwd }) => existsSync(join(cwd, "made-here"));
    const worker = await startWorker(t, one);
    await ann.jobWhen(await ann.submit("touches"), "completed");
    assert.deepEqual([has(ann.project), has(one)], [true, false]);
    worker.child.kill("SIGSTOP");
    const job = await ann.submit("touches");
    rmSync(ann.project.cwd, { recursive: true });
    worker.child.kill("SIGCONT");
    await ann.jobWhen(job, "completed");
    assert.equal(has(one), true);
  });
});

test("a worker without a database says that it takes no jobs", async (t) => {
  const worker = spawn(process.execPath, [dist("cli.js"), "worker"], scratchProject());
  t.after(() => worker.kill());
  const [warning] = await once(worker.stderr, "data");
  assert.match(String(warning), /WORKFLOWS_DATABASE_URL is not set, so this worker takes no team's jobs/);
});
