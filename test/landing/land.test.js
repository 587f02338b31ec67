import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { changeOf, fixOf, HEADER, library, set, testOf, write } from "./support.js";

const landedOf = ({ results }) => results.map(({ landed }) => landed);

describe("stepgate land", { concurrency: 2 }, () => {
  test("takes a batch to a main that has moved, with each commit proved and the user's work untouched", async () => {
    const plays = { one: fixOf("one"), two: fixOf("two"), none: { diagnose: "echo It is no bug; exit 77" } };
    const p = library({ plays });
    const runs = await p.fix(["one", "none", "two"]);
    p.shell(
      "echo More >> notes.txt; git commit -qam Meanwhile; echo Mine >> notes.txt; echo new > staged; git add staged",
    );
    const [moved, status] = [p.tip(), p.shell("git status --porcelain")];
    const morning = (await p.cli("runs")).stdout;
    assert.match(morning, new RegExp(`${runs.one.run_id} .* proved +1 .*${runs.one.branch} +land`));
    assert.match(morning, /declined .*It is no bug/);

    const landing = await p.carry("land", "--all");
    assert.equal(landing.code, 0, landing.stderr);
    assert.deepEqual(landing.results, [
      { run_id: runs.one.run_id, landed: true, commit: p.tip("main~1"), reason: null },
      { run_id: runs.two.run_id, landed: true, commit: p.tip(), reason: null },
    ]);
    assert.equal(p.tip("main~2"), moved);
    for (const commit of ["main~1", "main", runs.one.branch]) await p.assertProved(commit, "--no-run");
    assert.equal(p.shell("git status --porcelain"), status);
    assert.equal(p.shell("grep -c '= 1' lib.js; git branch --no-merged"), "2");
    assert.match((await p.cli("runs")).stdout, new RegExp(`${runs.one.run_id} +landed .* proved`));

    const tip = p.tip();
    assert.deepEqual((await p.carry("land", "--all")).results, []);
    const again = await p.carry("land", runs.one.run_id);
    assert.deepEqual([again.code, again.results[0].commit, p.tip()], [0, p.tip("main~1"), tip]);
  });

  test("sets aside a conflict and a pair that breaks a test, goes on, and has an agent mend them", async () => {
    const plays = {
      one: fixOf("one", { claim: "lib.one === 1 && lib.two === 0" }),
      two: fixOf("two"),
      clash: fixOf("one", { claim: "lib.one > 0", value: 2, file: "clash" }),
      four: fixOf("four"),
    };
    const p = library({ plays });
    const runs = await p.fix(Object.keys(plays));
    const landing = await p.carry("land", "--all");
    assert.deepEqual([landing.code, landedOf(landing)], [1, [true, false, false, true]]);
    assert.match(landing.results[1].reason, /breaks 1 test: "test\/one.test.js: one is right/);
    assert.match(landing.results[2].reason, /conflicts with main in "lib.js"/);
    assert.match(landing.stderr, /stepgate land \S+ \S+ --agent/);
    assert.match((await p.cli("runs")).stdout, /land --agent.*conflicts with main/);
    const before = p.tip();

    // The first attempt leaves the conflict marked. Main's value then satisfies the new test, which so shows nothing.
    const resolve = "sed -i '/^[<=>]\\{7\\}/d; /one = 2/d' lib.js";
    const giveUp = `if [ -f "$PLAYS/tried" ]; then ${resolve}; echo Main has it; exit 77; fi; touch "$PLAYS/tried"; echo Done`;
    p.play({ clash: { revise: giveUp } });
    const declined = await p.carry("land", runs.clash.run_id, "--agent", "player");
    assert.deepEqual([declined.code, landedOf(declined), p.tip()], [1, [false], before]);
    assert.match(p.prompt("clash", "revise"), /No conflict may be left marked/);
    assert.match(declined.results[0].reason, /Main has it/);

    const loosen = write("test/one.test.js", HEADER + testOf("one is right", "lib.one === 1"));
    p.play({ two: { revise: `${loosen}echo Set two` } });
    const waiting = await p.carry("land", runs.two.run_id, "--agent", "player", "--no-wait");
    assert.deepEqual([waiting.code, p.tip()], [3, before], waiting.stderr);
    const mend = (await p.runs()).find(({ status }) => status === "waiting").run_id;
    await p.cli("approve", mend, "revise");
    await p.carry("resume", mend);
    const mended = await p.carry("land", runs.two.run_id);
    assert.deepEqual([mended.code, p.tip("main~1"), p.tip(runs.two.branch)], [0, before, p.tip()], mended.stderr);
    const { tests, run } = await p.assertProved("--workflow", "fix-bug");
    assert.deepEqual([tests.shown[0].name, run.accepted.tests[0].name], ["two is right", "one is right"]);
  });

  test("has an agent resolve a conflict, but not by dropping the test that showed the change", async () => {
    const append = (name) => ({
      ...fixOf(name),
      reproduce: `echo '${testOf(name, `lib.${name} === 1`).trim()}' >> test/lib.test.js; echo Tested`,
    });
    const revise = `sed -i '/^[<=>]\\{7\\}/d' test/lib.test.js
if [ -f "$PLAYS/tried" ]; then sed -i 's/ok(true)/ok(lib.two === 1)/' test/lib.test.js; else sed -i 's/lib.two === 1/true/' test/lib.test.js; fi
touch "$PLAYS/tried"; echo Set two`;
    const p = library({ plays: { one: append("one"), two: { ...append("two"), revise } } });
    await p.fix(["one", "two"]);
    const landing = await p.carry("land", "--all", "--agent", "player");
    assert.deepEqual([landing.code, landedOf(landing)], [0, [true, true]], landing.stderr);
    assert.match(p.prompt("two", "revise"), /must still show it.*\n +test\/lib.test.js: two/);
    assert.equal(p.shell("git log --format=%s -3"), "Set two\nSettle one\nBegin");
    assert.deepEqual((await p.assertProved()).tests.shown[0].name, "two");
  });

  test("runs the tests anew when a change that failed one is landed again", async () => {
    const outage = join(scratchFolder(), "outage");
    const claim = `lib.one === 0 || !require("node:fs").existsSync(${JSON.stringify(outage)})`;
    const files = { "test/service.test.js": HEADER + testOf("reaches its service", claim) };
    const p = library({ files, settings: { sandbox: "off" }, plays: { one: changeOf("one") } });
    const { one } = await p.fix(["one"], "small-change");
    p.shell(`touch '${outage}'; echo More >> notes.txt; git commit -qam Meanwhile`);
    assert.match((await p.carry("land", one.run_id)).results[0].reason, /reaches its service/);
    p.shell(`rm '${outage}'`);
    assert.deepEqual(landedOf(await p.carry("land", "--all")), [true]);
  });

  test("moves nothing while the user's work is in the way, of whatever kind", async () => {
    const p = library({ plays: { one: fixOf("one") } });
    const { one } = await p.fix(["one"]);
    p.shell("git config merge.autoStash true; git config branch.main.mergeOptions --squash");
    const before = p.tip();
    for (const [edit, undo, why] of [
      ["echo // >> lib.js", "git checkout -q lib.js", /in the way: "lib.js"/],
      ["rm lib.js", "git checkout -q lib.js", /in the way: "lib.js"/],
      ["echo test/one.* > .git/info/exclude; touch test/one.test.js", "rm test/one.test.js", /in the way: "test\/one/],
      ["GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi --root 2>&1", "git rebase --abort", /being rebased/],
    ]) {
      p.shell(edit);
      const files = p.shell("git status --porcelain --ignored; git diff");
      const { code, results } = await p.carry("land", one.run_id);
      assert.deepEqual([code, p.tip(), p.shell("git status --porcelain --ignored; git diff")], [1, before, files]);
      assert.match(results[0].reason, why);
      p.shell(undo);
    }
    assert.equal((await p.carry("land", one.run_id)).code, 0);
    assert.equal(p.shell("git status --porcelain; git stash list; git rev-parse main"), p.tip(one.branch));
  });

  test("lands each run on the branch that it came from, or on --onto with only its own commits", async () => {
    const p = library({ plays: { one: fixOf("one"), two: fixOf("two") } });
    p.shell("git checkout -qb feature; echo Feature >> notes.txt; git commit -qam Feature");
    const { one, two } = await p.fix(["one", "two"]);
    p.shell("git checkout -q --detach");
    assert.match((await p.carry("land", one.run_id, "--onto", "nowhere")).results[0].reason, /no branch nowhere/);
    assert.equal((await p.carry("land", one.run_id)).code, 0);
    assert.equal((await p.carry("land", two.run_id, "--onto", "main")).code, 0);
    assert.equal(p.shell("git log --format=%s feature"), "Settle one\nFeature\nBegin");
    assert.equal(p.shell("git log --format=%s main; git status --porcelain"), "Settle two\nBegin");
  });

  test("counts a change that was squashed by hand as landed, and refuses a branch with a commit that no run made", async () => {
    const p = library({ plays: { one: fixOf("one"), two: fixOf("two") } });
    const { one, two } = await p.fix(["one", "two"]);
    p.shell(
      `git merge -q --squash ${one.branch}; git commit -qm Squashed; ${set("one", "3 - 2")} git commit -qam Later`,
    );
    p.shell(`git checkout -q ${two.branch}; echo Mine >> notes.txt; git commit -qam Mine; git checkout -q main`);
    const before = p.tip();
    const named = await p.carry("land", one.run_id, two.run_id);
    assert.deepEqual([named.code, landedOf(named), p.tip()], [1, [true, false], before]);
    assert.equal(named.results[0].commit, p.tip("main~1"));
    assert.match(named.results[1].reason, /not as the run left it.*stepgate revise/);
    const all = await p.carry("land", "--all");
    assert.deepEqual([all.code, all.results], [0, []]);
    assert.match(all.stderr, new RegExp(`${two.run_id}.*no proof`));
  });

  test("lands nothing twice when two commands run at once", async (t) => {
    const p = library({ plays: { one: fixOf("one"), two: fixOf("two") } });
    const { one, two } = await p.fix(["one", "two"]);
    const both = [p.begin(t, "land", one.run_id, two.run_id), p.begin(t, "land", two.run_id, one.run_id)];
    for (const ended of await Promise.all(both.map((each) => each.ended)))
      assert.deepEqual([ended.code, landedOf(ended)], [0, [true, true]], ended.stderr);
    assert.equal(p.shell("git rev-list --count main; git status --porcelain"), "3");
  });

  const unlock = "rm .git/index.lock";
  const commitNotes = "echo More >> notes.txt; git commit -qm Meanwhile notes.txt";
  for (const [meanwhile, commands] of Object.entries({
    "nothing else": "true",
    "a commit": `${unlock}; ${commitNotes}`,
    "a commit, with the half-moved file staged": `${unlock}; git add lib.js; ${commitNotes}`,
    "a switch to another branch": `${unlock}; git checkout -qb other`,
  }))
    test(`lands after a fast-forward that was killed half way, and then ${meanwhile}`, async (t) => {
      const { p, one } = await killedHalfWay(t);
      p.shell(`${commands}; echo Mine >> notes.txt`);
      const { code, stderr } = await p.carry("land", "--all");
      assert.deepEqual([code, p.shell("git status --porcelain")], [0, " M notes.txt"], stderr);
      assert.equal(p.tip(), p.tip(one.branch));
    });

  for (const [work, commands] of Object.entries({
    "an edit": () => "echo // Mine >> lib.js",
    "a later edit that only cuts off the end": () => "printf export > lib.js; touch -t 209901010000 lib.js",
    "a commit": () => `${unlock}; git commit -qam Everything`,
    "a merge under way": ({ branch }) =>
      `${unlock}; git checkout -q lib.js; ${commitNotes}; git merge -q --no-commit ${branch}`,
  }))
    test(`keeps ${work} of a file that a killed fast-forward had moved`, async (t) => {
      const { p, one } = await killedHalfWay(t);
      p.shell(commands(one));
      const state = () => p.shell("cat lib.js; git status --porcelain");
      const before = state();
      assert.equal((await p.carry("land", one.run_id)).code, 1);
      assert.equal(state(), before);
    });
});

/** Git writes lib.js. The filter of the new test then kills it, and the landing. */
async function killedHalfWay(t) {
  const p = library({ plays: { one: fixOf("one") } });
  const { one } = await p.fix(["one"]);
  const [held, filter] = [join(p.home, "held"), join(p.home, "filter.sh")];
  writeFiles(p.home, { "filter.sh": `[ -f ${held} ] || { touch ${held}; kill -9 $(cat ${held}.pid) $PPID; }; cat` });
  p.shell(`git config filter.slow.smudge 'exec sh ${filter}'; echo 'one.test.js filter=slow' > .git/info/attributes`);
  const landing = p.begin(t, "land", one.run_id);
  writeFiles(p.home, { "held.pid": String(landing.pid) });
  await landing.ended;
  assert.ok(existsSync(join(p.cwd, ".git/index.lock")));
  assert.match(readFileSync(join(p.cwd, "lib.js"), "utf8"), /one = 1/);
  return { p, one };
}
