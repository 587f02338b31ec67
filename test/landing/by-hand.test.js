// Whatever a person does to a run's branch or to its target, Stepgate says what is true, and its advice leads on.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { changeOf, fixOf, HEADER, library, set, testOf, write } from "./support.js";

const commit = (edit, message) => `${edit}\ngit add -A; git commit -qm ${message}\n`;
const note = (text) => commit(`echo ${text} >> notes.txt`, text);
const onMain = (line) => `git switch -q main; ${line}git switch -q $BRANCH\n`;
const CLASH = onMain(commit("sed -i '1s|$| // Why|' lib.js", "Clash"));
const SETTLE = `git checkout -q main -- lib.js; sed -i '1s/0/1/' lib.js; git add -A\n`;

/** What the person does on the branch, and then either main's subjects or why there is no proof. */
const ON_THE_BRANCH = {
  "adds a commit": { does: note("Mine") + onMain(commit("touch a", "Later")), log: "Mine,Settle one,Later,Begin" },
  "settles a conflict in a rebase": {
    does: `${CLASH}git rebase -q main >/dev/null 2>&1 || true; ${SETTLE}GIT_EDITOR=: git rebase --continue 2>&1`,
    log: "Settle one,Clash,Begin",
  },
  "settles a conflict in a merge": {
    does: `${CLASH}git merge -q main || true; ${SETTLE}git commit -qm Merge; ${onMain(note("Later"))}`,
    log: "Settle one,Later,Clash,Begin",
  },
  "breaks an old test": { does: commit(set("two", 2), "Break"), fails: /two is zero/ },
  "guts the test that was shown": {
    does: commit(write("test/one.test.js", HEADER + testOf("one is right", "true")), "Gut"),
    fails: /must still show it|no longer/,
  },
};

const [inputs, instruction] = [{ job: { type: "str" } }, "{{inputs.job}}"];
const rowOf = async (p, id) => (await p.runs()).find(({ run_id }) => run_id === id);
/** Runs the Git command that ends a message. */
const follow = (p, reason) => p.shell(`${/: (git .*)$/.exec(reason)?.[1] ?? assert.fail(reason)} 2>&1`);

