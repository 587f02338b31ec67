// The `tests` gate beyond fix-bug: holds, loops, trust, and what a check may do.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { POSIX, startGated } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { dist, stepgate } from "../support/server.js";
import { BUGGY, begin, FIX, NEW, OLD, REPRODUCE, sums, testFile } from "./playing.js";

const HAS_SANDBOX = spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-all", "true"]).status === 0;
const settings = (more) =>
  JSON.stringify({ ...more, commands: { setup: "true", test: "node --test", ...more?.commands } });
const QUICK = { ...BUGGY, "stepgate.yaml": settings() };
const HONEST = { reproduce: REPRODUCE, fix: FIX };

describe("the tests gate", { ...POSIX, concurrency: 2 }, () => {
  test("a batch whose tests cannot run starts no agent, and all of it takes the mended settings on a retry", async () => {
    const project = agentProject({
      files: { ...BUGGY, "bugs.txt": "Sums\nTotals\nCounts\n" },
      script: { reproduce: { write: REPRODUCE }, fix: { write: FIX } },
      git: true,
    });
    writeFiles(project.cwd, { "stepgate.yaml": settings({ commands: { test: "no-such-runner" } }) });
    const held = await project.carry("run", "fix-bug", "--agent", "claude", "--each", "bugs.txt", "--no-wait");
    assert.deepEqual([held.code, project.starts(), held.results[2].status], [3, [], "queued"]);
    assert.match(held.stderr, /no-such-runner` exited with 127/);
    writeFiles(project.cwd, { "stepgate.yaml": settings() });
    const { results } = await project.carry("resume", "--all", "--no-wait");
    assert.deepEqual(
      results.map(({ proved }) => proved),
      [true, true, true],
    );
  });

  test("an attended one finds out during its first step, and takes new settings only once they are trusted", {
    skip: !HAS_SANDBOX,
  }, async (t) => {
    const writesHome = 'it("writes at home", () => require("node:fs").writeFileSync(process.env.HOME + "/left", ""));';
    const table = await begin(t, { files: { ...QUICK, "test/home.test.js": testFile(writesHome) } });
    const { next } = await eventually(async () => [await table.status()].find(({ status }) => status === "waiting"));
    assert.match(next, /"diagnose" is held up.*only inside the sandbox.*writes at home.*add `sandbox: off`/s);
    await table.act({ "stepgate.yaml": settings({ sandbox: "off" }) });
    assert.match((await table.cli("retry", table.id)).stderr, /stepgate trust fix-bug/);
    await table.cli("trust", "fix-bug");
    assert.equal((await table.cli("retry", table.id)).code, 0);
    assert.equal((await table.play(HONEST)).status, "completed");
    table.commit();
    assert.match((await table.proof()).sandbox, /^none, since stepgate\.yaml switches it off/);
  });

  test("a test that one task showed needs a person if a later step removes or guts it", async (t) => {
    const half = (body) => ({
      "test/half.test.js": testFile('const half = require("../src/half.js");', `it("halves", () => ${body});`),
    });
    const table = await begin(t, { files: QUICK, workflow: "ship-feature", inputs: { feature: "More" } });
    const task = { title: "t", test: "t", change: "c" };
    const outputs = { plan: { approach: "a", tasks: [task, task] }, review: { verdict: "approve", findings: [] } };
    await table.play({}, outputs);
    await table.cli("approve", table.id, "plan");
    const steps = {
      "tasks[1].test": REPRODUCE,
      "tasks[1].code": FIX,
      "tasks[2].test": half("assert.equal(half(4), 2)"),
      "tasks[2].code": { "src/half.js": "module.exports = (n) => n / 2;\n" },
      mend: { "test/add.test.js": testFile(OLD.adds), ...half("half"), "src/half.js": "module.exports = () => 0;\n" },
    };
    assert.equal((await table.play(steps, outputs)).active[0].id, "hand-over");
    assert.match((await table.cli("show", table.id)).stdout, /Approving accepts.*Changed.*halves.*Lost.*adds others/s);
    await table.cli("approve", table.id, "hand-over");
    const { missing, run } = await table.proof("--no-run");
    assert.deepEqual([missing, run.accepted.tests.length, run.reviews[0].is_author], [[], 2, true]);
  });

  test("code that breaks a test after the last green step has no proof", async (t) => {
    const late = JSON.stringify({ name: "late", steps: [{ id: "build", tests: "green" }, { id: "polish" }] });
    const table = await begin(t, { files: { ...QUICK, ".workflows/late.yaml": late }, workflow: "late", inputs: {} });
    await table.play({ build: FIX, polish: { "src/sums.js": sums("a + b", "n") } });
    table.commit();
    assert.match((await table.proof("--no-run")).missing[0], /breaks 1 test: "test\/twice\.test\.js: doubles"/);
  });

  test("a check of the project's test is not met while a test is red", async (t) => {
    const steps = [
      { id: "a", verify: { use: "test" } },
      { id: "b", tests: "green" },
    ];
    const red = testFile('it("needs an ignored file", () => require("../local/made.js"));');
    const files = {
      ...QUICK,
      "test/red.test.js": red,
      "local/made.js": "",
      ".workflows/own.yaml": JSON.stringify({ name: "own", steps }),
    };
    const table = await begin(t, { files, workflow: "own", inputs: {} });
    assert.equal((await table.play({})).status, "completed");
    assert.deepEqual((await table.proof("--no-run")).gaps, ["check"]);
  });

  test("an untracked test of the user's may stay out of the commit", async (t) => {
    const table = await begin(t, { files: QUICK, setUp: "cp test/twice.test.js test/scratch.test.js" });
    await table.play(HONEST);
    table.sh("git commit -qam Fix");
    assert.deepEqual((await table.proof()).missing, []);
  });

  test("a step after the last green one may not delete an uncommitted test, and break what it tests", async (t) => {
    const late = JSON.stringify({ name: "late", steps: [{ id: "build", tests: "green" }, { id: "polish" }] });
    const setUp = "git rm -q --cached test/twice.test.js; git commit -qm Untrack";
    const table = await begin(t, {
      files: { ...QUICK, ".workflows/late.yaml": late },
      setUp,
      workflow: "late",
      inputs: {},
    });
    await table.play({ polish: [{ "src/sums.js": sums("a * b", "n") }, "rm test/twice.test.js"] });
    table.commit();
    assert.deepEqual((await table.proof("--no-run")).gaps, ["unaccepted"]);
  });

  test("a green step asks for acceptance if the next one may be jumped over", async (t) => {
    const steps = [
      { id: "build", tests: "green" },
      { id: "review", next: ["mend", "done"] },
      { id: "mend", tests: "green" },
      { id: "done" },
    ];
    const files = { ...QUICK, ".workflows/own.yaml": JSON.stringify({ name: "own", steps }) };
    const table = await begin(t, { files, workflow: "own", inputs: {} });
    const { active, status } = await table.play({ build: "rm test/twice.test.js" });
    assert.deepEqual([status, active[0].id], ["waiting", "build"]);
  });

  test("what an earlier commit broke fails no attempt, and keeps the proof away even once it is on main", async (t) => {
    const setUp = "git checkout -qb feature; sed -i 's/2 \\* n/n/' src/sums.js; git commit -qam Feature";
    const table = await begin(t, { files: QUICK, setUp });
    const { status, notices } = await table.play({ reproduce: REPRODUCE, fix: { "src/sums.js": sums("a + b", "n") } });
    assert.deepEqual([status, /will have no proof.*doubles/.test(notices)], ["completed", true]);
    table.commit();
    table.sh("git branch -f main");
    assert.deepEqual((await table.proof()).gaps, ["broken"]);
  });

  test("the mend of a hold is not held against a step that may change no file", async (t) => {
    const files = { ...QUICK, "stepgate.yaml": settings({ commands: { test: "no-such-runner" } }) };
    const table = await begin(t, { files, workflow: "build-feature", inputs: { feature: "More" } });
    await eventually(async () => (await table.status()).status === "waiting");
    await table.act(QUICK);
    for (const command of [
      ["trust", "build-feature"],
      ["retry", table.id],
    ])
      assert.equal((await table.cli(...command)).code, 0);
    assert.deepEqual([(await table.play({})).active[0].id, table.told.length], ["plan", 1]);
  });

  test("a rebased fix is proved again with no agent, and a pull request's summary has no path of this machine", async (t) => {
    const table = await begin(t, { files: QUICK, setUp: "git checkout -qb fix" });
    await table.play(HONEST);
    table.commit();
    table.sh("git checkout -q main; git rm -q test/twice.test.js; git commit -qm Less; git rebase -q main fix");
    const { missing, stderr } = await table.proof();
    assert.deepEqual(missing, []);
    assert.match(stderr, /Running node --test \(in a clean checkout/);
    const { stdout } = await table.cli("proof", "--markdown");
    assert.match(stdout.split("\n")[2], /adds others\. Before: /);
    assert.ok(![table.project.cwd, table.project.home, table.project.env.TMPDIR].some((path) => stdout.includes(path)));
    assert.match((await table.proof("--fresh")).stderr, /Running true/);
  });

  test("outside Git it is the project's test, by its exit code", async (t) => {
    const files = { "stepgate.yaml": "commands: { test: 'test \"$CI\" = true -a ! -e bug' }" };
    const { report, write, path } = await startGated(
      t,
      [
        { id: "a", tests: "red" },
        { id: "b", tests: "green" },
      ],
      { files },
    );
    assert.match((await report("a")).active[0].feedback, /A failure was expected/);
    write({ bug: "" });
    assert.equal((await report("a")).active[0].id, "b");
    assert.match((await report("b")).active[0].feedback, /exited with 1/);
    rmSync(path("bug"));
    assert.equal((await report("b")).status, "completed");
  });

  test("a test cannot use a person's commands, and what it prints of credentials is masked", async (t) => {
    const env = { SERVICE_TOKEN: "fake-t0ken-value" };
    const prying = `it("pries", () => assert.fail([process.env.SERVICE_TOKEN, require("node:fs").readFileSync(".env"),
      require("node:child_process").spawnSync(process.execPath, [${JSON.stringify(dist("cli.js"))}, "approve", "run_a", "b"]).stderr].join()));`;
    const files = {
      ...QUICK,
      "stepgate.yaml": settings({ sandbox: "off", copy: ".env" }),
      ".gitignore": ".env\n",
      ".env": "DB=fake-c0pied-value\n",
    };
    const table = await begin(t, { files, env });
    await table.play({ reproduce: { "test/add.test.js": testFile(NEW, prying) }, fix: FIX });
    assert.match(
      table.told[0],
      /\*\*\*REDACTED\*\*\*,DB=\*\*\*REDACTED\*\*\*.*is a person's command, and this is a check/s,
    );
    assert.doesNotMatch((await table.cli("export")).stdout, /fake-/);
  });
});

describe("stepgate tests", { ...POSIX, concurrency: 2 }, () => {
  const KINDS = ["shown", "broken", "changed", "lost", "known", "flaky"];
  const projectWith = (more) => agentProject({ files: { ...QUICK, ...more }, git: true });
  async function compared(project, ...args) {
    const { code, stdout } = await project.cli("tests", "--json", ...args);
    const found = JSON.parse(stdout);
    const lists = KINDS.flatMap((kind) => found[kind].map(({ name }) => `${kind}: ${name}`));
    return { code, lists, problem: found.problem };
  }

  test("it compares the working tree or any two commits, and its exit code says who must act", async () => {
    const project = projectWith();
    project.shell("git checkout -qb fix");
    writeFiles(project.cwd, { ...REPRODUCE, ...FIX });
    const shown = { code: 0, lists: ["shown: adds others"], problem: undefined };
    assert.deepEqual(await compared(project), shown);
    project.shell("git commit -qam Fix; git rm -q test/twice.test.js");
    assert.deepEqual(await compared(project), { ...shown, code: 3, lists: [...shown.lists, "lost: doubles"] });
    assert.deepEqual(await compared(project, "main", "fix"), shown);
    writeFiles(project.cwd, { "src/sums.js": sums("a - b") });
    assert.equal((await compared(project, "HEAD")).code, 1);
    assert.match((await project.cli("tests", "nowhere")).stderr, /Cannot find the commit "nowhere"/);
  });

  test("it asks for a base that it cannot find, and for a person if the change alters the test command", async () => {
    const project = projectWith();
    writeFiles(project.cwd, { "stepgate.yaml": settings({ commands: { test: "node --test test/add.test.js" } }) });
    project.shell("git branch -m develop; git commit -qam Narrow");
    assert.match((await project.cli("tests")).stderr, /Name its base/);
    assert.deepEqual(await compared(project, "HEAD~1"), {
      code: 3,
      lists: ["changed: which tests are run"],
      problem: undefined,
    });
  });

  test("tests that run some other copy of the code show nothing", async () => {
    const other = BUGGY["test/add.test.js"].replace('"../src/sums.js"', 'process.env.HOME + "/sums.js"');
    const project = projectWith({ "test/add.test.js": other, "test/twice.test.js": other });
    writeFiles(project.home, { "sums.js": sums("a * b") });
    writeFiles(project.cwd, { "src/sums.js": sums("0") });
    const { code, problem } = await compared(project);
    assert.deepEqual([code, /some other copy/.test(problem)], [1, true]);
  });

  test("it is a person's command until the project's tests are trusted", async () => {
    const project = projectWith();
    const asAgent = { ...project, env: { ...project.env, STEPGATE_AGENT: "run_a/b" } };
    const event = {
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      session_id: "s",
      tool_input: { command: "stepgate tests" },
    };
    const refusals = async () => [
      /person's command/.test((await stepgate(asAgent, "tests")).stderr),
      /deny/.test(
        execFileSync(process.execPath, [dist("cli.js"), "hook"], {
          cwd: project.cwd,
          env: project.env,
          input: JSON.stringify(event),
        }),
      ),
    ];
    assert.deepEqual(await refusals(), [true, true]);
    await project.cli("trust", "fix-bug");
    assert.deepEqual(await refusals(), [false, false]);
    writeFiles(project.cwd, { "stepgate.yaml": settings({ sandbox: "off" }) });
    assert.deepEqual(await refusals(), [true, true]);
  });
});
