// What `proof` in stepgate.yaml asks of a change, and whose commands judge it.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { exemptionOf } from "../../src/workflow/exempt.ts";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { makeRepository } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { BUGGY, FIX, REPRODUCE } from "./playing.js";
import { FILES, flow, POLICY, settings, team } from "./team.js";

test("a glob exempts what it names from its own folder, and never the rules themselves", () => {
  const rules = ["stepgate.yaml", "a/Stepgate.yaml", ".workflows/a.md", ".github/workflows/stepgate-proof.yml"];
  for (const [globs, folder, exempt, others] of [
    [["*.md"], "", ["README.md", ".a.md"], ["src/a.md", "a.md/run.js", "a.mdx"]],
    [["**/*.md"], "", ["README.md", "src/a.md"], ["a.md/run.js", ...rules]],
    [["docs", "./notes/", "/LICENSE"], "", ["docs/a/b.js", "notes/a", "LICENSE"], ["docs2/a", "src/docs/a"]],
    [["docs/**", "!docs/conf.py"], "", ["docs/a.py"], ["docs/conf.py"]],
    [["**"], "", ["src/a.js", ".env"], rules],
    [["*.md"], "app", ["app/README.md"], ["app/src/a.md"]],
    [[], "", [], ["README.md"]],
  ])
    assert.deepEqual([...exempt, ...others].filter(exemptionOf(globs, folder)), exempt, globs.join());
});

