import assert from "node:assert/strict";
import { test } from "node:test";
import { PROJECTS, read } from "./projects.js";

const PRINT = `node -e "require('fs').createReadStream('out.txt').pipe(process.stdout)"`;
const printed = (text, files) => read({ "out.txt": text, ...files }, PRINT);

test("tape's comments name its groups, in each document of a chain", async () => {
  const { lines, messageOf } = await printed(`> tiny@1.0.0 test
TAP version 13
# adding
ok 1 should be equal
not ok 2 should be equal
  ---
    operator: equal
    expected: 3
    actual:   -1
  ...
# later
ok 3 one day # SKIP
not ok 4 unwritten # TODO

1..4
# tests 4
TAP version 13
# second
ok 1 holds
1..1
`);
  assert.deepEqual(lines, [
    "failed : adding > should be equal",
    "passed : adding > should be equal",
    "passed : second > holds",
    "skipped : later > one day",
    "skipped : later > unwritten",
  ]);
  assert.equal(messageOf("adding > should be equal"), "expected: 3\nactual: -1");
});

test("bats's comments explain the failure before them", async () => {
  const { lines, messageOf } = await printed("1..2\nnot ok 1 adds\n# (in test file a.bats, line 3)\nok 2 subtracts\n");
  assert.deepEqual(lines, ["failed : adds", "passed : subtracts"]);
  assert.equal(messageOf("adds"), "(in test file a.bats, line 3)");
});

test("a subtest or a heading that names a file gives its tests that file", async () => {
  const { lines } = await printed(
    `TAP version 14
# Subtest: a.js
    # Subtest: outer
        ok 1 - inner
        1..1
    ok 1 - outer # time=3ms
    1..1
ok 1 - a.js # time=90ms
not ok 2 - b.js
1..2
t/a.t .. 
1..1
ok 1 - first
ok
t/b.t .. 
1..2
ok 1 - second
Dubious, test returned 255
`,
    { "a.js": "", "b.js": "", "t/a.t": "", "t/b.t": "" },
  );
  assert.deepEqual(lines, [
    "failed b.js:",
    "failed t/b.t:",
    "passed a.js: outer",
    "passed a.js: outer > inner",
    "passed t/a.t: first",
    "passed t/b.t: second",
  ]);
});

test("a document without its plan was cut short", async () => {
  assert.deepEqual((await printed("TAP version 13\nok 1 first\n")).lines, ["failed :", "passed : first"]);
});

test("lines that only begin with ok are not TAP", async () => {
  assert.deepEqual((await printed("ok  \texample.com/a\t0.01s\nok 3 files copied\nok\n")).tests, []);
});

test("TAP is passed over where a known runner gave results", async () => {
  const { lines } = await read(PROJECTS.node.files, "node --test --test-reporter=tap");
  assert.deepEqual(lines, ["passed test/add.test.js: adds"]);
});

test("a known runner that a test of another one starts keeps its exit code, and gives no results", async () => {
  const asking = `const { status } = require("node:child_process").spawnSync("node", ["red.js"]);
    console.log("TAP version 13\\n1..1\\n" + (status === 1 ? "ok" : "not ok") + " 1 sees it fail");`;
  const files = {
    "red.js": 'require("node:test").it("red", () => { throw 1; });',
    "node_modules/ava/cli.js": asking,
    "node_modules/tape/index.js": "",
    "own.js": `require("tape"); ${asking}`,
  };
  for (const command of ["node node_modules/ava/cli.js", "node own.js"])
    assert.deepEqual((await read(files, command)).lines, ["passed : sees it fail"]);
});
