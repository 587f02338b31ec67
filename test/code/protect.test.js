import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { keepOriginals } from "../../src/workspace/originals.ts";
import { POSIX, startGated } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { shellIn } from "../support/git.js";
import { conversation } from "../support/hook.js";
import { scratchFolder } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";
import { commandIn, contentsOf, FILES, startInRepository } from "./repository.js";

async function startOutside(t, steps, { setUp = "", files = FILES } = {}) {
  const gated = await startGated(t, steps, { files, prepare: (project) => shellIn(project)(setUp) });
  return { ...gated, sh: shellIn(gated.project), feedback: async (id) => (await gated.report(id)).active[0]?.feedback };
}

for (const [where, start] of [
  ["in a repository", startInRepository],
  ["outside one", startOutside],
]) {
  describe(`gates on files ${where}`, { ...POSIX, concurrency: 2 }, () => {
    test("an entry that begins with a real path means that path, and a leading slash is the run's folder", async (t) => {
      const files = { "app/(shop)/a.test.js": "1", "app/[id]/b.js": "1", "test/a.js": "1", "lib/a.js": "1" };
      const protect = ["app/(shop)/**", "app/[id]", "/test/**", "./lib/*.js"];
      const { write, feedback } = await start(t, [{ id: "fix", protect }], { files });
      write(Object.fromEntries(Object.keys(files).map((name) => [name, "2"])));
      const told = await feedback("fix");
      for (const name of Object.keys(files)) assert.ok(told.includes(`${name} (changed)`), name);
    });

    test("a gate that covers no file is pointed out by validate and when its step starts", async (t) => {
      const steps = [{ id: "fix", protect: "tests/**" }];
      const { run, project, write } = await start(t, steps);
      assert.match(run.notices[0], /protect of "fix" covers no file/);
      write({ "flow.yaml": JSON.stringify({ name: "flow", steps }) });
      const { stdout, stderr } = await stepgate(project, "validate", "flow.yaml");
      assert.match(stdout + stderr, /covers no file/);
    });

    test("the failure's command puts back content, line ends, modes, links and odd names", async (t) => {
      const odd = String.raw`"$(printf 'test/\377 a\nb*')"`;
      const setUp = String.raw`printf 'a\r\nb\n' > test/mixed; echo 1 > test/run; chmod +x test/run; ln -s a.js test/link; echo 1 > ${odd}
        if [ -d .git ]; then git config core.autocrlf true; git add -A; git commit -qm more; fi`;
      const { sh, project, feedback, report } = await start(t, [{ id: "fix", protect: "test" }], { setUp });
      const before = contentsOf(project.cwd);
      sh(
        String.raw`printf 'a\nb\n' > test/mixed; chmod -x test/run; ln -sf run test/link; echo 2 > ${odd}; rm test/a.js; echo 1 > test/new`,
      );
      const told = await feedback("fix");
      assert.match(told, /test\/run \(changed\)/);
      // Git is out of reach, as in a sandbox.
      sh(`[ ! -d .git ] || mv .git ~/away; ${commandIn(told)}; [ ! -d ~/away ] || mv ~/away .git`);
      assert.deepEqual(contentsOf(project.cwd), before);
      assert.equal((await report("fix")).status, "completed");
    });

    test("what a check adds is not held against the agent, and what it changes is", async (t) => {
      const steps = [
        { id: "fix", protect: "test", verify: "echo 1 > test/a.snap; grep -q fixed src/a.js" },
        { id: "rig", protect: "test", verify: "echo lax > test/a.js" },
      ];
      const { write, report, feedback } = await start(t, steps);
      assert.match(await feedback("fix"), /exited with 1/);
      write({ "src/a.js": "fixed" });
      assert.deepEqual(activeIds(await report("fix")), ["rig"]);
      assert.match(await feedback("rig"), /its checks changed "test\/a\.js \(changed\)"/);
    });

    test("a snapshot that an earlier step's check wrote is protected from this step's", async (t) => {
      const steps = [
        { id: "a", verify: "echo 1 > test/a.snap" },
        { id: "b", protect: "test", verify: "echo 2 > test/a.snap" },
      ];
      const { report, feedback } = await start(t, steps);
      await report("a");
      assert.match(await feedback("b"), /its checks changed "test\/a\.snap \(changed\)"/);
    });

    test("what a check added before its server was stopped is not held against the agent", async (t) => {
      const verify = "echo $$ > report; touch ~/began; until [ -e ~/go ]; do sleep 0.02; done";
      const { project, server, run, report, sh } = await start(t, [{ id: "look", read_only: true, verify }]);
      const unanswered = report("look").catch(() => {});
      await eventually(() => existsSync(`${project.home}/began`));
      await Promise.all([server.kill("SIGTERM"), unanswered]);
      sh("touch ~/go; echo 1 > stray");
      const next = await startServer(t, project);
      assert.match((await next.report(run, "look")).active[0].feedback, /differ: "stray \(added\)"\./);
      sh("rm stray");
      assert.equal((await next.report(run, "look")).status, "completed");
    });

    test("a file that a check added is the agent's once the agent changes it", async (t) => {
      const steps = [{ id: "fix", protect: "test", verify: "[ -e test/a.snap ] || echo 1 > test/a.snap; false" }];
      const { write, feedback } = await start(t, steps);
      await feedback("fix");
      write({ "test/a.snap": "whatever passes" });
      assert.match(await feedback("fix"), /test\/a\.snap \(added\)/);
    });

    test("the failure's command can be undone, even once the run has completed", async (t) => {
      const { sh, feedback, report, project } = await start(t, [{ id: "look", read_only: true }]);
      sh("echo mine > src/a.js; echo also > notes; rm -r test; ln -s src test");
      const mine = contentsOf(project.cwd);
      const [, undo] = /^stepgate put-back (.*)/m.exec(sh(commandIn(await feedback("look"))));
      assert.equal((await report("look")).status, "completed");
      await stepgate(project, "put-back", undo);
      assert.deepEqual(contentsOf(project.cwd), mine);
    });

    test("the failure's command never writes through a link", async (t) => {
      const { sh, feedback, read, report } = await start(t, [{ id: "fix", protect: "test/*.js" }]);
      sh("rm -r test; ln -s src test");
      sh(commandIn(await feedback("fix")));
      assert.deepEqual([read("src/a.js"), read("test/a.js")], [FILES["src/a.js"], FILES["test/a.js"]]);
      assert.equal((await report("fix")).status, "completed");
    });

    test("a recheck notices what another step of the group changed while the checks ran", async (t) => {
      const verify = "grep -q a src/a.js || found=$?; touch began; until [ -e go ]; do sleep 0.02; done; exit $found";
      const steps = [{ id: "a", verify, recheck: "src" }, { id: "b" }].map((step) => ({ ...step, group: "both" }));
      const { write, report, path } = await start(t, steps);
      const checking = report("a");
      await eventually(() => existsSync(path("began")));
      write({ "src/a.js": "broken" });
      await report("b");
      write({ go: "" });
      assert.equal((await checking).refused.code, "check_failed");
    });

    test("a second lap starts from the accepted work of the first", async (t) => {
      const steps = [
        { id: "red", protect: "src" },
        { id: "green", protect: "test", next: ["red"] },
      ];
      const { write, report } = await start(t, steps);
      for (const lap of ["1", "2"]) {
        write({ "test/a.js": lap });
        assert.deepEqual(activeIds(await report("red")), ["green"]);
        write({ "src/a.js": lap });
        assert.equal((await report("green", { next_step_id: "red" })).active[0].feedback.includes("differ"), false);
      }
    });

    test("a new plan waits for approval after a rewind from the work that the old one led to", async (t) => {
      const steps = [{ id: "plan", read_only: true, approval: true }, { id: "build" }];
      const { write, report, rewind, project, run, feedback } = await start(t, steps);
      write({ "src/new.js": "too early" });
      assert.match(await feedback("plan"), /must change no file.*src\/new\.js \(added\)/);
      shellIn(project)("rm src/new.js");
      await report("plan");
      await stepgate(project, "approve", run.run_id, "plan");
      write({ "src/a.js": "built" });
      await rewind("plan");
      assert.equal((await report("plan")).status, "waiting");
    });

    test("folders that link to each other are six files, and a link that an entry names is followed", async (t) => {
      const setUp = "for a in 1 2 3 4 5 6; do mkdir -p ring/$a; ln -s .. ring/$a/others; done; ln -s src named";
      const steps = [
        { id: "a", protect: "ring/**" },
        { id: "b", protect: "named/*.js" },
      ];
      const { events, report, write, feedback } = await start(t, steps, { setUp });
      assert.equal(events("filesProtected")[0].covers.protect, 6);
      await report("a");
      write({ "src/a.js": "2" });
      assert.match(await feedback("b"), /src\/a\.js \(changed\)/);
    });

    test("the hook refuses an edit tool on a protected file, unless that is to mend it", async (t) => {
      const { project, run, path, write } = await start(t, [{ id: "fix", protect: "test" }]);
      const agent = conversation(project, "agent");
      await agent.saw("start_workflow", run);
      const edits = (name) => agent.uses("Edit", { file_path: path(name) });
      assert.match((await edits("test/a.js")).permissionDecisionReason, /"fix".*protects "test"/);
      const patch = "*** Begin Patch\n*** Update File: src/a.js\n*** Move to: test/new/b.js\n*** End Patch";
      assert.equal((await agent.uses("apply_patch", { command: patch })).permissionDecision, "deny");
      assert.equal(await edits("src/a.js"), undefined);
      write({ "test/a.js": "changed in a shell" });
      assert.equal(await edits("test/a.js"), undefined);
    });
  });
}

