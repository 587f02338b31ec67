import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { conversation } from "../support/hook.js";
import { startServer } from "../support/server.js";
import { startInRepository } from "./repository.js";

const approval = (id) => ({ id, approval: true });
const treeIn = (shown) => /--tree (\w+)/.exec(shown)[1];

describe("an approval is of a tree", POSIX, () => {
  test("show sets the diff since the last approval beside the report, with secrets masked", async (t) => {
    const env = { WORKFLOW_SECRET_KEY: "s3cret-value" };
    const { write, report, cli, id, project, sh } = await startInRepository(
      t,
      [approval("a"), { id: "b" }, approval("c")],
      { env },
    );
    await report("a", { output: "Adds three helpers." });
    assert.match((await cli("show", id)).stdout, /Adds three helpers.*To be approved: no file changed/s);
    write({ early: "approved already\n" });
    await cli("approve", id, "a");
    write({ "src/a.js": "key = s3cret-value\n" });
    await report("b");
    await report("c");
    const [, review] = (await cli("show", id)).stdout.split("To be approved");
    assert.match(review, /1 file changed.*\+key = \*\*\*REDACTED\*\*\*/s);
    assert.equal(sh(`grep -rl s3cret-value ${project.runsDir} || true`), "");
  });

  test("a decision that cites a tree is refused once the files have changed, and the history keeps the tree", async (t) => {
    const { write, report, cli, id, events } = await startInRepository(t, [approval("a")]);
    await report("a");
    const first = treeIn((await cli("show", id)).stdout);
    write({ "src/a.js": "slipped in\n" });
    assert.match((await cli("approve", id, "a", "--tree", first)).stderr, /files_changed/);
    const { stdout } = await cli("show", id);
    assert.match(stdout, /SINCE THE REPORT.*\+slipped in/s);
    assert.equal((await cli("approve", id, "a", "--tree", treeIn(stdout))).code, 0);
    assert.ok(events("stepApproved")[0].checkpoint.tree.startsWith(treeIn(stdout)));
  });

  test("an approval that cites no tree says what it took in besides the report", async (t) => {
    const { write, report, cli, id } = await startInRepository(t, [approval("a"), approval("b")]);
    await report("a");
    assert.doesNotMatch((await cli("approve", id, "a")).stdout, /also approved/);
    await report("b");
    write({ "src/a.js": "slipped in\n" });
    assert.match((await cli("approve", id, "b")).stdout, /also approved what changed after the report.*src\/a\.js/);
  });

  test("show says what changed since a rejection, which file is a check's, and when an approval would fail", async (t) => {
    const step = { ...approval("a"), commit: true, protect: "src/a.js", verify: "date +%N$$ > stamp" };
    const { write, report, cli, id } = await startInRepository(t, [step]);
    const shownAfter = async (files) => {
      await cli("reject", id, "a", "--comment", "Again");
      write(files);
      await report("a");
      return (await cli("show", id)).stdout;
    };
    await report("a");
    assert.match(await shownAfter({}), /stamp .*written by a check.*SINCE THE REJECTION: no file changed/s);
    assert.match(await shownAfter({ more: "work\n" }), /SINCE THE REJECTION: 1 file changed, \+1 -0\s+A more/);
    write({ "src/a.js": "slipped in\n" });
    for (const command of [
      ["show", id],
      ["approve", id, "a"],
    ])
      assert.match((await cli(...command)).stdout, /"a" must leave "src\/a\.js" alone, so an approval fails/);
  });

  test("a second plan's approval does not take the first plan's code out of the last diff or the proof", async (t) => {
    const steps = [{ ...approval("plan"), read_only: true }, { id: "build" }, { ...approval("end"), verify: "true" }];
    const { sh, write, report, cli, id, events } = await startInRepository(t, steps);
    const plan = () => report("plan").then(() => cli("approve", id, "plan"));
    await plan();
    sh("git rm -q test/a.js");
    await report("build");
    await cli("rewind", id, "plan");
    await plan();
    write({ "src/a.js": "later\n" });
    for (const step of ["build", "end"]) await report(step);
    assert.deepEqual(
      events("reviewPrepared").map(({ files }) => files.map(({ path }) => path)),
      [[], ["test/a.js"], ["src/a.js", "test/a.js"]],
    );
    await cli("approve", id, "end");
    sh("git commit -qam Done");
    assert.match((await cli("proof")).stdout, /^Proved.*build: test\/a\.js \(deleted\)\n {2}build: src\/a\.js/s);
    assert.match((await cli("proof", "--markdown")).stdout, /Deleted by a step:\n +- test\/a\.js/);
  });

  test("nor does a plan's approval take out the code that was written while it waited", async (t) => {
    const steps = [{ ...approval("plan"), read_only: true }, approval("end")];
    const { sh, report, cli, id } = await startInRepository(t, steps);
    await report("plan");
    sh("rm test/a.js");
    await cli("approve", id, "plan");
    await report("end");
    assert.match((await cli("show", id)).stdout, /To be approved: 1 file changed.*\n +D test\/a\.js/);
  });

  test("nor do the approvals of a plan that is made in two steps", async (t) => {
    const plans = ["spec", "plan"].map((id) => ({ ...approval(id), read_only: true }));
    const { sh, report, cli, id, events } = await startInRepository(t, [...plans, { id: "build" }, approval("end")]);
    const plan = async () => {
      for (const step of plans) await report(step.id).then(() => cli("approve", id, step.id));
    };
    await plan();
    sh("git rm -q test/a.js");
    await report("build");
    await cli("rewind", id, "spec");
    await plan();
    for (const step of ["build", "end"]) await report(step);
    const { step, files } = events("reviewPrepared").at(-1);
    assert.deepEqual([step, files.map(({ path }) => path)], ["end", ["test/a.js"]]);
  });

  test("a rejection outlives a rewind to its own step, and leaves the comment on an earlier approval", async (t) => {
    const { cli, id, report, rewind, status } = await startInRepository(t, [{ id: "a" }, approval("b"), { id: "c" }]);
    const decide = (verb, ...more) => report("b").then(() => cli(verb, id, "b", ...more));
    await report("a");
    await decide("approve", "--comment", "Deploy only to staging");
    await rewind("b");
    await decide("reject", "--comment", "Call it add");
    assert.match((await rewind("b")).active[0].guidance, /Call it add/);
    assert.match((await rewind("a")).active[0].guidance, /Call it add/);
    await report("a");
    await decide("approve");
    assert.equal((await status()).active[0].guidance, 'A person approved "b", and said: Deploy only to staging');
  });

  for (const redone of [["b"], ["a", "b"]]) {
    test(`a waiver's comment goes when its step is done again, after a rewind to ${redone[0]}`, async (t) => {
      const { cli, id, report } = await startInRepository(t, [{ id: "a" }, { id: "b" }, { id: "c" }]);
      await report("a");
      await cli("waive", id, "b", "--comment", "Nothing to do");
      await cli("rewind", id, redone[0]);
      for (const step of redone) await report(step);
      const ended = await report("c");
      assert.deepEqual([ended.status, ended.guidance], ["completed", undefined]);
    });
  }

  test("a person's rewind says that it accepts changes to protected files", async (t) => {
    const { write, cli, id } = await startInRepository(t, [{ id: "a", protect: "test" }]);
    write({ "test/a.js": "" });
    assert.match((await cli("rewind", id, "a")).stdout, /test\/a\.js.*accept those changes, even to protected files/s);
  });

  test("the history keeps 512 KiB of a patch, and every file's name", async (t) => {
    const { write, report, events } = await startInRepository(t, [approval("a")]);
    write({ large: "a line of text\n".repeat(100_000), small: "1\n" });
    await report("a");
    const [{ patch, cut, files }] = events("reviewPrepared");
    assert.deepEqual([cut, Math.ceil(patch.length / 1024), files.length], [true, 512, 2]);
  });

  test("an approval names what was uncommitted when the run began", async (t) => {
    const { report, cli, id } = await startInRepository(t, [approval("a")], { setUp: "rm test/a.js" });
    await report("a");
    assert.match(
      (await cli("show", id)).stdout,
      /before the run began.*: test\/a\.js \(deleted\)\n +To be approved: no/,
    );
  });

  test("a file that was moved away before the run is named, however many others had changed", async (t) => {
    const files = Object.fromEntries([..."abcdefghijk", "test/a.js"].map((name) => [name, `${name}\n`]));
    const setUp = "for name in ?; do echo more >> $name; done; mv test/a.js z.txt";
    const { report, cli, id } = await startInRepository(t, [approval("a")], { files, setUp });
    await report("a");
    assert.match((await cli("show", id)).stdout, /then: z\.txt \(renamed from test\/a\.js\), a, .* and 2 more/);
  });

  test("the agent and the person are told that a commit will leave out an older untracked file", async (t) => {
    const setUp = "echo needed > src/last.js";
    const { run, report, cli, id } = await startInRepository(t, [{ ...approval("a"), commit: true }], { setUp });
    assert.match(`${run.notices}`, /uncommitted when the run began: "src\/last.js"\. Its commits.* leave out/);
    await report("a");
    assert.match((await cli("show", id)).stdout, /src\/last\.js \(added\)\n +The run's commits leave out/);
    assert.equal((await startInRepository(t, [approval("a")], { setUp })).run.notices, undefined);
  });

  test("an approval says why the step was done again, and a failed review shows its findings", async (t) => {
    const route = { key: "verdict", pass: "approve", to: { changes: "plan" } };
    const steps = [approval("plan"), { id: "review", route }];
    const { report, cli, id } = await startInRepository(t, steps);
    const show = async () => (await cli("show", id)).stdout;
    await report("plan");
    assert.doesNotMatch(await show(), /rejected before|came back/);
    await cli("reject", id, "plan", "--comment", "Too vague");
    await report("plan");
    assert.match(await show(), /It was rejected before: Too vague\n +To be approved/);
    for (const lap of [1, 2, 3, 4]) {
      await cli("approve", id, "plan");
      await report("review", { output: { verdict: "changes", finding: `Fault ${lap}` } });
      if (lap === 4) break;
      await report("plan");
      assert.match(await show(), new RegExp(`Why the run came back: .*Fault ${lap}`, "s"));
    }
    assert.match(await show(), /review {2}failed.*the limit.*Fault 4/s);
    assert.doesNotMatch(await show(), /no step was active/);
  });

  test("a group has one diff", async (t) => {
    const steps = [
      { id: "a", group: "g" },
      { id: "b", group: "g" },
      { id: "c", uses: ["a"] },
    ];
    const { write, report } = await startInRepository(t, steps);
    write({ one: "" });
    await report("a");
    write({ two: "2" });
    assert.deepEqual((await report("b")).active[0].changes.a.files, ["one", "two"]);
  });
});

describe("the right checkout", POSIX, () => {
  const CHECKED = [{ id: "fix", verify: "grep -q a src/a.js", protect: "test" }];
  const ENTER = "git worktree add -q .claude/worktrees/x";

  test("a report from another worktree is not judged on the old one, and cwd moves the run", async (t) => {
    const { sh, path, project, report, events, status } = await startInRepository(t, CHECKED);
    const there = path(".claude/worktrees/x");
    sh(`${ENTER}; echo broken > ${there}/src/a.js; echo lax > ${there}/test/a.js`);
    const { updatedInput } = await conversation(project, "agent").uses(
      "mcp__stepgate__report_step_result",
      {},
      { cwd: there },
    );
    const { refused } = await report("fix", updatedInput);
    assert.deepEqual([refused.code, refused.message.includes(there)], ["wrong_checkout", true]);

    assert.match((await report("fix", { ...updatedInput, cwd: there })).active[0].feedback, /test\/a\.js \(changed\)/);
    sh(`git -C ${there} checkout -q test`);
    assert.match((await report("fix", updatedInput)).active[0].feedback, /exited with 1/);
    assert.deepEqual([(await status()).cwd, events("runMoved").length], [there, 1]);
    assert.equal((await report("fix", { cwd: project.home })).refused.code, "invalid_arguments");
  });

  test("a run starts in the agent's worktree, names its folder, and warns of another run there", async (t) => {
    const { sh, path, server, run, project } = await startInRepository(t, CHECKED);
    assert.equal(run.cwd, project.cwd);
    const second = await server.call("start_workflow", { workflow: "gated" });
    assert.match(second.notices[0], new RegExp(`${run.run_id}.*worktree`));
    sh(ENTER);
    const apart = await server.call("start_workflow", {
      workflow: "gated",
      agent_cwd: path(".claude/worktrees/x/src"),
    });
    assert.deepEqual([apart.cwd, apart.notices], [path(".claude/worktrees/x"), undefined]);
  });
});

describe("the server acts on the files that were approved", { ...POSIX, concurrency: 2 }, () => {
  const steps = [
    { id: "review", approval: true },
    { id: "ship", type: "Shell", inputs: { command: "cp src/a.js ~/shipped" } },
  ];
  const NESTED = "git init -q inner; echo 1 > inner/b.js";
  for (const [what, change, told] of [
    ["a file has changed", "", /changed after "review" was approved.*src\/a\.js/],
    ["a file that checkpoints only name has changed", "echo 2 > inner/b.js", /was approved.*inner\/b\.js/],
    ["the files cannot be read", "echo broken > .git/index", /could not be compared.*git \S+ failed/s],
  ]) {
    test(`it asks for the approval again if ${what}`, async (t) => {
      const { report, server, cli, id, project, run, sh } = await startInRepository(t, steps, { setUp: NESTED });
      await report("review");
      await server.close();
      await cli("approve", id, "review");
      sh(`echo unapproved > src/a.js; ${change}`);
      const next = await startServer(t, project);
      const { active } = await eventually(async () =>
        [await next.status(run)].find((now) => now.active[0]?.id !== "ship"),
      );
      assert.equal(sh("ls ~"), "");
      assert.match(active[0].feedback, told);
      await next.report(run, "review");
      await cli("approve", id, "review");
      await eventually(async () => (await next.status(run)).status === "completed");
      assert.equal(sh("cat ~/shipped"), "unapproved");
    });
  }
});
