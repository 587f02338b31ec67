import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { eventually } from "../support/eventually.js";
import { needsPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";
import { startProxy } from "./proxy.js";
import { mark, newTeam, startWorker, until, withRoundsSeen } from "./team.js";

const step = (id, more) => ({ id, instruction: `Do ${id}`, ...more });
const THREE = { name: "three", steps: ["a", "b", "c"].map((id) => step(id)) };
const gated = (second) => ({ name: "gated", steps: [step("plan", { approval: true }), second, step("end")] });

/** Ann's agent has started the workflow. `beside` gives other machines that have a folder of the same path. */
async function given(t, workflow) {
  const team = await newTeam();
  const project = team.machine("ann");
  writeFiles(project.cwd, { "flow.yaml": JSON.stringify(workflow), "test.js": "strict" });
  await stepgate(project, "trust", "flow.yaml");
  const ann = await startServer(t, project);
  const run = await ann.call("start_workflow", { path: "flow.yaml" });
  assert.equal(run.refused, undefined);
  return { ...team, project, ann, run, beside: (host) => ({ ...team.machine(host), cwd: project.cwd }) };
}

describe("a team's step workflows", { ...needsPostgres, concurrency: 3 }, () => {
  test("a server never answers from a run that another has since moved on", async (t) => {
    const { machine, ann, run, project } = await given(t, THREE);
    const bob = await startServer(t, machine("bob"));
    await bob.report(run, "a");
    assert.deepEqual(activeIds(await ann.report(run, "b")), ["c"]);
    assert.equal((await bob.report(run, "b")).refused.code, "step_not_active");
    assert.equal(existsSync(`${project.runsDir}/${run.run_id}.json`), false);
  });

  test("a report is one statement, and counts once though its answer is lost", async (t) => {
    const { machine, url, sql } = await newTeam();
    const proxy = await startProxy(t, url);
    const ann = await startServer(t, machine("ann", { WORKFLOWS_DATABASE_URL: proxy.url }));
    const run = await ann.start(THREE);
    proxy.sent.length = 0;
    await ann.report(run, "a");
    assert.equal(proxy.sent.filter((bytes) => bytes.includes(run.run_id)).length, 1);

    const [reply] = await Promise.all([ann.report(run, "b"), proxy.loseAnswerTo("did b")]);
    assert.deepEqual([reply.refused, activeIds(reply)], [undefined, ["c"]]);
    assert.equal((await sql("select from stepgate.records")).length, 3);
  });

  test("a waiting agent hears of a change though its server's connections were cut", async (t) => {
    const { machine, ann, run, sql, name } = await given(t, THREE);
    const waiting = ann.status(run, { wait_seconds: 50 });
    await eventually(async () => (await sql("select from stepgate.live")).length > 0);
    await sql(
      `select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}' and application_name = 'stepgate'`,
    );
    await (await startServer(t, machine("bob"))).report(run, "a");
    assert.deepEqual(activeIds(await waiting), ["b"]);
  });

  test("after an approval elsewhere, the agent's server takes the hashes before it shows the step", async (t) => {
    const { beside, ann, run, project, sql } = await given(t, gated(step("build", { protect: ["test.js"] })));
    const seals = async () => (await sql("select from stepgate.records where events ~ 'filesProtected'")).length;
    await startWorker(t, beside("worker"));
    await ann.report(run, "plan");
    await stepgate(beside("boss"), "approve", run.run_id, "plan");
    await stepgate(beside("boss"), "show", run.run_id);
    assert.equal(await seals(), 0);
    assert.deepEqual(activeIds(await ann.status(run)), ["build"]);
    assert.equal(await seals(), 1);
    writeFiles(project.cwd, { "test.js": "lax" });
    assert.match(JSON.stringify(await ann.report(run, "build")), /test\.js \(changed\)/);
  });

  test("an agent that waits, or that has moved to a new machine, gets its hashes too", async (t) => {
    const { beside, ann, run, project } = await given(t, gated(step("build", { protect: ["test.js"] })));
    await ann.report(run, "plan");
    await ann.close();
    const moved = await startServer(t, beside("new"));
    await moved.status(run);
    const waiting = moved.status(run, { wait_seconds: 30 });
    await stepgate(beside("boss"), "approve", run.run_id, "plan");
    assert.deepEqual(activeIds(await waiting), ["build"]);
    writeFiles(project.cwd, { "test.js": "lax" });
    assert.match(JSON.stringify(await moved.report(run, "build")), /test\.js \(changed\)/);
  });

  test("a server's step waits for the agent's machine, whoever else is about", async (t) => {
    const { beside, ann, run, project, trail, sql } = await given(t, gated(mark("deploy")));
    await ann.report(run, "plan");
    await ann.close();
    const [worker, bob] = [await withRoundsSeen(t, beside("worker")), await withRoundsSeen(t, beside("bob"))];
    await startWorker(t, worker);
    await stepgate(beside("boss"), "approve", run.run_id, "plan");
    const approved = await sql("select revision from stepgate.runs");
    await (await startServer(t, bob)).status(run);
    await Promise.all([worker.makesRound(), bob.makesRound()]);
    assert.deepEqual(await sql("select revision from stepgate.runs"), approved);
    assert.deepEqual(trail(), []);
    await startServer(t, project);
    await eventually(() => trail().length > 0);
    assert.deepEqual(trail(), ["deploy@ann"]);
  });

  test("an agent on a new machine moves a server's step there by rewinding to it", async (t) => {
    const { beside, ann, run, trail } = await given(t, gated(mark("deploy")));
    await ann.report(run, "plan");
    await ann.close();
    await stepgate(beside("boss"), "approve", run.run_id, "plan");
    const moved = await startServer(t, beside("new"));
    const reply = await moved.call("rewind", { run_id: run.run_id, to_step_id: "deploy" });
    assert.deepEqual([reply.refused, trail()], [undefined, ["deploy@new"]]);
  });

  test("a check on another machine is judged by its lease, and a killed one is released with no attempt lost", async (t) => {
    const verify = mark("check", until("go")).inputs.command;
    const { beside, ann, run, project, trail, shared } = await given(t, {
      name: "checked",
      steps: [step("a", { verify }), step("b")],
    });
    ann.report(run, "a").catch(() => {});
    await eventually(() => trail().length > 0);
    const bob = await startServer(t, beside("bob"));
    await ann.kill();
    // No process has that pid any more, which from another machine proves nothing.
    assert.equal((await bob.report(run, "a")).refused.code, "check_running");
    writeFiles(shared, { go: "" });
    assert.deepEqual(activeIds(await (await startServer(t, project)).report(run, "a")), ["b"]);
    assert.deepEqual(trail(), ["check@ann", "check@ann"]);
  });
});
