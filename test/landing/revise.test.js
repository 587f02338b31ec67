import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fixOf, HEADER, library, set, testOf, write } from "./support.js";

const namesOf = (tests) => tests.map(({ name }) => name);
const addTest = `echo '${testOf("one is a number", "Number.isInteger(lib.one)").trim()}' >> test/one.test.js\n`;

describe("stepgate revise", { concurrency: 2 }, () => {
  test("adds a commit for one more test, and the branch is proved, as the first run's workflow, through a rebase", async () => {
    const p = library({ plays: { one: fixOf("one"), more: { revise: `${addTest}echo Add a test` } } });
    const { one } = await p.fix(["one"]);
    const first = p.tip(one.branch);
    const revised = await p.carry("revise", one.run_id, "--comment", "One more test, task-more {{inputs.bug}}");
    assert.equal(revised.code, 0, revised.stderr);
    const [{ run_id, branch, proved }] = revised.results;
    assert.deepEqual([run_id !== one.run_id, branch, proved, p.tip(`${branch}~1`)], [true, one.branch, true, first]);
    for (const told of [/task-more \{\{inputs.bug\}\}/, /The task's bug\n\ntask-one/, /\+exports.one = 1;/])
      assert.match(p.prompt("more", "revise"), told);
    await p.assertProved(first, "--no-run");
    const { tests, run, earlier_commits } = await p.assertProved(branch, "--workflow", "fix-bug", "--no-run");
    assert.deepEqual([namesOf(tests.shown), earlier_commits, run.follow_ups.length], [["one is right"], [], 1]);

    // Its last commit alone is not the change.
    p.shell(`git checkout -qb picked; git checkout -q ${branch} -- test; git commit -qm Tests; git checkout -q main`);
    assert.equal((await p.cli("proof", "picked")).code, 1);

    await p.cli("delete", one.run_id);
    p.shell("echo More >> notes.txt; git commit -qam Meanwhile");
    assert.equal((await p.carry("land", "--all")).code, 0);
    assert.equal(p.shell("git log --format=%s"), "Add a test\nSettle one\nMeanwhile\nBegin");
    await p.assertProved("--workflow", "fix-bug");
    assert.match((await p.cli("revise", run_id, "--comment", "More")).stderr, /has landed on main/);
  });

  test("fails an agent that breaks a test or guts the one that was shown, and leaves the branch to be landed", async () => {
    const gut = write("test/one.test.js", HEADER + testOf("one is right", "true") + testOf("other", "lib.one > 0"));
    const p = library({
      plays: {
        one: fixOf("one"),
        gut: { revise: `${gut}echo Gutted` },
        undo: { revise: `${set("one", 0)}echo Undone` },
      },
    });
    const { one } = await p.fix(["one"]);
    const tip = p.tip(one.branch);
    for (const [task, why] of [
      ["gut", /must still show it/],
      ["undo", /breaks 1 test/],
    ]) {
      const { code, results } = await p.carry("revise", one.run_id, "--comment", `task-${task}`);
      assert.deepEqual([code, results[0].status, p.tip(one.branch)], [1, "failed", tip]);
      assert.match(p.prompt(task, "revise"), why);
    }
    assert.match((await p.cli("revise", one.run_id, "--comment", " ")).stderr, /Say in the comment/);
    assert.deepEqual([(await p.carry("land", one.run_id)).code, p.tip()], [0, tip]);
  });

  test("holds it to the same last review and approval, each time", async () => {
    const review = { key: "verdict", pass: "good", to: { bad: "build" } };
    const workflow = {
      inputs: { job: { type: "str" } },
      steps: [
        { id: "build", instruction: "{{inputs.job}}", verify: "grep -q 'one = 1' lib.js", protect: "test/**" },
        { id: "review", agent: "player", uses: "build", instruction: "Judge it", read_only: true, route: review },
        { id: "hand-over", read_only: true, approval: true },
      ],
    };
    const good = `echo '{"verdict":"good"}'`;
    const strict = `if grep -q 'two = 2' lib.js; then ${good}; else echo '{"verdict":"bad"}'; fi`;
    const twice = `grep -q 'two = 1' lib.js && ${set("two", 2)} grep -q 'two = 0' lib.js && ${set("two", 1)} echo Set two`;
    const plays = {
      one: { build: `${set("one", 1)}echo Built it`, review: good },
      two: { revise: twice, review: strict },
      three: { revise: `${write("test/new.test.js", HEADER)}echo Add a test`, review: good },
    };
    const p = library({ workflow, plays });
    const finish = async ({ run_id, status }) => {
      assert.equal(status, "waiting");
      await p.cli("approve", run_id, "hand-over");
      assert.equal((await p.carry("resume", run_id)).results[0].proved, true);
    };
    const { one } = await p.fix(["one"], "flow.yaml");
    await finish(one);

    const second = (await p.carry("revise", one.run_id, "--comment", "task-two", "--no-wait")).results[0];
    assert.match(p.prompt("two", "review"), /Judge it[\s\S]*Built it/);
    assert.match((await p.carry("land", one.run_id)).results[0].reason, /follow-up \S+ is waiting/);
    assert.match((await p.cli("revise", one.run_id, "--comment", "More")).stderr, /follow-up \S+ is waiting/);
    await finish(second);
    assert.match(p.shell(`git show ${one.branch}:lib.js`), /two = 2/);

    await finish((await p.carry("revise", one.run_id, "--comment", "task-three", "--no-wait")).results[0]);
    const { run } = await p.assertProved(one.branch, "--workflow", "flow.yaml");
    assert.deepEqual(
      [run.approvals, run.reviews].map((all) => all.map(({ on_tree }) => on_tree)),
      [
        [false, false, true],
        [false, false, true],
      ],
    );
  });

  test("gives a check its own step's output, and asks a person in place of a gate that the first run jumped over", async () => {
    const workflow = {
      inputs: { job: { type: "str" } },
      steps: [
        { id: "build", instruction: "{{inputs.job}}", verify: 'grep -q Risks "$STEP_OUTPUT_FILE"' },
        { id: "review", agent: "player", read_only: true, route: { key: "is", to: { good: "done", risky: "sign" } } },
        { id: "sign", read_only: true, approval: true },
        { id: "done", read_only: true },
      ],
    };
    const plays = {
      one: { build: `${set("one", 1)}echo Risks`, review: `echo '{"is":"good"}'` },
      two: { revise: `${set("two", 1)}echo Set two`, review: `echo '{"is":"risky"}'` },
    };
    const p = library({ workflow, plays });
    const { one } = await p.fix(["one"], "flow.yaml");
    const { code, id, stderr } = await p.carry("revise", one.run_id, "--comment", "task-two", "--no-wait");
    assert.deepEqual([one.proved, code], [true, 3], stderr);
    await p.cli("approve", id, "revise");
    assert.equal((await p.carry("resume", id)).results[0].proved, true);
  });

  test("does not give a proof to a run that had a step waived", async () => {
    const plays = {
      one: { ...fixOf("one"), reproduce: "echo No test" },
      more: { revise: "echo >> notes.txt; echo Noted" },
    };
    const p = library({ plays });
    const { one } = await p.fix(["one"]);
    await p.cli("waive", one.run_id, "reproduce", "--comment", "It has none");
    await p.carry("resume", one.run_id);
    const { results, stderr } = await p.carry("revise", one.run_id, "--comment", "task-more");
    assert.deepEqual([results[0].status, results[0].proved], ["completed", false], stderr);
    assert.match((await p.carry("land", one.run_id)).results[0].reason, /waived "?reproduce/);
  });
});
