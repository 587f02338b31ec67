// Releases share a runs folder, so the first must go on with the runs that it understands and refuse the others.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { buildFirstRelease, needsFirstRelease } from "../support/first-release.js";
import { scratchProject } from "../support/scratch.js";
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
