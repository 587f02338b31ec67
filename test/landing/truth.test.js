// "Landed" is said only of a change that the target has, whole.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { changeOf, fixOf, library, set } from "./support.js";

const NOTE = { revise: "echo Said >> notes.txt; echo Note" };
const TAKE_MAINS = "git checkout -q HEAD -- lib.js\n";

describe("a landing is told truly", { concurrency: 2 }, () => {
  test("for the same edit in two places, and for a branch that was reset or deleted", async () => {
    const twin = (name) => `exports.${name} = (x) => {\n  check(x);\n  return x | 0;\n};\n\n`;
    const edit = (line) => ({ change: `sed -i '${line}s/x | 0/Math.trunc(x)/' twins.js; echo Truncate` });
    const p = library({ files: { "twins.js": twin("a") + twin("b") }, plays: { one: edit(3), two: edit(8) } });
    const { one, two } = await p.fix(["one", "two"], "small-change");
    const tip = p.tip(two.branch);
    p.shell(`git branch -f ${two.branch} main`);
    assert.deepEqual(
      (await p.carry("land", one.run_id, two.run_id)).results.map(({ landed }) => landed),
      [true, false],
    );
    p.shell(`git branch -f ${two.branch} ${tip}; git branch -D ${one.branch}`);
    assert.equal((await p.carry("land", one.run_id, two.run_id)).code, 0);
    assert.equal(p.shell("grep -c trunc twins.js; git rev-list --count main"), "2\n3");
  });

  test("for a fix of a recent commit, beside a merged branch that never had the bug", async () => {
    const p = library({ plays: { one: { change: `${set("one", 0)}echo Undo` } } });
    p.shell(
      `git checkout -qb side; ${set("four", 4)}git commit -qam Side; git checkout -q main; ${set("one", 666)}git commit -qam Bug`,
    );
    const { one } = await p.fix(["one"], "small-change");
    p.shell("git merge -q --no-edit side");
    const { results } = await p.carry("land", one.run_id);
    assert.deepEqual([results[0].commit, p.shell("grep one lib.js")], [p.tip(), "exports.one = 0;"]);
  });

  test("for two commits whose base was reworded, and whose revision was then deleted", async () => {
    const p = library({ plays: { one: fixOf("one"), more: NOTE } });
    p.addRemote();
    p.shell("echo a > a.txt; git add -A; git commit -qm Unfinished");
    const { one } = await p.fix(["one"]);
    const revision = await p.carry("revise", one.run_id, "--comment", "task-more");
    p.shell("git commit -q --amend -m Reworded; git push -q");
    assert.equal((await p.carry("pr", one.run_id)).code, 0);
    await p.cli("delete", revision.id);
    p.shell("echo b > b.txt; git add -A; git commit -qm Later");
    const { results, stderr } = await p.carry("land", "--all");
    assert.equal(results[0]?.landed, true, stderr);
    assert.equal(p.shell("git log --format=%s"), "Note\nSettle one\nLater\nReworded\nBegin");
  });

  test("for a mend that drops the change, and one that keeps a submodule's move", async () => {
    const p = library();
    p.shell(`git init -q ~/sub; git -C ~/sub commit -q --allow-empty -m One; git submodule -q add ~/sub sub; git commit -qm Sub
git -C ~/sub commit -q --allow-empty -m Two; git -C sub fetch -q`);
    const moved = p.shell("git -C ~/sub rev-parse HEAD");
    const change = `git -C sub fetch -q; git -C sub checkout -q ${moved}; ${set("one", 1)}echo Set one`;
    p.play({ one: { change, revise: "git reset -q --hard; git submodule -q update; echo Resolved" } });
    const { one } = await p.fix(["one"], "small-change");
    p.shell(`${set("one", 5)}git commit -qam Five`);
    const dropped = await p.carry("land", one.run_id, "--agent", "player");
    assert.deepEqual([dropped.code, dropped.results[0].landed], [1, false]);
    assert.match(dropped.results[0].reason, /is empty/);

    p.play({ one: { revise: `${TAKE_MAINS}${set("one", 1)}echo Resolved` } });
    const mended = await p.carry("land", one.run_id, "--agent", "player");
    assert.deepEqual([mended.code, p.tip("main:sub")], [0, moved], mended.stderr);
  });

  test("for a revision that completes once its change has landed", async () => {
    const p = library({ plays: { one: changeOf("one"), more: { revise: "echo No; exit 1" } } });
    const { one } = await p.fix(["one"], "small-change");
    const { id } = await p.carry("revise", one.run_id, "--comment", "task-more");
    await p.carry("land", one.run_id);
    const rowOf = async () => (await p.runs()).find(({ run_id }) => run_id === id);
    assert.equal((await rowOf()).needs, null);
    p.play({ more: NOTE });
    await p.cli("rewind", id, "revise");
    await p.carry("resume", id);
    assert.equal((await rowOf()).landed, undefined);
    const { results } = await p.carry("land", "--all");
    assert.equal(results[0].landed, p.shell("cat notes.txt").includes("Said"));
  });
});
