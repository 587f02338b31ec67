import assert from "node:assert/strict";
import { test } from "node:test";
import { startOf } from "../../src/process/identity.ts";
import { blocksDocument, child, projectWith, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

/** Hangs the first time it runs, noting its pid, and passes the second time. */
const HANGS_ONCE = "echo middle >> log; [ -e pid ] || { echo $$ > pid; sleep 60; }";
const chain = (middle) => [
  shell("first", "echo first >> log; echo kept > {{tmp}}/note"),
  { ...middle, depends_on: ["first"] },
  shell("last", "cat {{tmp}}/note >> log", { depends_on: [{ block: "middle", required: false }] }),
];

async function interrupt(t, middle, signal, ...library) {
  const project = projectWith([blocksDocument(chain(middle)), ...library]);
  const first = await startAutomation(t, project);
  const submitted = await first.submit("test");
  const pid = Number(await eventually(() => project.lines("pid")[0]));
  await first.kill(signal);
  return { project, submitted, pid };
}

async function finish(t, { project, submitted, pid }) {
  const job = await (await startAutomation(t, project)).jobWhen(submitted, "completed");
  await eventually(() => startOf(pid) === undefined);
  return job;
}

test("a killed job goes on from its last finished block, after its stray command is ended", async (t) => {
  const killed = await interrupt(t, shell("middle", HANGS_ONCE), "SIGKILL");
  assert.notEqual(startOf(killed.pid), undefined);
  await finish(t, killed);
  assert.deepEqual(killed.project.lines("log"), ["first", "middle", "middle", "kept"]);
});

test("a command is ended even if its server dies the moment it starts", async (t) => {
  const project = projectWith([
    blocksDocument([shell("a", "[ -e pid ] || { kill -9 $PPID; echo $$ > pid; sleep 60; }")]),
  ]);
  await assert.rejects((await startAutomation(t, project)).call("execute_workflow", { workflow: "test" }), /closed/);
  const submitted = { job_id: JSON.parse((await stepgate(project, "runs", "--json")).stdout).runs[0].run_id };
  await finish(t, { project, submitted, pid: Number(await eventually(() => project.lines("pid")[0])) });
});

test("a clean exit ends its commands at once, and the next server goes on", async (t) => {
  const stopped = await interrupt(t, shell("middle", HANGS_ONCE), "SIGTERM");
  await eventually(() => startOf(stopped.pid) === undefined);
  await finish(t, stopped);
  assert.deepEqual(stopped.project.lines("log"), ["first", "middle", "middle", "kept"]);
});

test("an interrupted block that says rerun: false fails instead", async (t) => {
  const killed = await interrupt(t, shell("middle", HANGS_ONCE, { rerun: false, max_attempts: 3 }), "SIGKILL");
  assert.match((await finish(t, killed)).failed_blocks[0].message, /interrupted/);
  assert.deepEqual(killed.project.lines("log"), ["first", "middle", "kept"]);
});

test("a loop inside a child goes on from the item that was interrupted", async (t) => {
  const items = shell("items", "{{each.value}}", {
    for_each: ["echo item >> log", HANGS_ONCE],
    for_each_mode: "sequential",
  });
  const killed = await interrupt(t, child("middle", "inner"), "SIGKILL", blocksDocument([items], { name: "inner" }));
  await finish(t, killed);
  assert.deepEqual(killed.project.lines("log"), ["first", "item", "middle", "middle", "kept"]);
});

test("cancelling or deleting a killed server's job ends the command that it left", async (t) => {
  for (const command of ["cancel", "delete"]) {
    const { project, submitted, pid } = await interrupt(t, shell("middle", HANGS_ONCE), "SIGKILL");
    assert.equal((await stepgate(project, command, submitted.job_id)).code, 0);
    await eventually(() => startOf(pid) === undefined);
  }
});

test("a server in another folder leaves the job alone", async (t) => {
  const killed = await interrupt(t, shell("middle", HANGS_ONCE), "SIGKILL");
  const elsewhere = projectWith([blocksDocument([shell("own", "true")], { name: "own" })]);
  const stranger = await startAutomation(t, { ...elsewhere, env: killed.project.env });
  const look = () => stranger.status({ run_id: killed.submitted.job_id });
  await look();
  // The round that starts its own job would first have taken over the other.
  await stranger.jobWhen(await stranger.submit("own"), "completed");
  assert.equal((await look()).status, "running");
  assert.deepEqual(killed.project.lines("log"), ["first", "middle"]);
  await finish(t, killed);
});

test("an agent's rewind of a block workflow needs trust, and a person's is picked up by the folder's server", async (t) => {
  const document = blocksDocument([shell("a", "echo a >> log"), shell("b", "echo b >> log", { depends_on: ["a"] })]);
  const server = await startAutomation(t);
  const { project } = server;
  const { job_id: run_id } = await server.call("execute_inline_workflow", { workflow_yaml: document });
  const rewind = () => server.call("rewind", { run_id, to_step_id: "b" });
  assert.equal((await rewind()).refused.code, "untrusted_commands");

  writeFiles(project.cwd, { "it.yaml": document });
  await stepgate(project, "trust", "it.yaml");
  assert.equal((await rewind()).status, "completed");
  await stepgate(project, "rewind", run_id, "a");
  await server.jobWhen({ job_id: run_id }, "completed");
  assert.deepEqual(project.lines("log"), ["a", "b", "b", "a", "b"]);
});
