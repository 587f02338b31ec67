import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { startOf } from "../../src/process/identity.ts";
import { PostgresStore } from "../../src/store/postgres/postgres-store.ts";
import { postgres } from "../store/database.js";
import { blocksDocument, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { needsPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { mark, newTeam, startWorker, until } from "./team.js";

const SEED = Number(process.env.SEED ?? 1);
const OUTAGE_MS = 2500;
const idsUpTo = (count) => Array.from({ length: count }, (_, n) => `s${n}`);

async function eventsOf(url, id, type) {
  const store = new PostgresStore(url);
  const records = await store.history(id, 0, 1000).finally(() => store.close());
  return records.flatMap(({ events }) => events.filter((event) => event.type === type));
}

test(
  "a database that crashes under load loses nothing that was acknowledged, and counts nothing twice",
  needsPostgres,
  async (t) => {
    const { machine, url } = await newTeam();
    const servers = [await startServer(t, machine("one")), await startServer(t, machine("two"))];
    const ids = idsUpTo(25);
    const workflow = { name: "long", steps: ids.map((id) => ({ id, instruction: id })) };
    const runs = await Promise.all(Array.from({ length: 10 }, (_, n) => servers[n % 2].start(workflow)));
    let [acknowledged, failed] = [0, 0];
    const agents = runs.map(async (run, n) => {
      for (const id of ids) {
        for (let wasUnsure = false; ; wasUnsure = true) {
          const { refused } = await servers[n % 2].report(run, id);
          // A report that failed may have been stored all the same, and is then refused the second time.
          if (!refused || (wasUnsure && ["step_not_active", "run_ended"].includes(refused.code))) break;
          assert.equal(refused.code, "storage_error");
          failed += 1;
          await sleep(50);
        }
        acknowledged += 1;
      }
    });
    await eventually(() => acknowledged >= 40);
    await (await postgres()).halt();
    await eventually(() => failed >= runs.length).finally((await postgres()).start);
    await Promise.all(agents);
    for (const { run_id } of runs) {
      assert.deepEqual(
        (await eventsOf(url, run_id, "stepSucceeded")).map(({ step }) => step),
        ids,
      );
    }
  },
);

test("serve reports an outage in /health, and its job comes through it", needsPostgres, async (t) => {
  const blocks = [mark("held", `echo $$ > pid; ${until("go")}`), mark("last", "true", { depends_on: ["held"] })];
  const { machine, shared, trail } = await newTeam([
    blocksDocument(blocks, { name: "held" }),
    blocksDocument([mark("next")], { name: "next" }),
  ]);
  const port = await freePort();
  const serve = await startWorker(t, machine("serve", { WORKFLOWS_LOG_FORMAT: "json" }), [
    "serve",
    "--port",
    String(port),
  ]);
  const health = async () => (await fetch(`http://127.0.0.1:${port}/health`)).status;
  const ann = await startAutomation(t, machine("ann"));
  const job = await ann.submit("held");
  const pid = Number(await eventually(() => ann.project.lines("pid")[0]));
  assert.equal(await health(), 200);

  const database = await postgres();
  await database.halt();
  try {
    assert.equal(await health(), 503);
    writeFiles(shared, { go: "" });
    await eventually(() => /"level":"warning","message":"Could not .* in PostgreSQL/.test(serve.output()));
    await eventually(() => startOf(pid) === undefined);
    // The block has ended with nowhere to store its result, and the outage outlasts several tries.
    await sleep(OUTAGE_MS);
  } finally {
    await database.start();
  }
  await eventually(async () => (await health()) === 200);
  await ann.jobWhen(job, "completed");
  await ann.jobWhen(await ann.submit("next"), "completed");
  assert.deepEqual(trail(), ["held@serve", "last@serve", "next@serve"]);
});

test(`workers that are killed and paused at random finish each block once (SEED=${SEED})`, needsPostgres, async (t) => {
  const ids = idsUpTo(6);
  const chain = ids.map((id, n) =>
    shell(id, `echo {{inputs.job}}-${id} >> $SHARED/trail; sleep 0.3`, { depends_on: ids.slice(0, n) }),
  );
  const { machine, url, sql, trail } = await newTeam([
    blocksDocument(chain, { name: "chain", inputs: { job: { type: "num", description: "Which" } } }),
  ]);
  const slots = { WORKFLOWS_JOB_QUEUE_WORKERS: "2" };
  const workers = await Promise.all(["one", "two", "three"].map((host) => startWorker(t, machine(host, slots))));
  const ann = await startAutomation(t, machine("ann"));
  // No lease lapses just after a restart.
  await eventually(
    async () => (await sql("select from pg_postmaster_start_time() as t where t < now() - interval '8 s'")).length > 0,
  );
  const jobs = await Promise.all(Array.from({ length: 16 }, (_, job) => ann.submit("chain", { inputs: { job } })));
  // Spares the test the wait. A worker that is alive renews its lease, and may lose a job meanwhile like a paused one.
  const expireLeases = () => sql("update stepgate.leases set expires_at = now()");

  const faults = fc.sample(fc.record({ victim: fc.nat(2), waitMs: fc.nat(400) }), { seed: SEED, numRuns: 6 });
  for (const [round, { victim, waitMs }] of faults.entries()) {
    await sleep(waitMs);
    const { child, stop } = workers[victim];
    if (round % 2 === 0) await stop("SIGKILL");
    else child.kill("SIGSTOP");
    await expireLeases();
    if (round % 2 === 0) workers[victim] = await startWorker(t, machine(`new-${round}`, slots));
    else await sleep(2000).then(() => child.kill("SIGCONT"));
  }

  let interrupted = 0;
  for (const job of jobs) {
    await ann.jobWhen(job, "completed");
    assert.deepEqual(
      (await eventsOf(url, job.job_id, "stepSucceeded")).map(({ step }) => step),
      ids,
    );
    interrupted += (await eventsOf(url, job.job_id, "claimReleased")).length;
  }
  assert.ok(interrupted > 0, "no fault hit a job");
  assert.equal(new Set(trail()).size, jobs.length * ids.length);
  assert.ok(
    trail().length <= jobs.length * ids.length + interrupted,
    "a block ran again without having been interrupted",
  );
});