describe("a person who works on a run's branch", { concurrency: 2 }, () => {
  for (const [name, { does, log, fails }] of Object.entries(ON_THE_BRANCH))
    test(`and ${name} ${log ? "lands it with no agent" : "gets no proof"}`, async () => {
      const files = { "test/two.test.js": HEADER + testOf("two is zero", "lib.two === 0") };
      const p = library({ files, plays: { one: fixOf("one") } });
      const { run_id: id, branch } = (await p.fix(["one"])).one;
      p.shell(`BRANCH=${branch}; git switch -q $BRANCH; ${does}\ngit switch -q main`);
      const [theirs, before] = [p.tip(branch), p.tip()];
      assert.match((await p.carry("land", id)).results[0].reason, new RegExp(`stepgate revise ${id}$`));

      const { results, stderr } = await p.carry("revise", id);
      assert.deepEqual([results[0].proved, p.tip(branch)], [!fails, theirs], stderr);
      await p.carry("land", "--all");
      if (fails) {
        assert.deepEqual([fails.test(results[0].reason), p.tip()], [true, before], stderr);
        return assert.match((await p.carry("land", id)).results[0].reason, /stepgate revise/);
      }
      assert.equal(p.shell("git log --format=%s").replaceAll("\n", ","), log);
      const { tests, run } = await p.assertProved("--workflow", "fix-bug");
      assert.deepEqual([tests.shown[0].name, /by hand/.test(run.follow_ups[0].comment)], ["one is right", true]);
    });

  test("and resets or deletes it is told how to put it back", async () => {
    const p = library({ plays: { one: changeOf("one") } });
    const { run_id: id, branch } = (await p.fix(["one"], "small-change")).one;
    const tip = p.tip(branch);
    for (const mistake of [`git branch -f ${branch} main`, `git branch -D ${branch}`]) {
      p.shell(mistake);
      assert.equal((await p.cli("revise", id)).code, 1);
      follow(p, (await p.carry("land", id)).results[0].reason);
      assert.equal(p.tip(branch), tip);
    }
  });

  test("is shown their commits at the approval, and gets one review of them", async () => {
    const route = { key: "is", pass: "good", to: { bad: "build" } };
    const steps = [
      { id: "build", instruction, tests: "green" },
      { id: "review", agent: "player", uses: "build", instruction: "Judge task-one", read_only: true, route },
      { id: "sign", read_only: true, approval: true },
    ];
    const says = (is) => `echo '{"is":"${is}","why":"Too terse"}'`;
    const p = library({
      workflow: { inputs, steps },
      plays: { one: { build: changeOf("one").change, review: says("good") } },
    });
    const { run_id: id, branch } = (await p.fix(["one"], "flow.yaml")).one;
    await p.cli("approve", id, "sign");
    await p.carry("resume", id);
    p.shell(`git switch -q ${branch}; ${note("Mine")}git switch -q main`);

    p.play({ one: { review: `[ -e "$PLAYS/asked" ] && ${says("good")} || ${says("bad")}; touch "$PLAYS/asked"` } });
    const [refused] = (await p.carry("revise", id, "--no-wait")).results;
    assert.equal(refused.status, "failed");
    assert.match((await p.cli("show", refused.run_id)).stdout, /Too terse/);

    const [{ run_id }] = (await p.carry("revise", id, "--no-wait")).results;
    assert.match((await p.cli("show", run_id)).stdout, /To be approved: 2 files.*\+exports.one = 1.*\+Mine/s);
    await p.cli("approve", run_id, "sign");
    await p.carry("resume", run_id);
    const { run } = await p.assertProved(branch);
    assert.deepEqual(
      run.reviews.map(({ on_tree }) => on_tree),
      [false, true],
    );
  });

  for (const [where, clashes] of [
    ["there after a mend", ["Five"]],
    ["to a mend's branch after a second mend", ["Five", "Six"]],
  ])
    test(`and commits ${where} is told that the change lacks it`, async () => {
      const revise = `git checkout -q HEAD -- lib.js; ${set("one", 1)}echo Resolved`;
      const p = library({
        plays: { one: { fix: changeOf("one").change, revise } },
        workflow: { inputs, steps: [{ id: "fix", instruction, tests: "green", approval: true }] },
      });
      const first = (await p.fix(["one"], "flow.yaml")).one;
      const [id, branches] = [first.run_id, [first.branch]];
      const approve = async (run, step) => [await p.cli("approve", run, step), await p.carry("resume", run)];
      await approve(id, "fix");
      for (const [at, subject] of clashes.entries()) {
        p.shell(commit(set("one", 5 + at), subject));
        await p.carry("land", id, "--agent", "player", "--no-wait");
        const mend = (await p.runs()).find(({ status }) => status === "waiting");
        await approve(mend.run_id, "revise");
        branches.push(mend.branch);
      }
      p.shell(`git switch -q ${branches.at(-2)}; ${note("Mine")}git switch -q main`);

      const { reason } = (await p.carry("land", id)).results[0];
      assert.ok(reason.includes(`on ${branches.at(-1)}, which lacks some commits of ${branches.at(-2)}.`), reason);
      follow(p, reason);
      p.shell("git switch -q main");
      const [{ run_id }] = (await p.carry("revise", id, "--no-wait")).results;
      const { stdout } = await p.cli("show", run_id);
      assert.match(stdout, /^ +Mine$.*^ *\+Mine$/ms);
      await approve(run_id, "revise");
      await p.carry("land", id);
      assert.deepEqual(p.shell("git log --format=%s").split("\n"), [
        "Mine",
        "Resolved",
        ...clashes.toReversed(),
        "Begin",
      ]);
    });

  test("takes in a reviewer's commit on a pull request that was mended", async () => {
    const revise = `git checkout -q HEAD -- lib.js; ${set("one", 1)}echo Resolved`;
    const p = library({ plays: { one: { ...changeOf("one"), revise } } });
    const [remote] = [p.addRemote(), p.installGh()];
    const { run_id: id, branch } = (await p.fix(["one"], "small-change")).one;
    p.shell(`${commit(set("one", 5), "Five")}git push -q`);
    assert.equal((await p.carry("pr", id, "--agent", "player")).code, 0);
    p.shell(`git clone -q -b ${branch} '${remote}' ~/mate; cd ~/mate; ${note("Suggestion")}git push -q`);
    follow(p, (await p.carry("pr", id)).results[0].reason);
    assert.match((await p.carry("pr", id)).results[0].reason, /stepgate revise/);
    assert.equal((await p.carry("revise", id)).code, 0);
    assert.equal((await p.carry("pr", id)).code, 0);
    assert.equal(p.shell(`git log --format=%s origin/${branch}`), "Suggestion\nResolved\nFive\nBegin");

    p.shell(`git switch -q main; git merge -q --squash ${branch}; git commit -qm Merged`);
    const { landed, needs } = await rowOf(p, id);
    assert.deepEqual([landed, needs], [{ onto: "main", commit: p.tip() }, null]);
  });
});

describe("a change that has landed", () => {
  test("is landed for as long as its target has it, however that is rewritten", async () => {
    const p = library({ plays: { one: changeOf("one"), more: { revise: "echo Said >> notes.txt; echo Note" } } });
    const { run_id: id } = (await p.fix(["one"], "small-change")).one;
    const begin = p.tip();
    await p.carry("land", id);
    const landed = p.tip();
    for (const rewrite of [
      `git reset -q --soft ${begin}; ${note("Squashed")}`,
      `git reset -q --hard ${begin}; ${commit(set("one", 5), "Five")}git cherry-pick ${landed} >/dev/null 2>&1 || true
git checkout -q ${landed} -- lib.js; ${set("one", "1 * 1")}git add -A; GIT_EDITOR=: git cherry-pick --continue`,
    ]) {
      p.shell(rewrite);
      assert.deepEqual((await rowOf(p, id)).landed, { onto: "main", commit: p.tip() });
    }

    p.shell(`git reset -q --hard ${begin}`);
    const row = await rowOf(p, id);
    assert.deepEqual([row.landed, /main no longer has it/.test(row.needs.detail)], [undefined, true]);
    const all = await p.carry("land", "--all");
    assert.deepEqual([all.results, p.tip(), all.stderr.includes(`stepgate land ${id}`)], [[], begin, true]);
    assert.equal((await p.carry("revise", id, "--comment", "task-more")).code, 0);
    assert.equal((await p.carry("land", "--all")).results.length, 1);
    assert.equal(p.shell("git log --format=%s"), "Note\nSet one\nBegin");

    // A copy of its last commit alone is not the change.
    p.shell(`last=$(git rev-parse HEAD); git reset -q --hard ${begin}; git cherry-pick $last`);
    assert.equal((await rowOf(p, id)).landed, undefined);
  });
});
