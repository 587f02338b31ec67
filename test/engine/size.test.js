import assert from "node:assert/strict";
import { test } from "node:test";
import { given, planOf, progress, refuses, success, when } from "./story.js";

const output = "x".repeat(2 * 1024 * 1024);
const fill = (step) => Array.from({ length: 128 }, () => progress(step, { output }));

test("a run that holds 256 MiB of outputs takes only short ones", () => {
  const run = given(["a"], ...fill("a"));
  refuses(run, success("a", { output }), "limit_exceeded", /256 MiB/);
  assert.equal(given(run, success("a")).phase, "completed");
});

test("a task's result past that limit fails the run, and is not stored", () => {
  const plan = planOf(["a", { id: "b", task: { type: "Shell", inputs: {} } }]);
  const run = given(plan, ...fill("a"), success("a"), { type: "claimTasks", tasks: [{ step: "b" }], owner: {} });
  const { events } = when(run, {
    type: "settle",
    address: { step: "b" },
    claim: 1,
    outcome: { kind: "succeeded", output },
  });
  assert.match(events.at(-1).reason, /256 MiB/);
  assert.ok(JSON.stringify(events).length < 1000);
});
