import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hasEnded, POSIX, startGated } from "../gates/gated.js";
import { shell } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { stepgate } from "../support/server.js";

const withTmp = (id, command) => ({ id, type: "Shell", inputs: { command, env: { DIR: "{{tmp}}" } } });
const completed = ({ server, run }) => eventually(async () => (await server.status(run)).status === "completed");

test("a run keeps its scratch folder until it completes, so a rewind finds the files in it", POSIX, async (t) => {
  const gated = await startGated(t, [
    withTmp("write", 'echo kept > "$DIR/note"'),
    withTmp("read", '[ -e go ] && cat "$DIR/note" > seen'),
    { id: "last" },
  ]);
  const { project, run, server } = gated;
  assert.equal(run.status, "failed");
  await stepgate(project, "rewind", run.run_id, "read");
  await stepgate(project, "cancel", run.run_id);
  gated.write({ go: "" });
  await stepgate(project, "rewind", run.run_id, "read");
  await eventually(async () => (await server.status(run)).active[0]?.id === "last");
  assert.equal(gated.read("seen"), "kept\n");
  await gated.report("last");
  await eventually(() => !existsSync(join(project.runsDir, ".scratch", run.run_id)));
});

test("an agent cannot have the server ship again on the same approval", POSIX, async (t) => {
  const steps = [{ id: "review", approval: true }, shell("ship", "cat file >> shipped"), { id: "tell" }];
  const gated = await startGated(t, steps, { files: { file: "approved\n" } });
  const { project, run, server } = gated;
  await gated.report("review");
  await stepgate(project, "approve", run.run_id, "review");
  await eventually(async () => (await server.status(run)).active[0]?.id === "tell");

  gated.write({ file: "unapproved\n" });
  assert.match((await gated.report("tell", { next_step_id: "ship" })).refused.message, /Go back to "review"/);
  await gated.report("tell");
  await completed(gated);
  assert.equal((await gated.rewind("ship")).refused.code, "jump_not_allowed");
  await gated.rewind("review");
  assert.equal((await gated.report("review")).status, "waiting");
  assert.equal(gated.read("shipped"), "approved\n");
});

test("a server step meets the gates in the agent's order, so it cannot break an earlier check", POSIX, async (t) => {
  const steps = [{ id: "fix", verify: "grep -q good file", recheck: "file" }, shell("tidy", "echo bad > file")];
  const gated = await startGated(t, steps, { files: { file: "good" } });
  assert.match((await gated.report("fix")).next, /failed.*"fix" watches have changed/);
});

test("while a Prompt waits, a refusal and next give the same advice", async (t) => {
  const gated = await startGated(t, [{ id: "ask", type: "Prompt", inputs: { prompt: "Which?" } }, { id: "use" }]);
  for (const { refused, next } of [await gated.report("use"), await gated.report("ask", { status: "progress" })]) {
    assert.match(next, /"ask" asks a question/);
    assert.ok(refused.message.endsWith(next), refused.message);
  }
});

test("a check that is cut short leaves the report and what it had printed", POSIX, async (t) => {
  const gated = await startGated(t, [
    { id: "fix", verify: "echo 3 of 9; sleep 0.3; sleep 60 & echo $! > child; wait" },
  ]);
  const reporting = gated.report("fix");
  const child = await gated.child();
  await stepgate(gated.project, "cancel", gated.run.run_id);
  assert.equal((await reporting).refused.code, "stale_ticket");
  await hasEnded(child);
  const [{ output, evidence }] = gated.events("workCutShort");
  assert.deepEqual([output, evidence[0].output, evidence[0].exitCode], ["did fix", "3 of 9\n", null]);
});

test("looking at a run changes nothing, even if its server has died", POSIX, async (t) => {
  const gated = await startGated(t, [{ id: "fix", verify: "sleep 5 & echo $! > child; wait" }]);
  gated.report("fix").catch(() => {});
  await gated.child();
  await gated.server.kill();
  assert.equal((await stepgate(gated.project, "show", gated.run.run_id)).code, 0);
  assert.deepEqual(gated.events("claimReleased"), []);
});
