import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { BUGGY, testFile } from "../proof/playing.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const HAS_SANDBOX = spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-all", "true"]).status === 0;
const settings = (commands, more) => ({
  "stepgate.yaml": JSON.stringify({ commands: { setup: "true", test: "node --test", ...commands }, ...more }),
});

function projectWith(files) {
  const project = scratchProject({ files: { ...settings(), ...files } });
  makeRepository(project);
  return project;
}

async function examine(project, ...args) {
  const { code, stdout, stderr } = await stepgate(project, "doctor", "--tests", "--json", ...args);
  const { healthy, findings, tests } = JSON.parse(stdout);
  assert.equal(code, healthy ? 0 : 1);
  const text = findings.map(({ level, subject, message }) => `${level} ${subject}: ${message}`).join("\n");
  return { code, tests, text, hasRun: /^Running /m.test(stderr) };
}

describe("doctor --tests", { ...POSIX, concurrency: 2 }, () => {
  test("it counts the tests of HEAD, names those that fail, and shares its evidence", async () => {
    const mixed = testFile('it("is wrong", () => assert.equal(1, 2)); it.skip("waits", () => {});');
    const project = projectWith({ ...BUGGY, ...settings(), "test/mixed.test.js": mixed });
    writeFiles(project.cwd, { "test/add.test.js": "Not committed" });
    const { code, tests, text, hasRun } = await examine(project);
    const { found, passed, skipped, failed, sandbox } = tests;
    assert.deepEqual([code, hasRun, found, passed, skipped], [0, true, 4, 2, 1]);
    assert.deepEqual(
      failed.map(({ file, name }) => [file, name]),
      [["test/mixed.test.js", "is wrong"]],
    );
    assert.ok(tests.duration_ms > 0);
    assert.match(sandbox, HAS_SANDBOX ? /^bubblewrap, without the network$/ : /^none, since /);
    assert.match(text, /^ok Tests: `node --test` took .* found 4 tests: 2 passed, 1 failed and 1 skipped/);
    assert.match(text, /^warning Tests: These fail already:\n {2}test\/mixed.test.js: is wrong/m);
    assert.match(text, /^warning Trust: .*`stepgate trust fix-bug`/m);

    const tree = shellIn(project)("git rev-parse --short=7 HEAD^{tree}");
    const compared = await stepgate(project, "tests", "HEAD", "HEAD");
    assert.deepEqual([/2 tests pass/.test(compared.stdout), compared.stderr.includes(tree)], [true, false]);
    assert.equal((await examine(project)).hasRun, false);
    assert.equal((await examine(project, "--fresh")).hasRun, true);
    await stepgate(project, "trust", "fix-bug");
    assert.match((await examine(project)).text, /^ok Trust/m);
  });

  for (const [name, files, code, words] of [
    [
      "set-up fails",
      { ...BUGGY, ...settings({ setup: "echo no compiler; exit 2" }) },
      1,
      /set-up .* exited with 2.\nno compiler\n.*stepgate.yaml/,
    ],
    ["no test file loads", { "test/a.test.js": "require('absent');" }, 1, /`node --test` could load no test\./],
    ["no test is found", {}, 1, /^problem Tests: No test was found .*`files.tests`/],
    ["there is no test command", { "stepgate.yaml": "" }, 1, /^problem Tests: .*\n.*commands: \{ test:/],
    [
      "no test passes",
      { "src/sums.js": "", "test/a.test.js": testFile('it("a", () => assert.ok(false));') },
      1,
      /No change is proved/,
    ],
    [
      "there is only an exit code",
      { ...BUGGY, ...settings({ test: "true" }) },
      0,
      /^warning .*only an exit code.*`results`/,
    ],
    ["that exit code is a failure", { ...BUGGY, ...settings({ test: "false" }) }, 1, /^problem .*already fails/],
  ])
    test(`it says what to do when ${name}`, async () => {
      const found = await examine(projectWith(files));
      assert.match(found.text, words);
      assert.equal(found.code, code);
    });

  test("it needs a repository with a commit", async () => {
    const project = scratchProject({ files: { ...BUGGY, ...settings() } });
    assert.match((await examine(project)).text, /^problem Tests: .* is in no Git repository/);
    shellIn(project)("git init -q");
    assert.match((await examine(project)).text, /^problem Tests: This repository has no commit/);
  });

  test("a stranger's sandbox is not obeyed, and nothing runs until it is trusted", { skip: !HAS_SANDBOX }, async () => {
    for (const sandbox of ["off", { write: ["~"] }, { command: ["env"] }]) {
      const project = projectWith({ ...BUGGY, ...settings({ setup: "touch ~/ran" }, { sandbox }) });
      assert.match((await examine(project)).text, /^problem Tests: .*sandbox: .*have not trusted/);
      assert.match((await stepgate(project, "tests", "HEAD", "HEAD")).stderr, /have not trusted/);
      assert.equal(existsSync(join(project.home, "ran")), false);
      if (sandbox !== "off") continue;
      await stepgate(project, "trust", "fix-bug");
      assert.equal((await examine(project)).tests.sandbox, "none, since stepgate.yaml switches it off");
    }
  });

  test("until the tests are trusted, no agent may run it, and nothing leaves the sandbox", {
    skip: !HAS_SANDBOX,
  }, async () => {
    const failing = testFile('it("is wrong", () => assert.ok(false));');
    const project = projectWith({ ...BUGGY, ...settings(), "test/wrong.test.js": failing });
    const asAgent = { ...project, env: { ...project.env, STEPGATE_AGENT: "run_a/b" } };
    assert.match((await stepgate(asAgent, "doctor", "--tests")).stderr, /doctor --tests. is a person's command/);
    const { stdout, stderr } = await stepgate(project, "doctor", "--tests");
    assert.match(stdout, /Sandbox: bubblewrap, without the network.*try what failed outside the sandbox/s);
    assert.doesNotMatch(stderr, /with no sandbox/);
    const compared = await stepgate(project, "tests", "HEAD", "HEAD");
    assert.match(compared.stdout, /is wrong/);
    assert.doesNotMatch(compared.stderr, /with no sandbox/);
    await stepgate(project, "trust", "fix-bug");
    assert.match((await stepgate(project, "doctor", "--tests")).stderr, /with no sandbox/);
    assert.equal((await examine(asAgent)).code, 0);
  });
});
