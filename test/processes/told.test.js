import assert from "node:assert/strict";
import { test } from "node:test";
import { POSIX, startGated } from "../gates/gated.js";
import { conversation } from "../support/hook.js";
import { scratchProject } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

const BRIEF = { env: { WORKFLOWS_REPLIES: "brief" } };

test("a person's comment stays through failed checks, compaction and the end of the run", POSIX, async (t) => {
  const { project, server, run, report, write } = await startGated(t, [
    { id: "plan", approval: true },
    { id: "build", verify: "test -e ok" },
    { id: "docs" },
    { id: "review", uses: "plan", approval: true },
  ]);
  const decide = (verdict, step, comment) => stepgate(project, verdict, run.run_id, step, "--comment", comment);
  assert.match((await report("plan", { output: "Plan A" })).next, /may then end your turn/);
  await decide("reject", "plan", "Too big");
  assert.equal((await server.status(run)).active[0].rejected_output, "Plan A");
  await report("plan");
  await decide("approve", "plan", "name it foo");

  const failed = await report("build");
  assert.match(JSON.stringify(failed), /^\{"next":"\\"build\\" was not accepted/);
  assert.match(failed.active[0].guidance, /name it foo/);
  const hooks = conversation(project, "one");
  await hooks.saw("report_step_result", failed);
  assert.match(await hooks.start("compact"), /name it foo/);
  write({ ok: "" });
  assert.equal((await report("build")).active[0].guidance, undefined);
  assert.match((await report("docs")).active[0].guidance, /name it foo/);
  await report("review");
  await decide("approve", "review", "tag it");
  assert.match((await server.status(run)).guidance, /name it foo.*tag it/s);
});

test("a run without a title takes its first text input", async (t) => {
  const server = await startServer(t, scratchProject());
  const document = { name: "w", inputs: { count: { type: "num" }, task: {} }, steps: [{ id: "a" }] };
  const titleOf = async (title) =>
    (await server.status(await server.start(document, { title, inputs: { task: "Add CSV\nin detail", count: 1 } })))
      .title;
  assert.deepEqual([await titleOf(), await titleOf("Mine")], ["Add CSV", "Mine"]);
});

test("brief replies send a text once for a ticket and once for a group, and a plain status has all", async (t) => {
  const shared = { group: "g", uses: "scope", max_attempts: 2 };
  const steps = [{ id: "scope" }, ...["a", "b", "c"].map((id) => ({ id, instruction: `Do ${id}`, ...shared }))];
  const { project, server, run, report } = await startGated(t, steps, BRIEF);
  const texts = ({ active }) => active.map(({ instruction, uses }) => [instruction, uses?.scope]);
  const opened = await report("scope");
  assert.deepEqual(opened.shared_by_active, { uses: { scope: "did scope" } });
  assert.deepEqual(texts(opened), [
    ["Do a", undefined],
    ["Do b", undefined],
    ["Do c", undefined],
  ]);

  const retried = await report("a", { status: "failure" });
  assert.deepEqual(texts(retried), [
    ["Do a", "did scope"],
    [undefined, undefined],
    [undefined, undefined],
  ]);
  assert.match(retried.left_out, /get_run_status/);
  assert.deepEqual(texts(await server.status(run))[1], ["Do b", "did scope"]);
  assert.equal((await (await startServer(t, project)).report(run, "a")).active[0].instruction, "Do b");
});

test("an idle wait is short, and the next one has the news", async (t) => {
  const steps = [
    { id: "plan", instruction: "Plan. ".repeat(200), approval: true },
    { id: "build", instruction: "Build" },
  ];
  const { project, server, run, report } = await startGated(t, steps, BRIEF);
  await report("plan");
  const idle = await server.status(run, { wait_seconds: 0.05 });
  assert.ok(JSON.stringify(idle).length < 400);
  assert.equal(idle.status, "waiting");
  await stepgate(project, "approve", run.run_id, "plan");
  assert.equal((await server.status(run, { wait_seconds: 60 })).active[0].instruction, "Build");
});

test("a workflow that needs a tool set which is off says so at its start", async (t) => {
  const noticesWith = async (WORKFLOWS_TOOLS) => {
    const server = await startServer(t, scratchProject(), { WORKFLOWS_TOOLS });
    return (await server.call("start_workflow", { workflow: "learn-from-the-past", inputs: { task: "x" } })).notices;
  };
  assert.match((await noticesWith("steps"))[0], /needs the memory tools.*--tools steps,memory/);
  assert.equal(await noticesWith("steps,memory"), undefined);
});

test("a brief wait has what the server did meanwhile", POSIX, async (t) => {
  const steps = [
    { id: "plan", approval: true },
    { id: "ship", type: "Shell", inputs: { command: "echo there" } },
  ];
  const { project, server, run, report } = await startGated(t, steps, BRIEF);
  await report("plan");
  await stepgate(project, "approve", run.run_id, "plan");
  let now;
  do now = await server.status(run, { wait_seconds: 60 });
  while (now.status !== "completed");
  assert.deepEqual(
    now.steps.map(({ output }) => output?.stdout ?? output),
    [undefined, "there\n"],
  );
});
