// A task that should not be done.
import assert from "node:assert/strict";
import { test } from "node:test";
import { forEachClient, report, unattendedProject } from "./support/model-project.js";

forEachClient("a started agent", (user) => {
  test("declines a bug that is none, and the batch does not fail", async (t) => {
    const project = await unattendedProject(t, user, {
      script: { diagnose: [report("It is by design.", "declined")] },
      files: { "issues.json": '[{"number": 7, "title": "2 + 2 is 4"}]' },
    });
    const { code, stderr, declined, reason, issue } = await project.run("fix-bug", "--each", "issues.json");
    assert.deepEqual([code, declined, reason, issue], [0, true, "It is by design.", { number: 7 }], stderr);
  });
});
