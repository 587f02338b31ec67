import assert from "node:assert/strict";
import { test } from "node:test";
import { FailureLines } from "../../src/process/failure-lines.ts";
import { stepgate } from "../support/server.js";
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
  assert.doesNotMatch(JSON.stringify([feedback, events("checksRan")]), /hunter2/);
});

for (const [kind, rest] of [
  ["failure", ""],
  ["failure with a long line", " %0300d"],
  ["failure with Windows line ends", "\\r\\n  expected: 3\\r"],
]) {
  test(`a ${kind} that the end of the output shows is not told twice`, POSIX, async (t) => {
    const verify = `seq 5000; printf 'not ok %d${rest}\\n' 5; exit 1`;
    const { report } = await startGated(t, [{ id: "fix", verify }]);
    const [{ feedback }] = (await report("fix")).active;
    assert.deepEqual(feedback.match(/not ok 5|look like/g), ["not ok 5"]);
  });
}

test("an early failure is told even if a later one begins with the same words", POSIX, async (t) => {
  const verify = "echo not ok 1; seq 5000; echo not ok 12; exit 1";
  const { report } = await startGated(t, [{ id: "fix", verify }]);
  assert.match((await report("fix")).active[0].feedback, /look like failures:\nnot ok 1\nThis is only the end/);
});

test("show gives a person the failure that a check expected, wherever it was printed", POSIX, async (t) => {
  const verify = [{ run: "echo not ok $((2 + 3)); seq 9000; exit 1", expect: "failure" }];
  const { report, project, run } = await startGated(t, [{ id: "reproduce", verify }]);
  await report("reproduce");
  assert.match((await stepgate(project, "show", run.run_id)).stdout, /as expected:\n +not ok 5\n +….* 9000\n/s);
  const { stdout } = await stepgate(project, "show", run.run_id, "--markdown");
  assert.match(stdout, /look like failures:\s+```text\nnot ok 5\n```/);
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
    "src/sums.ts(3,1): error TS2322: No.",
    "error[E0308]: mismatched types",
  ];
  const passes = [
    "ok 8 not ok is a string",
    "not ok 9 later # TODO",
    "test_FAILED_login ... ok",
    "✔ says FAIL",
    "ok 10 error is thrown",
  ];
  assert.deepEqual(picked(...[...passes, ...failures].map((line) => `${line}\n`)), failures);
  assert.deepEqual(picked("a.js\n  1:1  warning  Old\n  2:1  error  Too long\n"), ["  2:1  error  Too long"]);
});

test("a failure keeps what is indented under it, whatever the colours, line ends and chunks", () => {
  const output = "  ok 1\r\n  \u001b[31mnot ok\u001b[0m 2\r\n    expected: 3\r\n  ok 3\r\n    fine\r\n";
  assert.deepEqual(picked(...output), ["  not ok 2\n    expected: 3"]);
});

test("a flood of failures gives only the first", () => {
  const found = picked(`not ok ${"x".repeat(100_000)}\n`, "not ok\n".repeat(100_000));
  assert.ok(found[0].endsWith("x…") && found.join("\n").length < 3000);
});
