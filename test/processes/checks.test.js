import assert from "node:assert/strict";
import { test } from "node:test";
import { POSIX, startGated } from "../gates/gated.js";

/** Reports one step for each check, and gives the feedback on each, which is undefined for one that was met. */
async function feedbackOn(t, checks, more) {
  const steps = checks.map((verify, at) => ({ id: `s${at}`, group: "all", verify, ...more }));
  const { report } = await startGated(t, [...steps, { id: "end" }]);
  const replies = await Promise.all(steps.map(({ id }) => report(id)));
  return replies.map(({ active }, at) => active.find(({ id }) => id === `s${at}`)?.feedback);
}

test("text fails like a map, on any line and in any part of a pipe, unless it asks for sh", POSIX, async (t) => {
  const hiding = ["false | tee log", "false\ntrue", "false && true\ntrue", "false &> log"];
  const [lax, cut, ...told] = await feedbackOn(t, [
    ...["sh -c 'false | cat'", "yes | head -1"],
    ...hiding.flatMap((run) => [run, { run }]),
  ]);
  assert.equal(lax, undefined);
  assert.match(cut, /exited with 141, as when a pipe is cut short/);
  for (const each of told) assert.match(each, /^A success was expected, but the check .* exited with 1/);
});

test("only the command's own failure is an expected failure", POSIX, async (t) => {
  const commands = [
    "exit 1",
    "echo 212 passed",
    "no-such-program",
    "no-such-program | grep x",
    "/",
    "kill -9 $$",
    "sh -c 'kill -9 $$' | grep x",
    "sh -c 'kill $$'; true",
  ];
  const [met, passed, ...others] = await feedbackOn(
    t,
    commands.map((run) => ({ run, expect: "failure" })),
  );
  assert.equal(met, undefined);
  assert.match(passed, /^A failure was expected, but the check .* passed\.\n212 passed/);
  for (const told of others) assert.match(told, /does not count as a failure/);
  const [slow] = await feedbackOn(t, [{ run: "sleep 60", expect: "failure" }], { verify_timeout: 0.1 });
  assert.match(slow, /timed out after 0\.1 s/);
});

test("contains is looked for in all of the output, and feedback leads with the message", POSIX, async (t) => {
  const coloured = "printf '\\033[31m3 \\033[1mfailed\\033[0m\\n'";
  const told = await feedbackOn(t, [
    { run: `${coloured}; seq 100000; exit 1`, expect: "failure", contains: "3 failed" },
    { run: "echo found > /dev/stderr", contains: "found" },
    { run: coloured, contains: "0 failed", message: "Mend the tests." },
  ]);
  assert.deepEqual(told.slice(0, 2), [undefined, undefined]);
  assert.match(
    told[2],
    /^Mend the tests\.\nThe text "0 failed" was expected, but the check .* did not print it\.\n3 failed$/,
  );
});
