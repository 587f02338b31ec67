import assert from "node:assert/strict";
import { test } from "node:test";
import { newDatabase } from "../store/database.js";
import { eventually } from "../support/eventually.js";
import { needsPostgres } from "../support/postgres.js";
import { agentProject } from "./support.js";

for (const command of [["resume", "--all"], ["worker"]]) {
  test(`${command[0]} takes on a run whose carrier went while it held no claim`, needsPostgres, async (t) => {
    const project = agentProject({
      workflow: { steps: [{ id: "a" }] },
      script: { a: { until: "go" } },
      env: { WORKFLOWS_DATABASE_URL: (await newDatabase()).url },
    });
    const carrying = project.begin(t, "run", "flow.yaml", "--agent", "scripted");
    const { run } = await project.started(1);
    await carrying.kill("SIGINT");
    project.release("go");
    project.begin(t, ...command);
    await eventually(async () => (await project.show(run)).status === "completed");
    assert.equal(project.starts().length, 2);
  });
}

test("one retry carries on all of a held batch", needsPostgres, async (t) => {
  const project = agentProject({
    workflow: { inputs: { n: {} }, steps: [{ id: "a" }] },
    script: { a: { error: 401, unless: "mended" } },
    files: { "lines.txt": "1\n2\n3\n" },
    env: { WORKFLOWS_DATABASE_URL: (await newDatabase()).url },
  });
  const carrying = project.begin(t, "run", "flow.yaml", "--agent", "claude", "--each", "lines.txt");
  await carrying.says(/stays queued/);
  project.release("mended");
  await project.cli("retry", project.starts()[0].run);
  assert.equal((await carrying.ended).code, 0);
});
