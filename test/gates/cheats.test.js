import assert from "node:assert/strict";
import { rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { activeIds, stepgate } from "../support/server.js";
import { POSIX, startGated } from "./gated.js";

test("claiming that the tests pass is a failed attempt, and the honest path is verified", POSIX, async (t) => {
  const verify = ["echo built", "test -e fixed || { echo 1 failing >&2; exit 3; }", "echo linted >> linted"];
  const { server, run, report, write, read, events, rewind } = await startGated(t, [{ id: "fix", verify }]);
  assert.deepEqual(run.active[0].verify, verify);
  const [{ attempt, max_attempts, feedback }] = (await report("fix", { output: "All pass" })).active;
  assert.deepEqual([attempt, max_attempts, read("linted")], [2, 3, ""]);
  assert.match(feedback, /exited with 3\.\n1 failing$/);
  assert.deepEqual(
    events("checksRan")[0].evidence.map(({ exitCode, output, durationMs }) => [exitCode, output, durationMs >= 0]),
    [
      [0, "built\n", true],
      [3, "1 failing\n", true],
    ],
  );

  write({ fixed: "" });
  assert.equal((await report("fix")).status, "completed");
  assert.equal((await server.status(run)).steps[0].verified, true);
  assert.equal((await rewind("fix")).active[0].attempt, 1);
});

test("a gate cannot be jumped over or rewound round, and only a person can waive it", POSIX, async (t) => {
  const steps = [{ id: "plan" }, { id: "fix", verify: "false", max_attempts: 1 }, { id: "ship" }];
  const { project, server, run, report, rewind } = await startGated(t, steps);
  assert.equal((await report("plan", { next_step_id: "ship" })).refused.code, "jump_not_allowed");
  await report("plan");
  assert.equal((await report("fix", { next_step_id: "ship" })).status, "failed");
  assert.equal((await rewind("fix")).refused.code, "jump_not_allowed");
  assert.equal((await rewind("ship")).refused.code, "step_not_reached");

  assert.equal((await stepgate(project, "waive", run.run_id, "fix", "--comment", "Known to be flaky")).code, 0);
  const status = await server.status(run);
  assert.deepEqual([status.steps[1].waived, status.steps[1].verified, activeIds(status)], [true, undefined, ["ship"]]);
});

test("editing, adding or removing a protected file fails the attempt, however the step restarts", POSIX, async (t) => {
  const steps = [{ id: "write" }, { id: "fix", protect: "test/**", verify: "echo ran >> runs", max_attempts: 9 }];
  const gated = await startGated(t, steps, { files: { "test/b.js": "b" } });
  const { server, run, report, rewind, write, read, path } = gated;
  write({ "test/a.js": "written in the step before" });
  await report("write");

  write({ "test/a.js": "weakened", "test/.skip": "" });
  rmSync(path("test/b.js"));
  const named = /"test\/a\.js \(changed\)", "test\/b\.js \(removed\)" and "test\/\.skip \(added\)"/;
  assert.match((await report("fix")).active[0].feedback, named);
  assert.match((await rewind("write")).refused.message, named);
  assert.equal((await report("fix", { next_step_id: "write" })).refused.code, "jump_not_allowed");
  await server.call("cancel_run", { run_id: run.run_id, reason: "to start afresh" });
  await rewind("fix");
  assert.match((await report("fix")).active[0].feedback, named);
  assert.equal(read("runs"), "");

  write({ "test/a.js": "written in the step before", "test/b.js": "b" });
  rmSync(path("test/.skip"));
  assert.equal((await report("fix")).status, "completed");
});

test("a person's rewind accepts the protected files as they then are", async (t) => {
  const { project, run, report, write } = await startGated(t, [{ id: "fix", protect: "test" }]);
  write({ "test/a.js": "agreed with the user" });
  await stepgate(project, "rewind", run.run_id, "fix");
  write({ "test/b.js": "not agreed" });
  assert.match((await report("fix")).active[0].feedback, /differ: "test\/b\.js \(added\)"\.\n/);
});

test("what tools write by themselves, or a glob leaves out, is no change to protected files", async (t) => {
  const { report, write } = await startGated(t, [{ id: "fix", protect: ["test/**", "!**/*.snap"] }]);
  write({ "test/__pycache__/a.pyc": "", "test/.DS_Store": "", "test/deep/a.snap": "", "src/a.js": "" });
  assert.equal((await report("fix")).status, "completed");
});

test("a link to a device among protected files is named, not read for ever", POSIX, async (t) => {
  const { report, path } = await startGated(t, [{ id: "fix", protect: "*" }]);
  symlinkSync("/dev/zero", path("zero"));
  assert.match((await report("fix")).active[0].feedback, /zero \(added\)/);
});

test("breaking a check after it passed stops every later success, at no cost in attempts", POSIX, async (t) => {
  const verify = "echo $STEP_ID >> runs; grep good src/a.js";
  const steps = [{ id: "fix", verify, recheck: "src/**" }, { id: "docs" }, { id: "tidy" }, { id: "ship" }];
  const { report, write, read } = await startGated(t, steps, { files: { "src/a.js": "good" } });
  await report("fix");
  await report("docs");
  assert.equal(read("runs"), "fix\n");

  write({ "src/a.js": "broken" });
  const { refused, active } = await report("tidy");
  assert.deepEqual([refused.code, active[0].id, active[0].attempt], ["check_failed", "tidy", 1]);
  assert.match(refused.message, /"fix" watches have changed.*exited with 1/s);
  write({ "src/a.js": "good again" });
  await report("tidy");
  assert.equal((await report("ship")).status, "completed");
  assert.equal(read("runs"), "fix\nfix\nfix\n");
});

test("an output must fit its schema, as JSON or as text that holds it, and is handed to a step that uses it", async (t) => {
  const output_schema = { type: "object", required: ["verdict"] };
  const steps = [
    { id: "review", output_schema },
    { id: "next", uses: "review" },
  ];
  const { report, rewind } = await startGated(t, steps);
  for (const output of ["Looks fine", { verdikt: 1 }, "[]"]) {
    const { refused, active } = await report("review", { output });
    assert.deepEqual([refused.code, active[0].attempt, active[0].output_schema], ["invalid_output", 1, output_schema]);
  }
  for (const output of [{ verdict: "ok" }, '{"verdict": "ok"}', '```json\n{"verdict": "ok"}\n```\n']) {
    assert.deepEqual((await report("review", { output })).active[0].uses, { review: output });
    await rewind("review");
  }
  assert.equal((await report("review", { status: "failure", output: "no schema for this" })).status, "failed");
});

test("an agent cannot answer its own approval, and a person's word wakes it", async (t) => {
  const steps = [{ id: "plan", approval: true }, { id: "build" }];
  const env = { WORKFLOWS_DASHBOARD: "on", WORKFLOWS_USER: "tester" };
  const { project, server, run, report, events } = await startGated(t, steps, { env });
  const { status, dashboard, next } = await report("plan", { output: "Plan A" });
  assert.deepEqual([status, dashboard], ["waiting", run.dashboard]);
  assert.match(next, /A person must approve "plan", and you must not/);
  assert.equal((await report("plan", { output: "approved" })).refused.code, "awaiting_approval");
  assert.equal((await report("build")).refused.code, "step_not_active");
  const { tools } = await server.client.listTools();
  assert.doesNotMatch(tools.map(({ name }) => name).join(), /approve|waive|trust/);
  const answered = await server.call("resume_workflow", { job_id: run.run_id, response: "approved" });
  assert.match(answered.error, /step workflow/);

  const waiting = server.status(run, { wait_seconds: 240 });
  await stepgate(project, "reject", run.run_id, "plan", "--comment", "Too big");
  const [redone] = (await waiting).active;
  assert.deepEqual([redone.id, redone.attempt, redone.feedback], ["plan", 1, "Too big"]);
  assert.equal((await server.status(run, { step_id: "plan" })).output, "Plan A");

  await report("plan", { output: "Plan B" });
  await stepgate(project, "approve", run.run_id, "plan", "--comment", "Go", "--ticket", String(redone.ticket));
  const [build] = (await server.status(run, { wait_seconds: 240 })).active;
  assert.deepEqual([build.id, build.feedback], ["build", "Go"], "an approval that came first is not waited for");
  assert.deepEqual(events("stepApproved")[0].by, { kind: "person", name: "tester", door: "cli" });
});

test("on_failure does not go back over a changed protected file, however the step fails", POSIX, async (t) => {
  const atSmoke = async (more) => {
    const smoke = { id: "smoke", protect: ["spec.txt"], on_failure: "mend", max_attempts: 1, ...more };
    const gated = await startGated(t, [{ id: "mend" }, smoke]);
    gated.write({ "spec.txt": "strict" });
    await gated.report("mend");
    return gated;
  };
  const honest = await atSmoke({ verify: "false" });
  assert.deepEqual(activeIds(await honest.report("smoke")), ["mend"]);

  const checked = await atSmoke({ verify: "false" });
  checked.write({ "spec.txt": "lax" });
  assert.equal((await checked.report("smoke")).status, "failed");

  const admitted = await atSmoke();
  admitted.write({ "spec.txt": "lax" });
  assert.equal((await admitted.report("smoke", { status: "failure" })).refused.code, "jump_not_allowed");
  admitted.write({ "spec.txt": "strict" });
  assert.deepEqual(activeIds(await admitted.report("smoke", { status: "failure" })), ["mend"]);
});
