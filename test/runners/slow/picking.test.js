// A green step repeats a red one's tests on the old code. Runners whose files share a process pick those from the rest.
import assert from "node:assert/strict";
import { test } from "node:test";
import { DIALECTS } from "../dialects.js";
import { needs, PROJECTS, read } from "../projects.js";
import { NOT_PROVED, PROVED, playRows } from "../rows.js";

const needing = (...names) => `it("adds", () => { ${names.map((name) => `global.${name}.length;`).join(" ")} });`;
/** Files with one more test. The picked one passes only with all of the set-up. */
const CROWDS = {
  mocha: {
    "package.json": '{ "scripts": { "test": "mocha --file first.js --require plugin.js" } }',
    "first.js": 'global.ofFile = "yes";',
    "plugin.js": 'exports.mochaHooks = { beforeEach() { global.ofPlugin = "yes"; } };',
    "test/other.test.js": 'before(() => { global.ofRoot = "yes"; }); describe("group", () => it("other", () => {}));',
    "test/add.test.js": needing("ofFile", "ofPlugin", "ofRoot"),
  },
  pytest: {
    "other/conftest.py": "import builtins\nbuiltins.of_conftest = True\n",
    "other/test_other.py": "def test_other():\n    pass\n",
    "tests/test_add.py": "def test_adds():\n    assert of_conftest\n",
  },
  go: { "other_test.go": 'package tiny\n\nimport "testing"\n\nfunc TestAddsMore(t *testing.T) {}\n' },
  cargo: { "tests/other.rs": "#[test]\nfn other() {}\n" },
};

for (const [runner, crowd] of Object.entries(CROWDS)) {
  const { tool, files, command, test: id } = PROJECTS[runner];
  test(`${runner} runs only the picked test, with the set-up of the whole command`, needs(tool), async () => {
    const { tests, isPicked, exitCode, output } = await read({ ...files, ...crowd }, command, { picked: [id] });
    assert.deepEqual([tests, isPicked, exitCode], [[{ ...id, status: "passed" }], true, 0], output);
  });
}

const IS_LATER = 'require("fs").existsSync(process.env.HOME + "/later")';
const withTest = (body) => ({
  "test/new.test.js": `const assert = require("assert");\nit("is new", () => { ${body} });\n`,
});
const files = {
  "stepgate.yaml": JSON.stringify({ sandbox: "off", commands: { setup: "true" } }),
  "test/a.test.js": 'it("warms", () => { global.isWarm = true; });\n',
};
const onlyWaits = (body) => ({
  files,
  steps: { reproduce: withTest(body), fix: "touch ~/later; echo // >>src/add.js" },
  ends: NOT_PROVED,
  says: /is new/,
});

playRows("Mocha", DIALECTS.Mocha, {
  "waits for its test to pass": onlyWaits(`assert.ok(${IS_LATER});`),
  "waits for a test that always fails by itself": onlyWaits(`assert.ok(global.isWarm); assert.ok(${IS_LATER});`),
  "shows a bug that needs an earlier test": {
    files,
    steps: {
      reproduce: withTest('if (global.isWarm) assert.equal(require("../src/add.js")(2, 3), 5);'),
      fix: DIALECTS.Mocha.fix,
    },
    ends: PROVED,
    lists: { shown: ["test/new.test.js: is new"] },
  },
});
