// A user upgrades with work in every state. The first release writes it all, and this one carries it on.
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { newDatabase } from "../store/database.js";
import { blocksDocument, child, projectWith, prompt, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { makeRepository } from "../support/git.js";
import { needsPostgres } from "../support/postgres.js";
import { buildRelease, FIRST_RELEASE, needsRelease } from "../support/releases.js";
import { writeFiles } from "../support/scratch.js";
import { activeIds, stepgate } from "../support/server.js";

const UNTIL_GO = "echo started >> trail; until [ -e go ]; do sleep 0.05; done";
const after = (id) => ({ depends_on: [id] });
const DOCUMENTS = [
  JSON.stringify({
    name: "gated",
    inputs: { slow: { default: "no" } },
    steps: [
      { id: "build", protect: "test.txt", verify: [`[ $INPUT_SLOW = no ] || { ${UNTIL_GO}; }`, "test -e built"] },
      { id: "review", approval: true },
      { id: "ship", type: "Shell", inputs: { command: "echo shipped" } },
    ],
  }),
  blocksDocument([prompt("ask", "Colour?")], { name: "asks", outputs: { colour: "{{blocks.ask.outputs.response}}" } }),
  blocksDocument([child("call", "asks")], { name: "parent", outputs: { colour: "{{blocks.call.outputs.colour}}" } }),
  blocksDocument([shell("once", "echo once >> trail"), shell("slow", UNTIL_GO, after("once"))], { name: "slow" }),
  blocksDocument([shell("quick", "true")], { name: "quick" }),
];
const PLAIN = {
  name: "plain",
  steps: [
    { id: "a", max_attempts: 2 },
    { id: "b", group: "g" },
    { id: "c", group: "g" },
  ],
};
const SCOPE = { palace: "shop", wing: "api", room: "orders", compartment: "notes" };

async function leaveWork(t, project) {
  const server = await startAutomation(t, project);
  const gated = (inputs) => server.call("start_workflow", { workflow: "gated", inputs });
  const plain = async (...reports) => {
    const run = await server.start(PLAIN);
    for (const [step, status] of reports) await server.report(run, step, { status });
    return run;
  };
  await stepgate(project, "trust", "gated");
  const runs = {
    begun: await plain(),
    retrying: await plain(["a", "failure"]),
    inGroup: await plain(["a"], ["b"]),
    failed: await plain(["a", "failure"], ["a", "failure"]),
    completed: await plain(["a"], ["b"], ["c"]),
    cancelled: await plain(),
    protecting: await gated(),
    waiting: await gated(),
    checking: await gated({ slow: "yes" }),
  };
  await server.call("cancel_run", { run_id: runs.cancelled.run_id, reason: "Not now" });
  for (const step of ["build", "review"]) await server.report(runs.waiting, step);
  server.report(runs.checking, "build").catch(() => {});
  const jobs = {
    paused: await server.call("execute_workflow", { workflow: "parent" }),
    running: await server.submit("slow"),
    queued: await server.submit("quick"),
  };
  const record = { format: "raw", content: "Orders are paged by cursor", memory_tier: "direct" };
  await server.call("memory", { operation: "ingest", scope: SCOPE, record });
  await eventually(() => project.lines("trail").length === 3);
  assert.equal((await server.job(jobs.queued)).status, "queued");
  await server.kill();
  return { runs, jobs };
}

describe("work that the first release left", needsRelease(FIRST_RELEASE), () => {
  let release;
  before(() => {
    release = buildRelease(FIRST_RELEASE);
  });

  for (const [store, options, envOf] of [
    ["files", {}, async () => ({})],
    ["PostgreSQL", needsPostgres, async () => ({ WORKFLOWS_DATABASE_URL: (await newDatabase()).url })],
  ]) {
    test(`in ${store} is all carried to its end`, options, async (t) => {
      const project = projectWith(DOCUMENTS, { WORKFLOWS_JOB_QUEUE_WORKERS: "1", ...(await envOf()) });
      writeFiles(project.cwd, { "test.txt": "strict", built: "" });
      makeRepository(project);
      const { runs, jobs } = await leaveWork(t, { ...project, built: release });

      writeFiles(project.cwd, { go: "" });
      const server = await startAutomation(t, project);
      const statuses = await Promise.all(Object.values(runs).map(async (run) => (await server.status(run)).status));
      assert.deepEqual(statuses, [
        ...Array(3).fill("running"),
        "failed",
        "completed",
        "cancelled",
        "running",
        "waiting",
        "running",
      ]);

      assert.equal((await server.status(runs.retrying)).active[0].attempt, 2);
      assert.deepEqual(activeIds(await server.status(runs.inGroup)), ["c"]);
      for (const { run_id } of [runs.failed, runs.cancelled]) await stepgate(project, "rewind", run_id, "a");
      writeFiles(project.cwd, { "test.txt": "lax" });
      assert.match((await server.report(runs.protecting, "build")).next, /was not accepted.*test\.txt/);
      writeFiles(project.cwd, { "test.txt": "strict" });
      await eventually(async () => !(await server.status(runs.checking)).active[0].checking);
      assert.equal((await server.status(runs.checking)).active[0].attempt, 1);

      await stepgate(project, "trust", "gated");
      const trusted = await server.call("start_workflow", { workflow: "gated" });
      for (const run of [...Object.values(runs), trusted]) {
        await eventually(async () => {
          const { status, active } = await server.status(run);
          if (status === "waiting") await stepgate(project, "approve", run.run_id, "review");
          else if (active[0] && !active[0].type) await server.report(run, active[0].id);
          return status === "completed";
        });
      }

      assert.deepEqual((await server.resume(jobs.paused, "green")).outputs, { colour: "green" });
      for (const job of [jobs.running, jobs.queued]) await server.jobWhen(job, "completed");
      assert.deepEqual(
        project.lines("trail").filter((line) => line === "once"),
        ["once"],
      );
      const found = await server.call("memory", { operation: "query", scope: SCOPE, query: { text: "paging orders" } });
      assert.match(JSON.stringify(found), /Orders are paged by cursor/);
    });
  }
});
