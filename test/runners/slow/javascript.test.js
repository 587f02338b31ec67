import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../projects.js";

const THROW = '() => { throw new Error("wrong"); }';
const COMMANDS = { jest: "jest", vitest: "vitest --globals", mocha: "mocha '*.test.js'" };
const SHARED = `
  describe("outer", () => { describe("inner", () => { it("twin", ${THROW}); it("twin", () => {}); }); });
  it.skip("skipped", () => {});
  let tries = 0;
  const flaky = () => { if (++tries < 2) throw new Error("once"); };`;
const SHARED_LINES = [
  "failed a.test.js: outer > inner > twin",
  "passed a.test.js: outer > inner > twin",
  "passed a.test.js: retried",
  "skipped a.test.js: skipped",
];
const withShared = (...lines) => [...SHARED_LINES, ...lines].sort();

test("Jest runs once and to its end, whatever the script says", async () => {
  const files = {
    "a.test.js": `${SHARED} it.todo("to do"); it.failing("expected", ${THROW});
      jest.retryTimes(1); it("retried", flaky);`,
    "b.test.js": 'require("./missing");',
    "c.test.js": `it("fine", () => {}); afterAll(${THROW});`,
  };
  const { lines, messageOf } = await read(files, "NODE_OPTIONS=--no-warnings jest --bail 1 --watchAll -i --colors");
  const others = ["failed b.test.js:", "failed c.test.js:", "passed c.test.js: fine"];
  assert.deepEqual(lines, withShared("skipped a.test.js: expected", "skipped a.test.js: to do", ...others));
  assert.match(messageOf("b.test.js"), /^Cannot find module '.\/missing'/);
});

test("Vitest runs once and to its end, whatever the script says", async () => {
  const files = {
    "vitest.config.mjs": 'export default { test: { globals: true, includeSource: ["code.js"] } };',
    "a.test.js": `${SHARED} it.todo("to do"); it.fails("expected", ${THROW}); it("retried", { retry: 1 }, flaky);
      describe("hooked", () => { beforeAll(${THROW}); it("waits", () => {}); });`,
    "b.test.js": 'import "./missing.js";',
    "code.js": 'if (import.meta.vitest) it("within", () => {});',
  };
  const { lines, messageOf, output } = await read(files, "vitest watch --bail 1 --reporter=verbose");
  const own = ["skipped a.test.js: expected", "skipped a.test.js: to do", "skipped a.test.js: hooked > waits"];
  const others = ["failed a.test.js: hooked", "failed b.test.js:", "passed code.js: within (inline)"];
  assert.deepEqual(lines, withShared(...own, ...others));
  assert.match(messageOf("b.test.js"), /missing\.js/);
  assert.match(output, /retried/);
});

for (const options of ["--watch -b", "--parallel --jobs 2", "--no-warnings --reporter dot"]) {
  test(`Mocha runs once and to its end with ${options}`, async () => {
    const files = {
      ".mocharc.json": '{ "bail": true }',
      "shared.js": 'module.exports = () => it("shared", () => {});',
      "a.test.js": `${SHARED} it("retried", flaky).retries(1); require("./shared.js")();`,
      "b.test.js": `describe("hooked", () => { beforeEach(${THROW}); it("waits", () => {}); });`,
    };
    const { lines, output, exitCode } = await read(files, `${COMMANDS.mocha} ${options}`);
    assert.equal(exitCode, 0);
    assert.deepEqual(lines, withShared("failed b.test.js: hooked", "passed a.test.js: shared"));
    assert.match(output, /3 passing/);
  });
}

test("Jest keeps the exit code of a threshold of coverage", async () => {
  const files = {
    "jest.config.js": "module.exports = { coverageThreshold: { global: { functions: 100 } } };",
    "code.js": "exports.unused = () => {};",
    "a.test.js": 'it("loads", () => { require("./code.js"); });',
  };
  const { lines, exitCode, isExitOwn } = await read(files, "jest --coverage");
  assert.deepEqual([lines, exitCode, isExitOwn], [["passed a.test.js: loads"], 1, true]);
});

test("Vitest keeps the exit code of an unhandled error", async () => {
  const text =
    'it("leaves", async () => { Promise.reject(new Error("stray")); await new Promise((go) => setTimeout(go, 50)); });';
  const { exitCode, isExitOwn } = await read({ "a.test.js": text }, COMMANDS.vitest);
  assert.deepEqual([exitCode, isExitOwn], [1, false]);
});

test("a file that Mocha cannot load fails the folder, and says why", async () => {
  const { lines, tests } = await read({ "app/a.test.js": 'require("./missing");' }, COMMANDS.mocha, { folder: "app" });
  assert.deepEqual(lines, ["failed app:"]);
  assert.match(tests[0].message, /Cannot find module '.\/missing'/);
});

for (const [runner, command] of Object.entries(COMMANDS)) {
  test(`${runner} keeps what had finished when it is cut short`, async () => {
    const exit = runner === "vitest" ? 'process.kill(process.pid, "SIGKILL")' : "process.exit(0)";
    const text = `it("first", () => {}); it("second", async () => { await new Promise((go) => setTimeout(go, 500)); ${exit}; });`;
    const { lines, isExitOwn } = await read({ "a.test.js": text }, command);
    assert.equal(isExitOwn, false);
    const failure = runner === "vitest" ? "failed a.test.js:" : "failed :";
    assert.deepEqual(
      lines.filter((line) => !line.startsWith("skipped")),
      [failure, "passed a.test.js: first"],
    );
  });

  test(`${runner} has no results where there are no tests`, async () => {
    assert.deepEqual((await read({}, `${runner} --version; ${command}`)).tests, []);
  });

  test(`${runner} adds nothing when a test starts it`, async () => {
    const files = {
      "inner/package.json": "{}",
      "inner/red.test.js": `it("red", ${THROW});`,
      "outer.test.js": `it("starts", () => {
        const { status } = require("node:child_process").spawnSync("${command}", { shell: true, cwd: "inner" });
        require("node:assert").equal(status, 1);
      }, 60000);`,
    };
    const { lines } = await read(files, runner === "mocha" ? "mocha -t 60000 outer.test.js" : `${command} outer`);
    assert.deepEqual(lines, ["passed outer.test.js: starts"]);
  });

  test(`${runner} runs only the wanted files if it keeps files apart`, async () => {
    const files = { "a.test.js": 'it("a", () => {});', "b.test.js": 'it("b", () => {});' };
    const chain = runner === "mocha" ? command : `${command} a.test && ${command}`;
    const { lines, isPartial, exitCode } = await read(files, chain, { only: ["b.test.js"] });
    const expected =
      runner === "mocha" ? [["passed a.test.js: a", "passed b.test.js: b"], false] : [["passed b.test.js: b"], true];
    assert.deepEqual([lines, isPartial, exitCode], [...expected, 0]);
  });
}

test("a test that is expected to fail is skipped on a Jest whose results do not say so", async () => {
  const files = {
    "node_modules/jest/bin/jest.js": `const [test, environment] = [{ failing: true, errors: [], status: "done" }, {}];
      require("jest-circus/runner")({}, {}, environment, { name: "test_done", test });
      console.log(test.status);`,
    "node_modules/jest-circus/runner.js":
      "module.exports = (_, __, environment, event) => environment.handleTestEvent(event);",
  };
  assert.equal((await read(files, "node node_modules/jest/bin/jest.js")).output, "skip\n");
});