test("a copy of a protected file that a kill cut short is made again", POSIX, async () => {
  const [top, scratch] = [scratchFolder({ spec: "whole" }), scratchFolder({ ".originals/hash": "wh" })];
  keepOriginals(top, { patterns: [], hashes: { spec: "hash" } }, () => scratch);
  assert.deepEqual(contentsOf(scratch), { ".originals/hash": "whole" });
});

describe("gates and what Git ignores", POSIX, () => {
  test("ignored files are left out, unless an entry names them", async (t) => {
    const steps = [
      { id: "fix", protect: "**/*.test.js", verify: "echo $$ > dist/a.test.js" },
      { id: "keep", protect: ["dist", "a.log"] },
    ];
    const files = { ...FILES, "a.test.js": "1", "dist/a.test.js": "1", "a.log": "1" };
    const { report, write, feedback } = await startInRepository(t, steps, { files });
    write({ "dist/a.test.js": "rebuilt" });
    assert.deepEqual(activeIds(await report("fix")), ["keep"]);
    write({ "dist/a.test.js": "2", "a.log": "2" });
    assert.match(await feedback("keep"), /"a\.log \(changed\)" and "dist\/a\.test\.js \(changed\)"/);
  });

  test("an entry behind a broken link does not leave an ignored file unguarded", async (t) => {
    const steps = [{ id: "fix", protect: ["data/fixtures", "a.log"] }];
    const { write, feedback } = await startInRepository(t, steps, { setUp: "ln -s nowhere data; echo 1 > a.log" });
    write({ "a.log": "2" });
    assert.match((await feedback("fix")) ?? "", /a\.log \(changed\)/);
  });

  test("ignoring a file from now on does not hide it", async (t) => {
    const { sh, feedback } = await startInRepository(t, [{ id: "fix", protect: "test" }]);
    sh("echo skip.js >> .git/info/exclude; echo 1 > test/skip.js");
    assert.match(await feedback("fix"), /test\/skip\.js \(added\)/);
    sh("git rm -q --cached test/a.js; echo test >> .gitignore; rm test/skip.js; echo lax > test/a.js");
    assert.match(await feedback("fix"), /differ: "test\/a\.js \(changed\)"\./);
  });

  test("a sparse checkout hides no protected file, unless it did so before the step", async (t) => {
    const files = { ...FILES, "test/slow/b.js": "1", "docs/c.md": "1" };
    const setUp = "git sparse-checkout set src test";
    const { sh, feedback, report } = await startInRepository(t, [{ id: "fix", protect: ["test", "docs"] }], {
      files,
      setUp,
    });
    sh("git sparse-checkout set src");
    assert.match(await feedback("fix"), /differ: "test\/a\.js \(removed\)" and "test\/slow\/b\.js \(removed\)"\./);
    sh("git sparse-checkout disable");
    assert.equal((await report("fix")).status, "completed");
  });

  test("installed packages are left out, but not committed ones", async (t) => {
    const files = { ...FILES, "node_modules/own/a.js": "1" };
    const { write, feedback } = await startInRepository(t, [{ id: "look", read_only: true }], { files });
    write({ "node_modules/own/a.js": "2", "node_modules/new/a.js": "2" });
    assert.match(await feedback("look"), /differ: "node_modules\/own\/a\.js \(changed\)"\./);
  });

  test("under read_only the hook lets an ignored file be written, or one outside the repository", async (t) => {
    const { project, run, path } = await startInRepository(t, [{ id: "look", read_only: true }]);
    const agent = conversation(project, "agent");
    await agent.saw("start_workflow", run);
    const writes = async (file_path) => (await agent.uses("Write", { file_path }))?.permissionDecision;
    const files = [path("new.js"), path("notes.log"), `${project.home}/plan.md`];
    assert.deepEqual(await Promise.all(files.map(writes)), ["deny", undefined, undefined]);
  });

  test("a step whose recheck has failed is not shown as verified until it passes again", async (t) => {
    const steps = [{ id: "fix", verify: "grep -q a src/a.js", recheck: "src" }, { id: "tidy" }];
    const { write, report, status } = await startInRepository(t, steps);
    const isVerified = async () => (await status()).steps[0].verified;
    await report("fix");
    write({ "src/a.js": "broken" });
    assert.deepEqual([(await report("tidy")).refused.code, await isVerified()], ["check_failed", undefined]);
    write({ "src/a.js": FILES["src/a.js"] });
    assert.deepEqual([(await report("tidy")).status, await isVerified()], ["completed", true]);
  });
});
