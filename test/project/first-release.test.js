// Releases share a runs folder, so the first must go on with the runs that it understands and refuse the others.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { buildFirstRelease, needsFirstRelease } from "../support/first-release.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";

describe("the first release", needsFirstRelease, () => {
  let dist;
  before(() => {
    dist = buildFirstRelease();
  });
  const firstRelease = ({ cwd, env }, ...args) =>
    spawnSync(process.execPath, [join(dist, "cli.js"), ...args], { cwd, env, encoding: "utf8" });
  const historyOf = ({ runsDir }, id) => readFileSync(join(runsDir, `${id}.jsonl`), "utf8");

  test("decides on a run of this one whose plan has nothing new", async (t) => {
    const project = scratchProject();
    const server = await startServer(t, project);
    const run = await server.start({ name: "old", steps: [{ id: "plan", approval: true }, { id: "build" }] });
    await server.report(run, "plan");
    assert.equal(firstRelease(project, "approve", run.run_id, "plan").status, 0);
    assert.equal((await server.report(run, "build")).status, "completed");
  });

  test("has its grants honoured, for a shipped workflow while that runs only npm test", async (t) => {
    const own = "name: own\nsteps: [{id: a, verify: make}]";
    const project = scratchProject({ files: { "package.json": "{}", "own.yaml": own } });
    for (const name of ["fix-bug", "build-feature", "own.yaml"])
      assert.equal(firstRelease(project, "trust", name).status, 0);
    const server = await startServer(t, project);
    const refusalOf = async (workflow, inputs) =>
      (await server.call("start_workflow", { workflow, inputs })).refused?.code;
    assert.equal((await server.start(own)).refused, undefined);
    assert.equal(await refusalOf("fix-bug", { bug: "x" }), undefined);
    assert.equal(await refusalOf("build-feature", { feature: "x" }), undefined);
    writeFiles(project.cwd, { "stepgate.yaml": "commands: {test: make}" });
    assert.equal(await refusalOf("fix-bug", { bug: "x" }), "untrusted_commands");
  });

  test("refuses a run with a gate that it would not see, and leaves it as it is", async (t) => {
    const project = scratchProject();
    const server = await startServer(t, project);
    const { run_id: id } = await server.start({ name: "new", steps: [{ id: "work", read_only: true }] });
    await server.close();
    const history = historyOf(project, id);
    assert.equal(JSON.parse(history).format, 2);

    const { status, stderr } = firstRelease(project, "waive", id, "work", "--comment", "Go on");
    assert.deepEqual([status, /later release/.test(stderr)], [1, true]);
    assert.match(firstRelease(project, "runs").stdout, /Unreadable.*later release/);
    assert.equal(historyOf(project, id), history);
  });
});
