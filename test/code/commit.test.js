import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { startServer } from "../support/server.js";
import { startInRepository } from "./repository.js";

const COMMITS = [{ id: "a", commit: true }];
const hook = (name, script) =>
  `printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;
const LOG = "git log --format=%s";
const whenStatus = (status, wanted) => eventually(async () => (await status()).status === wanted);

describe("commit: true", { ...POSIX, concurrency: 2 }, () => {
  test("commits what the run changed, with its message and trailer, and leaves the user's work as it was", async (t) => {
    const setUp = "echo staged >> test/a.js; git add -u; echo unstaged >> test/a.js; echo mine > notes";
    const steps = [
      { id: "early" },
      { id: "a", commit: true, verify: "echo 1 > made-by-check" },
      { id: "b", commit: true },
    ];
    const { write, report, sh, id, status } = await startInRepository(t, steps, { setUp });
    write({ new: "1" });
    await report("early");
    write({ "src/a.js": "b" });
    await report("a", { output: { message: "--Fix $(it)\n\n# Why\n---\nBecause." } });
    assert.equal(sh("git show --name-only --format="), "new\nsrc/a.js");
    assert.match(sh("git log -1 --format=%B"), /^--Fix \$\(it\)\n\n# Why\n---\nBecause\.\n\nStepgate-Run: /);
    assert.equal(sh("git log -1 '--format=%(trailers:key=Stepgate-Run,valueonly)'"), id);
    assert.equal(sh("git status --short"), "MM test/a.js\n?? made-by-check\n?? notes");
    assert.equal((await report("b")).status, "completed");
    assert.deepEqual(
      (await status()).steps.map(({ commit }) => commit),
      [undefined, sh("git rev-parse HEAD"), undefined],
    );
  });

  test("waits for a person before it takes in the user's own uncommitted work", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, COMMITS, { setUp: "echo mine >> src/a.js" });
    sh("echo agent >> src/a.js");
    assert.match((await report("a")).next, /work of your own.*src\/a\.js.*person must approve/);
    assert.equal(sh(LOG), "Begin");
    await cli("approve", id, "a");
    await whenStatus(status, "completed");
    assert.equal(sh("git show HEAD:src/a.js"), "a\nmine\nagent");
  });

  test("runs the checks again if files changed while it waited", async (t) => {
    const steps = [{ ...COMMITS[0], approval: true, verify: "grep -q good src/a.js" }];
    const { write, report, cli, id, sh, status } = await startInRepository(t, steps);
    write({ "src/a.js": "good" });
    await report("a");
    write({ "src/a.js": "bad" });
    await cli("approve", id, "a");
    assert.match(await eventually(async () => (await status()).active[0].feedback), /exited with 1/);
    assert.equal(sh(LOG), "Begin");
  });

  test("a look at the files that fails is not taken for no change", async (t) => {
    const steps = [{ ...COMMITS[0], approval: true, verify: "grep -q good src/a.js" }];
    const filter = "if [ -e ~/jam ]; then rm ~/jam; exit 1; fi; cat";
    const setUp = `echo 'a.js filter=f' > .git/info/attributes; git config filter.f.required true
      git config filter.f.clean '${filter}'; git config filter.f.smudge cat`;
    const { write, report, server, project, run, cli, id, sh } = await startInRepository(t, steps, { setUp });
    write({ "src/a.js": "good" });
    await report("a");
    await server.close();
    await cli("approve", id, "a");
    sh("echo unchecked > src/a.js; touch ~/jam");
    const next = await startServer(t, project);
    const { status } = await eventually(async () => [await next.status(run)].find((now) => now.status !== "running"));
    assert.deepEqual([status, sh(LOG), sh("ls ~")], ["waiting", "Begin", ""]);
  });

  test("the user's work is still theirs under a new name", async (t) => {
    const { sh, report } = await startInRepository(t, COMMITS, { setUp: "echo my idea > src/notes" });
    sh("mv src lib");
    assert.match((await report("a")).next, /work of your own.*lib\/notes/);
  });

  test("commits the files as the checks leave them, unless those never settle", async (t) => {
    const steps = [
      { id: "a", commit: true, verify: "sed -i s/ugly/neat/ src/a.js" },
      { id: "b", commit: true, verify: "echo more >> src/a.js" },
    ];
    const { write, report, sh, feedback } = await startInRepository(t, steps);
    write({ "src/a.js": "ugly" });
    await report("a");
    assert.equal(sh("git show HEAD:src/a.js"), "neat");
    write({ "src/a.js": "again" });
    assert.match(await feedback("b"), /checks change "src\/a\.js" each time/);
  });

  test("what only a check wrote is not committed, even to an older or a tracked file, and costs no proof", async (t) => {
    const steps = [{ id: "a", commit: true, verify: "echo $$ > report; echo $$ >> test/a.js" }];
    const { write, report, cli, sh } = await startInRepository(t, steps, { setUp: "echo old > report" });
    write({ new: "1" });
    assert.equal((await report("a")).status, "completed");
    assert.deepEqual([sh("git show --name-only --format="), (await cli("proof")).code], ["new", 0]);
    sh("git commit -qa --amend --no-edit");
    assert.equal((await cli("proof")).code, 1);
  });

  test("what a hook stages is committed once the agent has looked it over", async (t) => {
    const setUp = hook("pre-commit", "cp src/a.js generated; git add generated; echo $$ > cache");
    const { write, report, sh, feedback } = await startInRepository(t, COMMITS, { setUp });
    write({ "src/a.js": "b" });
    assert.match(await feedback("a"), /a hook of the repository changed "generated"\./);
    assert.equal((await report("a")).status, "completed");
    assert.equal(sh("git show --name-only --format="), "generated\nsrc/a.js");
  });

  test("a rejection that has been dealt with is not told again when the run goes back", async (t) => {
    const steps = [{ id: "first" }, ...COMMITS, { id: "last" }];
    const { sh, report, rewind, cli, id } = await startInRepository(t, steps, { setUp: "echo mine >> src/a.js" });
    const rejectedOnce = async () => {
      await report("first");
      sh("echo agent >> src/a.js");
      await report("a");
      await cli("reject", id, "a", "--comment", "Leave my file alone");
      sh("echo a > src/a.js; echo mine >> src/a.js");
    };
    await rejectedOnce();
    await report("a");
    assert.equal((await rewind("first")).active[0].guidance, undefined);

    await rejectedOnce();
    assert.match((await rewind("first")).active[0].guidance, /Leave my file alone/);
    await report("first");
    assert.equal((await report("a")).active[0].guidance, undefined);
  });

  test("commits a file that a check added once the agent has changed it", async (t) => {
    const steps = [
      { id: "a", verify: "echo made > config" },
      { id: "b", commit: true },
    ];
    const { write, report, sh } = await startInRepository(t, steps);
    await report("a");
    write({ config: "by the agent" });
    await report("b");
    assert.equal(sh("git show HEAD:config"), "by the agent");
  });

  test("a hook that fails or changes a file fails the attempt, and no commit is left", async (t) => {
    const setUp = `${hook("pre-commit", "grep -q lint src/a.js && echo no lint && exit 1; sed -i s/ugly/neat/ src/a.js")}; ${hook("commit-msg", 'echo Hooked: yes >> "$1"')}`;
    const { write, report, sh, feedback } = await startInRepository(t, COMMITS, { setUp });
    write({ "src/a.js": "lint\n" });
    assert.match(await feedback("a"), /pre-commit hook exited with 1.*no lint/s);
    write({ "src/a.js": "ugly\n" });
    assert.match(await feedback("a"), /a hook of the repository changed "src\/a\.js"/);
    assert.deepEqual([sh(LOG), sh("git status --short")], ["Begin", " M src/a.js"]);
    assert.equal((await report("a")).status, "completed");
    assert.match(sh("git show HEAD"), /Hooked: yes.*\+neat/s);
  });

  for (const [name, setUp, mend, reason] of [
    ["a merge in progress", "git rev-parse HEAD > .git/MERGE_HEAD", "rm .git/MERGE_HEAD", /merge is in progress/],
    ["a locked index", "touch .git/index.lock", "rm .git/index.lock", /index\.lock/],
  ]) {
    test(`${name} waits for a person, and costs no attempt`, async (t) => {
      const { write, report, sh, cli, id, status } = await startInRepository(t, COMMITS, { setUp });
      write({ new: "1" });
      const { next, active } = await report("a");
      assert.match(next, reason);
      assert.deepEqual([active[0].attempt, sh(LOG)], [1, "Begin"]);
      sh(mend);
      await cli("approve", id, "a");
      await whenStatus(status, "completed");
      assert.equal(sh(LOG), "did a\nBegin");
    });
  }

  for (const moment of ["pre-commit", "post-commit"]) {
    test(`a kill during ${moment} makes one commit`, async (t) => {
      const setUp = hook(moment, "[ -e held.log ] || { echo 1 > held.log; sleep 600; }");
      const { write, report, read, server, project, run, sh } = await startInRepository(t, COMMITS, { setUp });
      write({ new: "1" });
      report("a").catch(() => {});
      await eventually(() => read("held.log") !== "");
      await server.kill();
      const next = await startServer(t, project);
      await whenStatus(() => next.status(run), "completed");
      assert.deepEqual([sh(LOG), sh("git status --short")], ["did a\nBegin", ""]);
    });
  }

  test("it needs trust and a repository, and cannot be in a group", async (t) => {
    const { server } = await startInRepository(t, [{ id: "a" }]);
    const refusal = async (steps) => (await server.start({ name: "inline", steps })).refused;
    assert.equal((await refusal(COMMITS)).code, "untrusted_commands");
    const group = (more) => [
      { id: "a", group: "g", ...more },
      { id: "b", group: "g" },
    ];
    assert.match((await refusal(group({ commit: true }))).message, /commit.*group|group.*commit/);
    assert.match((await refusal(group({ read_only: true }))).message, /read_only/);
  });
});
