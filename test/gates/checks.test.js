import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { HELD_CHECK, hasEnded, POSIX, startGated } from "./gated.js";

const LINUX = { skip: process.platform !== "linux" && "it needs prlimit" };
const startHeld = (t) => startGated(t, [{ id: "fix", verify: HELD_CHECK }]);

test("a check runs once when two processes get the same report, and leaves no child", POSIX, async (t) => {
  const { project, server, run, write, read, child } = await startHeld(t);
  const replies = [server, await startServer(t, project)].map((each) => each.report(run, "fix"));
  const { refused, active } = await Promise.race(replies);
  assert.deepEqual([refused.code, active[0].checking], ["check_running", true]);
  write({ go: "" });
  assert.deepEqual((await Promise.all(replies)).map(({ status }) => status).sort(), ["completed", "running"]);
  assert.equal(read("runs"), "ran\n");
  await hasEnded(await child());
});

test("a daemon that a check starts ends with the check, or with a killed server", POSIX, async (t) => {
  const daemon = `const { pid } = child_process.spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
    fs.writeFileSync("child", String(pid)); process.exit()`;
  const verify = `'${process.execPath}' -e '${daemon}'; until [ -e go ]; do sleep 0.02; done`;
  for (const isKilled of [false, true]) {
    const { server, report, write, child } = await startGated(t, [{ id: "fix", verify }]);
    const reply = report("fix").catch(() => ({}));
    const pid = await child();
    if (isKilled) await server.kill();
    else write({ go: "" });
    assert.equal((await reply).status, isKilled ? undefined : "completed");
    await hasEnded(pid);
  }
});

test("after a kill during a check, the next server ends it and no attempt is lost", POSIX, async (t) => {
  const { project, server, run, report, write, child } = await startHeld(t);
  const unanswered = assert.rejects(report("fix"));
  const orphan = await child();
  await Promise.all([server.kill(), unanswered]);

  const next = await startServer(t, project);
  assert.deepEqual((await next.status(run)).active, run.active);
  await hasEnded(orphan);
  write({ go: "" });
  assert.equal((await next.report(run, "fix", { ticket: run.active[0].ticket })).status, "completed");
});

test("a killed server's check is ended even if its run has been deleted", POSIX, async (t) => {
  const { project, server, run, report, child } = await startHeld(t);
  const unanswered = assert.rejects(report("fix"));
  const orphan = await child();
  await Promise.all([server.kill(), unanswered]);
  await stepgate(project, "delete", run.run_id);
  await startServer(t, project);
  await hasEnded(orphan);
});

test("a server that is told to stop ends its check, and never acknowledges the report", POSIX, async (t) => {
  const { server, report, child, events } = await startHeld(t);
  const reply = report("fix").catch(() => ({ refused: "no answer" }));
  const pid = await child();
  await server.kill("SIGTERM");
  await hasEnded(pid);
  assert.ok((await reply).refused);
  assert.equal(events("claimReleased").length, 1);
});

for (const [command, ...more] of [["cancel"], ["rewind", "fix"], ["waive", "fix", "--comment", "slow"], ["delete"]]) {
  test(`a person's ${command} ends a running check, whose result is dropped`, POSIX, async (t) => {
    const { project, run, report, child } = await startHeld(t);
    const reply = report("fix");
    const pid = await child();
    await stepgate(project, command, run.run_id, ...more);
    await hasEnded(pid);
    assert.equal((await reply).refused.code, command === "delete" ? "unknown_run" : "stale_ticket");
  });
}

test("progress is sent during a check, and a client that gives up waiting loses nothing", POSIX, async (t) => {
  const { server, run, write } = await startHeld(t);
  const patience = new AbortController();
  const messages = [];
  const onprogress = ({ message }) => messages.push(message) && patience.abort();
  const args = { run_id: run.run_id, step_id: "fix", output: "done" };
  await assert.rejects(server.call("report_step_result", args, { signal: patience.signal, onprogress }));
  assert.match(messages[0], /^Running echo ran/);
  write({ go: "" });
  await eventually(async () => (await server.status(run)).status === "completed");
});

