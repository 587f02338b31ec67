// `may_end`, for each kind of agent.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { agentProject } from "./support.js";

const workflow = { steps: [{ id: "look", may_end: true, protect: "kept.txt" }, { id: "fix" }] };
const files = { "kept.txt": "kept" };
const WHY = "It is by design.";
const shapeIn = ({ args }) => JSON.parse(args[args.indexOf("--json-schema") + 1]);

test("a command agent declines by exiting with 77, which is told everywhere and is no failure", async () => {
  const env = { WORKFLOWS_NOTIFY_COMMAND: 'cat >> "$HOME/told"' };
  const project = agentProject({ workflow, files, script: { look: { output: WHY, exit: 77 } }, env, git: true });
  const { code, results, stderr, id } = await project.carry("run", "flow.yaml", "--agent", "scripted");
  const [{ status, declined, reason, branch, proved }] = results;
  assert.deepEqual([code, status, declined, reason, branch, proved], [0, "cancelled", true, WHY, null, false]);
  assert.deepEqual(
    project.starts().map(({ prompt }) => /exit with 77/.test(prompt)),
    [true],
  );
  assert.equal(project.shell("git branch --list 'stepgate*'"), "");
  assert.match(stderr, /flow: declined.*\n +It is by design\./);
  assert.match((await project.cli("show", id)).stdout, /, declined, .*\nIt is by design\./);
  const { stdout: report } = await project.cli("show", id, "--markdown");
  assert.match(report, /the agent declined the task: It is by design/);
  assert.doesNotMatch(report, /Branch:/);
  assert.equal(JSON.parse((await project.cli("show", id, "--json")).stdout).branch, undefined);
  const { steps } = JSON.parse((await project.cli("stats", "--json")).stdout);
  assert.deepEqual(
    steps.map((step) => step.declined),
    [1, 0],
  );
  const told = JSON.parse(readFileSync(join(project.env.HOME, "told"), "utf8"));
  assert.deepEqual(
    [told.event, told.step_id, told.text.split("\n")[0]],
    ["declined", "look", `flow was declined. ${WHY}`],
  );
});

test("without may_end, 77 is a failure like any other code", async () => {
  const project = agentProject({ workflow, files, script: { fix: { exit: 77 } } });
  const { code, results } = await project.carry("run", "flow.yaml", "--agent", "scripted");
  assert.deepEqual([code, results[0].status, results[0].declined], [1, "failed", undefined]);
  assert.doesNotMatch(project.starts()[1].prompt, /77/);
});

test("a client is offered the status only where it may use it, and must put protected files back first", async () => {
  const declining = { status: "declined", output: WHY };
  const look = [{}, { ...declining, write: { "kept.txt": "gone" } }, { ...declining, write: files }];
  const fix = [declining, { status: "failure", next: "look" }];
  const project = agentProject({ workflow, files, script: { look, fix }, git: true });
  const { code, results } = await project.carry("run", "flow.yaml", "--agent", "claude");
  assert.deepEqual([code, results[0].reason], [0, WHY]);
  const starts = project.starts();
  assert.deepEqual(
    starts.map((start) => shapeIn(start).properties.status.enum.includes("declined")),
    [true, false, false, true, true],
  );
  assert.match(starts[2].prompt, /"fix" has no may_end/);
  assert.match(starts[4].prompt, /You may decline once they are as they were: .*kept\.txt/s);
});

test("with --here, a declined run that leaves changes in the checkout does not exit with 0", async () => {
  const script = { look: { output: WHY, exit: 77, write: { "half.txt": "done" } } };
  const project = agentProject({ workflow, files, script, git: true });
  const run = () => project.carry("run", "flow.yaml", "--agent", "scripted", "--here");
  const { code, stderr } = await run();
  assert.deepEqual([code, /It left changes that are not proved/.test(stderr)], [1, true]);
  assert.equal((await run()).code, 0);
});

test("a person's own agent declines through the tool, and an include keeps may_end only if it says so", async (t) => {
  const project = agentProject({
    workflow,
    files: { ...files, "package.json": '{"scripts":{"test":"true"}}' },
    git: true,
  });
  const server = await startServer(t, project);
  const run = await server.call("start_workflow", { path: "flow.yaml" });
  assert.deepEqual([run.active[0].may_end, /report status "declined"/.test(run.next)], [true, true]);
  const decline = (which, step) => server.report(which, step, { status: "declined", output: WHY });
  rmSync(join(project.cwd, "kept.txt"));
  assert.equal((await decline(run, "look")).refused.code, "files_changed");
  writeFiles(project.cwd, files);
  const { status, declined, next } = await decline(run, "look");
  assert.deepEqual([status, declined, next.endsWith(`no proof. Tell the user why: ${WHY}`)], ["cancelled", true, true]);

  for (const may_end of [false, true]) {
    const steps = [{ id: "bug", include: "fix-bug", with: { bug: "sum" }, may_end }];
    writeFiles(project.cwd, { "outer.yaml": JSON.stringify({ name: "outer", jumps: "back", steps }) });
    await project.cli("trust", "outer.yaml");
    const outer = await server.call("start_workflow", { path: "outer.yaml" });
    assert.equal((await decline(outer, "bug.diagnose")).status, may_end ? "cancelled" : "running");
  }
  const loop = { id: "all", for_each: "inputs.list", steps: [{ id: "one", may_end: true }] };
  const block = { id: "say", type: "Shell", inputs: { command: "true" }, may_end: true };
  const yaml = JSON.stringify({ name: "bad", inputs: { list: { type: "list" } }, steps: [loop, block] });
  const { refused } = await server.call("start_workflow", { yaml });
  assert.match(refused.message, /cannot stand in a loop[\s\S]*a step that an agent does/);
});

test("a failed run that a person cancels is no longer incomplete", async () => {
  const project = agentProject({ workflow, files, script: { fix: { exit: 1 } } });
  const { id } = await project.carry("run", "flow.yaml", "--agent", "scripted");
  const incomplete = async () => JSON.parse((await project.cli("runs", "--incomplete", "--json")).stdout).runs.length;
  assert.deepEqual([await incomplete(), (await project.cli("cancel", id)).code, await incomplete()], [1, 0, 0]);
});