describe("a repository's policy", { ...POSIX, concurrency: 2 }, () => {
  test("takes any of its workflows, as the base has them", async (t) => {
    const { branch, run, proof, project, write, cli, sh, commit } = await team(t);
    for (const name of POLICY.workflows) {
      branch(name);
      await run(name, { [`src/${name}`]: "1" });
      assert.deepEqual((await proof()).missing, []);
    }
    assert.deepEqual((await proof("--workflow", "lax", "--workflow", "other")).missing, []);
    assert.deepEqual((await proof("--workflow", "lax", "--workflow", "strict")).gaps, ["otherWorkflow"]);

    branch("lax");
    await run("lax", { "src/lax": "1", "stepgate.yaml": settings({ proof: { workflows: "lax" } }) });
    assert.match((await proof()).missing[0], /of "lax", and did not have the gates of "strict" or "other"/);
    assert.deepEqual((await proof("--workflow", "lax")).gaps, ["otherWorkflow"]);

    branch("weakened");
    write({ ".workflows/strict.yaml": flow("strict", { verify: "true" }) });
    await cli("trust", "strict");
    await run("strict", { "src/weak": "bad" });
    assert.deepEqual((await proof()).gaps, ["otherGates"]);

    // Nor does a branch escape a rule by being older, or by a workflow of the user's own.
    sh("git checkout -q main");
    commit({ "stepgate.yaml": settings({ proof: { workflows: "mine" } }) });
    writeFiles(project.home, { ".workflows/templates/mine.yaml": flow("mine", { verify: "test -d src" }) });
    assert.deepEqual((await proof("other")).gaps, ["noWorkflow"]);
  });

  test("exempts a change to the named files alone", async (t) => {
    const { branch, commit, proof, sh, run, cli } = await team(t);
    const isProved = async (script) => {
      branch("try");
      sh(script);
      commit();
      return (await proof()).proved;
    };
    assert.equal(await isProved("echo 1 > README.md; git rm -q docs/guide.txt"), true);
    assert.match((await cli("proof")).stdout, /^Proved.*as the policy allows:\n {2}README\.md\n {2}docs\/guide\.txt/s);
    for (const script of [
      "echo 1 > README.md; echo 2 > src/first",
      "git mv src/first docs/first",
      "git mv docs/guide.txt src/guide.txt",
      "echo >> stepgate.yaml",
      "true",
    ])
      assert.equal(await isProved(script), false, script);
    assert.equal((await proof("--base", "HEAD")).proved, false);

    branch("both");
    commit({ "docs/before": "1" });
    await run("strict", { "src/both": "1" });
    commit({ "docs/after": "1" });
    const { missing, exempt_files, run: made } = await proof();
    assert.deepEqual([missing, exempt_files, made.workflow], [[], ["docs/after"], "strict"]);

    sh("git checkout -q main");
    commit({ "stepgate.yaml": settings({ proof: { exempt: "**" } }) });
    commit({ "src/sly": "1" });
    assert.deepEqual([(await proof("HEAD~")).proved, (await proof()).proved], [false, false]);
  });

  test("does not exempt a run's change that fails its checks", async (t) => {
    const files = {
      ...FILES,
      "stepgate.yaml": settings({ commands: { lint: "test ! -f A.md -o ! -f B.md" }, proof: POLICY }),
    };
    const { branch, commit, proof, sh, run } = await team(t, files);
    branch("docs");
    await run("strict", { "A.md": "1" });
    sh("git checkout -q main");
    commit({ "B.md": "1" });
    sh("git rebase -q main docs");
    assert.deepEqual((await proof()).gaps, ["check"]);
  });

  test("lets no commit ride along with a run's", async (t) => {
    const { branch, commit, proof, sh, run } = await team(t);
    branch("two");
    await run("strict", { "src/a": "1" });
    await run("other", { "src/b": "1" });
    assert.deepEqual([(await proof()).missing, (await proof()).earlier_proved], [[], true]);
    sh("git checkout -qb squashed; git reset -q --soft main; git commit -qm Both");
    assert.deepEqual((await proof()).missing, []);

    branch("rider");
    const rider = commit({ "src/rider": "1" });
    await run("strict", {}, { finish() {} });
    assert.deepEqual((await proof()).gaps, ["moreThanRun"]);
    await run("strict", { "src/c": "1" });
    assert.match((await proof()).missing[0], new RegExp(`earlier commit ${rider.slice(0, 12)} too`));
    sh("git reset -q --soft main; git commit -qm Squashed");
    assert.deepEqual((await proof()).gaps, ["unprovedEarlier"]);

    sh("git checkout -q main; git merge -q two; git push -q origin main; git revert --no-edit HEAD");
    assert.deepEqual((await proof()).gaps, ["moreThanRun"]);
    assert.deepEqual((await proof("HEAD~")).gaps, []);
  });

  test("of a folder holds for that folder's files, and one that does not load proves nothing", async (t) => {
    const inner = settings({ proof: { workflows: "other", exempt: "*.md" } });
    const files = { ...FILES, "stepgate.yaml": settings({}), "app/stepgate.yaml": inner, "lib/src/a": "1" };
    const { branch, commit, proof, sh, run, project } = await team(t, files);
    const gapsOf = async (workflow, files, cwd) => {
      branch("try");
      await run(workflow, files, { cwd });
      return (await proof()).gaps;
    };
    assert.deepEqual(await gapsOf("lax", { "src/a": "1", "app/README.md": "1" }), []);
    assert.deepEqual(await gapsOf("lax", { "app/a": "1" }), ["otherGates"]);
    assert.deepEqual(await gapsOf("other", { "app/c": "1" }, join(project.cwd, "lib")), ["otherProject"]);
    assert.deepEqual(await gapsOf("other", { "app/b": "1" }), []);

    sh("git checkout -q main");
    commit({ "app/stepgate.yaml": "proof: { workflow: other }" });
    assert.match((await proof("try")).missing[0], /app\/stepgate\.yaml does not load.*workflows/s);
  });

  test("takes a subfolder's checks only for that folder's files", async (t) => {
    const files = { ...FILES, "lib/stepgate.yaml": settings({ commands: { lint: "true" } }) };
    const { branch, proof, run, project } = await team(t, files);
    const gapsOf = async (files, folder) => {
      branch("try");
      await run("strict", files, { cwd: join(project.cwd, folder) });
      return (await proof()).gaps;
    };
    assert.deepEqual(await gapsOf({ "lib/a": "1", "src/a": "1" }, "lib"), ["otherProject"]);
    assert.deepEqual(await gapsOf({ "lib/a": "1", "README.md": "1" }, "lib"), []);
    // This folder has no commands but the top's.
    assert.deepEqual(await gapsOf({ "src/b": "1" }, "docs"), []);
  });

  test("takes a merge of the base for a rebase, unless it alters the work or fails a check", async (t) => {
    const files = {
      ...FILES,
      "stepgate.yaml": settings({ commands: { lint: "test ! -f src/a -o ! -f src/clash" }, proof: POLICY }),
    };
    const { branch, commit, proof, run, sh } = await team(t, files);
    branch("work");
    await run("strict", { "src/a": "1" });
    commit({ "docs/a": "1" });
    const gapsAfter = async (files, more) => {
      sh("git checkout -q main");
      commit(files);
      branch("merged", "work");
      sh("git merge -q --no-commit main");
      commit(more);
      return (await proof()).gaps;
    };
    assert.deepEqual(await gapsAfter({ "src/b": "1" }), []);
    assert.deepEqual(await gapsAfter({ "src/c": "1" }, { "src/sly": "1" }), ["otherCode"]);
    assert.deepEqual(await gapsAfter({ "src/clash": "1" }), ["check"]);
  });

  test("runs the base's commands, whatever the run had them stand for", async (t) => {
    const { branch, proof, run, write, cli } = await team(t);
    branch("cheat");
    write({ "stepgate.yaml": settings({ commands: { lint: "true", setup: "rm -r src" } }) });
    await cli("trust", "strict");
    await run("strict", { "src/a": "bad" });
    assert.match((await proof()).missing[0], /grep -r bad src.*does not pass/);
  });

  test("holds for unattended runs of a shipped workflow, one on top of the other", async () => {
    const project = agentProject({
      files: { "src/sums.js": BUGGY["src/sums.js"], "test/add.test.js": BUGGY["test/add.test.js"] },
      workflow: { steps: [{ id: "more", tests: "green" }] },
      settings: { commands: { test: "node --test" }, proof: { workflows: ["fix-bug", "flow"] } },
      script: { reproduce: { write: REPRODUCE }, fix: { write: FIX }, more: { write: { "src/more": "1" } } },
    });
    project.shell("mkdir .workflows; cat flow.yaml > .workflows/flow.yaml");
    makeRepository(project);
    const [first] = (await project.carry("run", "fix-bug", "--agent", "scripted", "--input", "bug=Sums")).results;
    project.shell(`git checkout -q ${first.branch}`);
    const [second] = (await project.carry("run", "flow", "--agent", "scripted")).results;
    assert.deepEqual([first.proved, second.proved], [true, true]);
  });
});