test(
  "a check that hangs or floods is ended at its time-out, and only the end of its output is kept",
  POSIX,
  async (t) => {
    const steps = [
      { id: "hang", group: "all", verify: `trap '' TERM; ${HELD_CHECK}`, verify_timeout: 1 },
      { id: "endless", group: "all", verify: "yes", verify_timeout: 0.3 },
      { id: "flood", group: "all", verify: "yes 😀😀 | head -n 2000000 || :; echo the end; exit 1" },
    ];
    const { report, child, events } = await startGated(t, steps);
    await Promise.all([report("hang"), report("endless")]);
    const [hang, endless, flood] = (await report("flood")).active.map(({ feedback }) => feedback);
    assert.match(hang, /timed out after 1 s/);
    assert.match(endless, /timed out after 0.3 s/);
    assert.ok(flood.endsWith("😀\nthe end") && flood.length < 5000 && flood.isWellFormed());
    assert.ok(JSON.stringify(events("checksRan")).length < 60_000);
    await hasEnded(await child());
  },
);

test(
  "a check gets values as variables, no input, and none of our secrets, settings or model keys",
  POSIX,
  async (t) => {
    const withheld = [
      "WORKFLOW_SECRET_KEY",
      "WORKFLOWS_TOKEN",
      "MEMORY_DB_PASSWORD",
      "ANTHROPIC_API_KEY",
      "OPENAI_API_KEY",
    ];
    const env = { ...Object.fromEntries(withheld.map((name) => [name, "dummy"])), WORKFLOWS_INHERIT_SECRETS: "true" };
    const hostile = "$(touch hit); `touch hit` \"' $& {{inputs.bug-id}}";
    const verify = [
      "cat",
      "env > env",
      'printf %s "$INPUT_BUG_ID" > input',
      'cp "$STEP_OUTPUT_FILE" output',
      "ls > files",
    ];
    const steps = [{ id: "fix", instruction: "Fix {{ inputs.bug-id }}.", verify }];
    const { run, report, read } = await startGated(t, steps, {
      env: { ...env, MINE: "kept" },
      inputs: { "bug-id": hostile },
    });
    assert.equal(run.active[0].instruction, `Fix ${hostile}.`);
    assert.equal((await report("fix", { output: { said: hostile } })).status, "completed");
    assert.deepEqual([read("input"), JSON.parse(read("output"))], [hostile, { said: hostile }]);
    assert.doesNotMatch(read("files"), /hit/);
    assert.doesNotMatch(read("env"), /^WORKFLOW|=dummy$/m);
    for (const line of [`RUN_ID=${run.run_id}`, "STEP_ID=fix", "MINE=kept"])
      assert.ok(read("env").split("\n").includes(line));
  },
);

test("inputs are checked when the run starts, all at once", POSIX, async (t) => {
  const { server } = await startGated(t, [{ id: "fix", verify: "true" }], { inputs: { bug: "1", log: "x" } });
  const messageFor = async (inputs) =>
    (await server.call("start_workflow", { workflow: "gated", inputs })).refused.message;
  assert.match(
    await messageFor({ bugs: "1", log: [] }),
    /Did you mean "bug".*"bug" \(str\) is required.*must be of type str/s,
  );
  assert.match(
    await messageFor({ bug: "\0", log: "x".repeat(102_401) }),
    /"bug" reaches commands.*"log" reaches commands/s,
  );
  const run = await server.call("start_workflow", { workflow: "gated", inputs: { bug: 1, log: "x".repeat(102_400) } });
  assert.equal((await server.report(run, "fix")).status, "completed");
});

test("no secret is returned, logged or left in the runs folder", POSIX, async (t) => {
  const secret = "hunter2-hunter2";
  const steps = [{ id: "fix", instruction: `Use ${secret}`, verify: `cat key; test ${secret} != "$(cat key)"` }];
  const options = { files: { key: secret }, env: { WORKFLOW_SECRET_KEY: secret }, inputs: { given: secret } };
  const { project, server, run, report } = await startGated(t, steps, options);
  const replies = [
    run,
    await report("fix", { status: "progress", output: { [secret]: secret } }),
    await report("fix", { output: secret }),
    await server.call("start_workflow", { path: "key" }),
    await server.status(run),
  ];
  assert.match(replies[2].active[0].feedback, /exited with 1\.\n\*\*\*REDACTED\*\*\*$/);
  await server.close();
  const stored = readdirSync(project.runsDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath ?? entry.path, entry.name), "utf8"));
  assert.ok(!JSON.stringify([replies, stored, server.log()]).includes(secret));
});

