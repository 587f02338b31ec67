import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../support/scratch.js";
import { manifest, PROJECTS, read } from "./projects.js";

const HEAD = 'const { test, describe, it, before, after } = require("node:test"), assert = require("node:assert");\n';
const passing = (name) => `${HEAD}test("${name}", () => {});`;
const RUN = 'require("node:test").run({ files: ["test/add.test.js"] }).on("test:pass", (t) => console.log(t.name));';
const ADDS = ["passed test/add.test.js: adds"];

test("each test has its file, its nested name, its result and its message", async () => {
  const { lines, messageOf } = await read(
    {
      "shared.js": `${HEAD}module.exports = () => test("shared", () => {});`,
      "a.test.js": `${HEAD}
        describe("outer", () => describe("inner", () => { it("twin", () => {}); it("twin", () => assert.equal(1, 2)); }));
        test("parent", async (t) => { await t.test("child", () => {}); });
        test.skip("skipped", () => {});
        test.todo("to do", () => assert.fail());
        describe("hooked", () => { after(() => { throw new Error("no database"); }); it("runs", () => {}); });
        test(__filename, () => {});
        require("./shared.js")();`,
    },
    "node --test",
    { env: { FORCE_COLOR: "1" } },
  );
  assert.deepEqual(lines, [
    "failed a.test.js: hooked",
    "failed a.test.js: outer > inner > twin",
    "passed a.test.js: a.test.js",
    "passed a.test.js: hooked > runs",
    "passed a.test.js: outer > inner > twin",
    "passed a.test.js: parent",
    "passed a.test.js: parent > child",
    "passed a.test.js: shared",
    "skipped a.test.js: skipped",
    "skipped a.test.js: to do",
  ]);
  assert.match(messageOf("outer > inner > twin"), /^AssertionError.*1 == 2\n +at .*\(a\.test\.js:\d+:\d+\)$/);
  assert.match(messageOf("hooked"), /^Error: no database/);
});

test("a file that cannot load, or is cut short, has failed", async () => {
  const { lines, messageOf } = await read(
    {
      "exit.js": "process.exit(0);",
      "early.test.js": `require("./exit.js");\n${passing("never")}`,
      "import.test.mjs": 'import "node:test"; import "./missing.js";',
      "killed.test.js": `${HEAD}test("dies", () => process.kill(process.pid, "SIGKILL"));`,
      "late.test.js": `${passing("first")} test("second", () => require("./exit.js"));`,
      "stray.test.js": `${HEAD}test("leaves", () => { setTimeout(() => { throw new Error("later"); }, 20); });`,
      "hook.test.js": `${passing("fine")} after(() => { throw new Error("cleaning"); });`,
    },
    "node --test",
  );
  assert.deepEqual(lines, [
    "failed early.test.js:",
    "failed hook.test.js:",
    "failed import.test.mjs:",
    "failed killed.test.js:",
    "failed late.test.js:",
    "failed stray.test.js:",
    "passed hook.test.js: fine",
    "passed late.test.js: first",
    "passed stray.test.js: leaves",
  ]);
  assert.match(messageOf("import.test.mjs"), /Cannot find module 'missing.js'/);
  assert.match(messageOf("stray.test.js"), /later/);
});

test("a file that is run without --test has failed if it never reaches its tests", async () => {
  const files = {
    "a.js": `require("./missing.js");\n${passing("a")}`,
    "b.js": `${HEAD}process.exit(0);`,
    "tool.js": "throw 1;",
  };
  const { lines, messageOf } = await read(files, "node a.js && node tool.js || node b.js");
  assert.deepEqual(lines, ["failed a.js:", "failed b.js:"]);
  assert.match(messageOf("a.js"), /Cannot find module/);
});

test("a version manager that hands over to the next node on PATH causes no loop", {
  skip: process.platform === "win32",
}, async () => {
  const manager = scratchFolder({
    node: '#!/bin/sh\nPATH=$(echo "$PATH" | sed "s|$(dirname "$0"):||")\nexec node "$@"\n',
  });
  chmodSync(join(manager, "node"), 0o755);
  const { lines } = await read(PROJECTS.node.files, "node --test", { env: { PATH: `${manager}:${process.env.PATH}` } });
  assert.deepEqual(lines, ADDS);
});

test("a file without node:test is one test", async () => {
  const { lines, messageOf } = await read(
    { "a.test.js": "", "b.test.js": 'require("node:assert").equal(1, 2);', "c.test.js": "let let;" },
    "node --test",
  );
  assert.deepEqual(lines, [
    "failed b.test.js: (the whole file)",
    "failed c.test.js:",
    "passed a.test.js: (the whole file)",
  ]);
  assert.match(messageOf("(the whole file)"), /1 == 2/);
});

