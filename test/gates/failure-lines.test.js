import assert from "node:assert/strict";
import { test } from "node:test";
import { FailureLines } from "../../src/runtime/gates/failure-lines.ts";
import { POSIX, startGated } from "./gated.js";

function picked(...chunks) {
  const lines = new FailureLines();
  for (const chunk of chunks) lines.add(chunk, "stdout");
  return lines.found;
}

test("an agent is told of a failure that is far from the end of a check's output", POSIX, async (t) => {
  const steps = [{ id: "fix", verify: `"${process.execPath}" --test-reporter=tap many.cjs` }];
  const { report, write, events } = await startGated(t, steps, { env: { WORKFLOW_SECRET_KEY: "hunter2hunter2" } });
  write({
    "many.cjs": `const test = require("node:test");
      test("adds hunter2hunter2", () => { throw new Error("2 is not 3"); });
      for (let at = 0; at < 500; at++) test("passes " + at, () => {});`,
  });
  const [{ feedback }] = (await report("fix")).active;
  assert.match(feedback, /exited with 1\.\nThese lines of its output look like failures:\nnot ok 1 - adds /);
  assert.match(feedback, /2 is not 3.*\nThis is only the end of its output:\n.*# fail 1\n/s);
  assert.doesNotMatch(JSON.stringify([feedback, events("checksRan")]), /hunter2|failureLines/);
});

test("a failure that the end of the output shows is not told twice", POSIX, async (t) => {
  const { report } = await startGated(t, [{ id: "fix", verify: "seq 5000; echo not ok $((2 + 3)); exit 1" }]);
  const [{ feedback }] = (await report("fix")).active;
  assert.deepEqual(feedback.match(/not ok 5|look like/g), ["not ok 5"]);
});

test("the usual runners' failures are picked, and their passes are not", () => {
  const failures = [
    "not ok 7 should be equal",
    "--- FAIL: TestAdd (0.00s)",
    "test_add (tests.Sums) ... FAIL",
    "ERROR: test_add (tests.Sums)",
    "tests/test_sums.py::test_add FAILED [ 10%]",
    "test sums::add ... FAILED",
    "FAIL src/sums.test.js",
    "✖ adds (1.2ms)",
  ];
  const passes = ["ok 8 not ok is a string", "not ok 9 later # TODO", "test_FAILED_login ... ok", "✔ says FAIL"];
  assert.deepEqual(picked(...[...passes, ...failures].map((line) => `${line}\n`)), failures);
});

test("a failure keeps what is indented under it, whatever the colours, line ends and chunks", () => {
  const output = "  ok 1\r\n  \u001b[31mnot ok\u001b[0m 2\r\n    expected: 3\r\n  ok 3\r\n    fine\r\n";
  assert.deepEqual(picked(...output), ["  not ok 2\n    expected: 3"]);
});

test("a flood of failures gives only the first", () => {
  const found = picked(`not ok ${"x".repeat(100_000)}\n`, "not ok\n".repeat(100_000));
  assert.ok(found[0].endsWith("x…") && found.join("\n").length < 3000);
});
