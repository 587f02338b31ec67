import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { projectWith, startAutomation } from "../support/automation.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { testFrozen } from "./frozen.js";

const { frozen, expected, storeRuns } = testFrozen("test/fixtures/format-1");

test("unfinished stored runs can be carried to their ends", async (t) => {
  const project = projectWith();
  storeRuns(project, (text) => text.replaceAll('"/project"', JSON.stringify(project.cwd)));
  const server = await startAutomation(t, project);
  const { steps, gated, paused, killed } = expected;

  for (const step of ["build", "review"]) await server.report(steps, step);
  assert.equal((await server.report(steps, "wrap-up")).status, "completed");
  assert.deepEqual((await server.resume({ job_id: paused.run_id }, "two")).outputs.all, ["3", "one+two"]);
  assert.deepEqual((await server.jobWhen({ job_id: killed.run_id }, "completed")).outputs, { first: "kept" });

  await stepgate(project, "approve", gated.run_id, "ship");
  while ((await server.status(gated, { wait_seconds: 5 })).status === "running");
  assert.equal((await server.status(gated, { step_id: "announce" })).output.stdout, "shipped\n");
});

test("a grant that covered only the commands, and no gate, starts nothing", async (t) => {
  const server = await startAutomation(t);
  const { home, cwd } = server.project;
  for (const [file, digest] of Object.entries(JSON.parse(frozen("trust-digests.json")))) {
    const record = createHash("sha256").update(`${cwd}\n${digest}`).digest("hex");
    writeFiles(home, { [`.workflows/trust/${record}.json`]: "{}" });
    const inputs = file === "gated.yaml" ? { ticket: "B-2" } : {};
    assert.equal((await server.start(frozen(file), { inputs })).refused.code, "untrusted_commands", file);
  }
});