for (const [command, printed] of [
  ["node test/add.test.js", /ok 1 - adds|✔ adds/],
  ["node --test --test-reporter=spec", /✔ adds/],
  ["node --test --test-reporter=tap --test-reporter-destination=stdout", /ok 1 - adds/],
  ["NODE_OPTIONS=--no-warnings node --test", /adds/],
  ["node --test --watch", /adds/],
  ["node run.js", /adds/],
]) {
  test(`${command} is read, and still prints`, async () => {
    const { lines, output, exitCode } = await read({ ...PROJECTS.node.files, "run.js": RUN }, command);
    assert.deepEqual([lines, exitCode], [ADDS, 0]);
    assert.match(output, printed);
  });
}

test("a runner that a test starts adds nothing", async () => {
  const files = {
    "fixture.js": `${HEAD}test("red", () => assert.fail());`,
    "a.test.js": `${HEAD}test("starts", () => {
      const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
      assert.equal(require("node:child_process").spawnSync("node", ["--test", "fixture.js"], { env }).status, 1);
    });`,
  };
  const { lines } = await read(files, "node --test; node a.test.js");
  assert.deepEqual(lines, ["passed a.test.js: starts", "passed a.test.js: starts"]);
});

test("only the wanted files of a workspace's chained scripts are run", async () => {
  const files = {
    "package.json": manifest("npm test --workspaces", { workspaces: ["a", "b"] }),
    "a/package.json": manifest("node --test", { name: "a" }),
    "a/x.test.js": `${HEAD}test("red", () => assert.fail());`,
    "b/package.json": manifest("node --test x.test.js && node --test y.test.js", { name: "b" }),
    "b/x.test.js": passing("x"),
    "b/y.test.js": passing("y"),
  };
  const { lines, isPartial, exitCode } = await read(files, "npm test", { only: ["b/y.test.js"] });
  assert.deepEqual([lines, isPartial, exitCode], [["passed b/y.test.js: y"], true, 0]);
});

const RED = `${HEAD}test("red", () => assert.fail());`;
const STRAY = `${HEAD}test("leaves", () => { setTimeout(() => { throw new Error("later"); }, 20); });`;

for (const [command, what, text, goesOn] of [
  ["node --test", "a red test", RED, true],
  ["node --test --watch", "a red test", RED, true],
  ["node --test", "a file that cannot load", `${HEAD}require("./missing.js");`, true],
  ["node --test", "a file that throws between its tests", `${passing("first")} missing();`, true],
  ["node --test", "a red file without node:test", "process.exitCode = 1;", true],
  ["node --test", "an error outside any test", STRAY, false],
  ["node --test", "a signal", `${RED} test("stops", (_, done) => process.kill(process.ppid));`, false],
  ["node", "a red test", RED, true],
  ["node", "a file that cannot load", `${HEAD}require("./missing.js");`, true],
  ["node", "an error outside any test", STRAY, false],
  ["node", "an early exit", `${RED} test("stops", () => process.exit(3));`, false],
]) {
  test(`a script ${goesOn ? "goes on" : "stops"} after ${what} under ${command}`, async () => {
    const files = { "a.js": text, "b.js": passing("next") };
    const { lines, exitCode, isExitOwn } = await read(files, `${command} a.js && node --test b.js`);
    assert.match(lines[0], /^failed a\.js:/);
    assert.deepEqual([lines.includes("passed b.js: next"), exitCode === 0, isExitOwn], [goesOn, goesOn, goesOn]);
  });
}

test("a failure that nothing recorded keeps its exit code", async () => {
  const files = { "a.js": RED, "b.js": `${passing("b")} process.on("exit", () => { process.exitCode = 1; });` };
  const { lines, exitCode, isExitOwn } = await read(files, "node --test a.js && node --test b.js");
  assert.deepEqual([lines, exitCode, isExitOwn], [["failed a.js: red", "passed b.js: b"], 1, true]);
});

test("a failure in TAP may explain the exit code", async () => {
  assert.equal((await read({}, "echo 1..1 && echo not ok 1 && exit 1")).isExitOwn, false);
});

test("a run that leaves nothing out is not partial", async () => {
  const { lines, isPartial } = await read(PROJECTS.node.files, "node --test", { only: ["test/add.test.js"] });
  assert.deepEqual([lines, isPartial], [ADDS, false]);
});

test("a command that is no runner has no results", async () => {
  assert.deepEqual((await read({}, "node -p 1 && echo ok")).tests, []);
});