test("a full disk gives storage_error, and costs no attempt", LINUX, async (t) => {
  const { server, run, report } = await startGated(t, [{ id: "fix", verify: "true" }]);
  const limitFiles = (size) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${size}:`]);
  for (const size of [0, 50_000]) {
    limitFiles(size);
    const { refused, active } = await report("fix", { output: "x".repeat(100_000) });
    assert.deepEqual([refused.code, active], ["storage_error", run.active]);
  }
  limitFiles("unlimited");
  assert.equal((await report("fix")).status, "completed");
});

test("a server's step that cannot be begun does not take the report before it for its own output", POSIX, async (t) => {
  const steps = [{ id: "fix" }, { id: "pack", type: "Shell", inputs: { command: "true" } }];
  const { report, events, project } = await startGated(t, steps);
  // A file stands where its working folder belongs.
  writeFiles(project.runsDir, { ".scratch": "" });
  await report("fix");
  const [{ step, crashed, output }] = events("stepFailed");
  assert.deepEqual([step, crashed, output], ["pack", true, null]);
});

test("a full disk refuses a rewind that must describe changed files, and costs no attempt", LINUX, async (t) => {
  const { server, run, report, rewind, write } = await startGated(t, [{ id: "plan" }, { id: "fix", protect: "*.txt" }]);
  write({ "a.txt": "one" });
  const { active } = await report("plan");
  write({ "a.txt": "two" });
  execFileSync("prlimit", [`--pid=${server.pid}`, "--fsize=0:"]);
  for (const { refused } of [await rewind("plan"), await report("fix")]) assert.equal(refused.code, "storage_error");
  assert.deepEqual((await server.status(run)).active, active);
});

test("a check may write to /dev/stderr by name, also where its text does not show that", POSIX, async (t) => {
  const { report, events } = await startGated(t, [{ id: "fix", verify: "cd /dev; sh -c 'echo fine > stderr'" }]);
  assert.equal((await report("fix")).status, "completed");
  assert.equal(events("checksRan")[0].evidence[0].output, "fine\n");
});

test("a missing program in a subshell or a function is no expected failure", POSIX, async (t) => {
  for (const run of ["(no-such-program | grep x)", "f() { no-such-program | grep x; }; f"]) {
    const { report } = await startGated(t, [{ id: "red", verify: { run, expect: "failure" } }]);
    assert.match((await report("red")).active[0]?.feedback ?? "", /does not count as a failure/, run);
  }
});

test("a later failure does not overwrite an exit code that a check has saved", POSIX, async (t) => {
  const run = "set +e; sh -c 'exit 3'; code=$?; grep x /dev/null | cat; exit $code";
  const { report } = await startGated(t, [{ id: "a", verify: { run } }]);
  assert.match((await report("a")).active[0]?.feedback ?? "", /exited with 3/);
});

test("a map may look at any exit code itself, wherever bash would go on", POSIX, async (t) => {
  const verify = ["set +e; sh -c 'exit 128'; test $? = 128", 'test "$(no-such-program; echo on)" = on'];
  const { report } = await startGated(t, [{ id: "a", verify: verify.map((run) => ({ run })) }]);
  assert.equal((await report("a")).status, "completed");
});

test("a check still runs when its process group cannot be noted", LINUX, async (t) => {
  const { project, server, report } = await startGated(t, [
    { id: "a", verify: "true" },
    { id: "b", verify: "true" },
  ]);
  await report("a");
  const notes = join(project.runsDir, ".groups");
  for (const name of readdirSync(notes)) appendFileSync(join(notes, name), "\n".repeat(200_000));
  execFileSync("prlimit", [`--pid=${server.pid}`, "--fsize=100000:"]);
  assert.equal((await report("b")).status, "completed");
});