test("a merge from main does not lend main's runs to a branch that had none", POSIX, async (t) => {
  const { branch, commit, proof, run, sh } = await team(t, { ...FILES, "stepgate.yaml": settings({}) });
  branch("by-hand");
  commit({ "src/by-hand": "1" });
  sh("git checkout -q main");
  await run("strict", { "src/a": "1" });
  sh("git checkout -q by-hand; git merge -q --no-edit main");
  assert.equal((await proof()).proved, false);
});

describe("a new test command on main", { ...POSIX, concurrency: 2 }, () => {
  const tested = (test, more) => settings({ commands: { test }, ...more });
  const files = (more) => ({
    ...FILES,
    "stepgate.yaml": tested("test -f src/first", more),
    ".workflows/strict.yaml": flow("strict", { tests: "green", verify: { use: "lint" } }),
  });

  for (const [what, proof] of [
    ["with a policy", POLICY],
    ["without one", undefined],
  ])
    test(`is what the proof runs, ${what}, and for an agent only once it is trusted`, async (t) => {
      const { branch, commit, proof: judged, run, sh, project, cli } = await team(t, files({ proof }));
      for (const name of ["good", "wrong"]) {
        branch(name);
        await run("strict", { [`src/${name}`]: "1" });
      }
      sh("git checkout -q main");
      const command = "test -f src/first && test ! -f src/wrong";
      commit({ "stepgate.yaml": settings({ commands: { test: command, lint: "test -d src" }, proof }) });
      assert.deepEqual((await judged("wrong")).missing, []);
      sh("git rebase -q main wrong; git rebase -q main good");

      const asAgent = async () => {
        const agent = { ...project, env: { ...project.env, CLAUDECODE: "1" } };
        return JSON.parse((await stepgate(agent, "proof", "--json")).stdout);
      };
      assert.deepEqual((await asAgent()).gaps, ["untrusted"]);
      await cli("trust", "strict");
      assert.deepEqual((await asAgent()).gaps, []);
      const { missing, tests, run: made } = await judged("--workflow", "strict");
      assert.deepEqual([missing, tests.command, made.checks[0].command], [[], command, "test -d src"]);
      assert.ok((await judged("wrong")).gaps.includes("broken"));
    });

  test("opens no sandbox, and leaves a run the settings that it had uncommitted", async (t) => {
    const { branch, commit, proof, run, sh, write, cli, project } = await team(t, files());
    branch("own");
    write({ "stepgate.yaml": tested("test -d src") });
    await cli("trust", "strict");
    await run("strict", { "src/a": "1" });
    const { sandbox } = await proof();
    sh("git checkout -q main");
    commit({ "README.md": "1" });
    sh("git rebase -q main own");
    assert.deepEqual([(await proof()).missing, (await proof()).tests.command], [[], "test -d src"]);

    branch("open");
    await run("strict", { "src/b": "1" });
    sh("git checkout -q main");
    commit({ "stepgate.yaml": tested('touch "$HOME/left"', { sandbox: "off" }) });
    sh("git rebase -q main open");
    assert.equal((await proof()).sandbox, sandbox);
    sh('rm -f "$HOME/left"; stepgate export --output ~/runs');
    assert.throws(() => sh("CLAUDECODE=1 stepgate proof --from ~/runs"), { stdout: /nobody has trusted/ });
    assert.equal(existsSync(join(project.home, "left")), false);
  });
});
