// Work that could never be recorded must end as one failure, and not be run again for ever.
import assert from "node:assert/strict";
import { test } from "node:test";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

test("a result that is nested too deep to store is one failure", async (t) => {
  const server = await startAutomation(t);
  const { project } = server;
  const outputs = { deep: { type: "list", path: "deep.json" } };
  for (const [depth, message] of [[20_000, /nesting/], [1500, /nesting/], [900]]) {
    writeFiles(project.cwd, { "deep.json": nested(depth), log: "" });
    const { failed_blocks } = await server.run([shell("a", "echo ran >> log", { outputs })]);
    if (message) assert.match(failed_blocks[0].message, message);
    else assert.equal(failed_blocks, undefined);
    assert.deepEqual(project.lines("log"), ["ran"]);
  }
});

test("a run's output that is nested too deep is named, and the others are kept", async (t) => {
  const server = await startAutomation(t);
  writeFiles(server.project.cwd, { "deep.json": nested(20_000) });
  const outputs = { deep: { value: "{{ blocks.a.stdout }}", type: "list" }, code: "{{ blocks.a.exit_code }}" };
  const result = await server.run([shell("a", "cat deep.json")], { outputs });
  assert.match(result.outputs._error, /"deep"/);
  assert.equal(result.outputs.code, 0);
});

test("a block that brings down every server that runs it fails at the tenth", async (t) => {
  const project = projectWith([
    blocksDocument([shell("a", "until [ -e go ]; do sleep 0.02; done; echo >> log; kill -9 $PPID")]),
  ]);
  const job = await (await startAutomation(t, project)).submit("test");
  writeFiles(project.cwd, { go: "" });
  const { failed_blocks } = await eventually(async () => {
    const server = await startAutomation(t, project);
    await server.status({ run_id: job.job_id }, { wait_seconds: 1 });
    const found = await server.job(job);
    return found.status === "completed" && found;
  });
  assert.match(failed_blocks[0].message, /lost 10 times/);
  assert.equal(project.read("log").length, 10);
});
