// Landed work on its way through the pre-push hook, while a teammate pushes too.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { changeOf, HEADER, library, set, testOf } from "./support.js";

async function guarded(options) {
  const p = library(options);
  const remote = p.addRemote();
  await p.cli("init", "--project", "--git-hook");
  p.shell("git add -A; git commit -q --allow-empty -m Setup; git push -q --no-verify");
  const mergeAndPush = () =>
    p.shell(`git clone -q '${remote}' ~/mate; (cd ~/mate; echo x > x.txt; git add -A; git commit -qm Mate; git push -q)
git pull -q --no-rebase --no-edit; git push -q 2>&1 && echo Pushed || true`);
  return { ...p, mergeAndPush };
}

describe("the hook", { concurrency: 2 }, () => {
  test("lets no commit ride along under a landed run and a merge", async () => {
    const p = await guarded({ plays: { one: changeOf("one") } });
    p.shell(`${set("four", 666)}git commit -qam Hand`);
    await p.fix(["one"], "small-change");
    await p.carry("land", "--all");
    assert.match(p.mergeAndPush(), /needs a proof of the earlier commit/);
  });

  test("keeps through a merge what a person accepted in an earlier run", async () => {
    const p = await guarded({
      files: { "test/old.test.js": HEADER + testOf("one is zero", "lib.one === 0") },
      plays: { one: { change: `${set("one", 1)}rm test/old.test.js; echo Set one` }, two: changeOf("two") },
    });
    const { one } = await p.fix(["one", "two"], "small-change");
    await p.cli("approve", one.run_id, "change");
    await p.carry("resume", one.run_id);
    assert.equal((await p.carry("land", "--all")).results.length, 2);
    assert.match(p.mergeAndPush(), /Pushed$/);
  });

  test("does not make a commit that it let through one that pr may replace", async () => {
    const p = await guarded({ plays: { one: changeOf("one") }, settings: { proof: { exempt: ["*.txt"] } } });
    const { one } = await p.fix(["one"], "small-change");
    await p.carry("pr", one.run_id);
    p.shell(`git checkout -q --detach ${one.branch}; echo Mine >> notes.txt; git commit -qam Mine
git push -q origin HEAD:refs/heads/${one.branch}; git checkout -q main`);
    assert.match((await p.carry("pr", one.run_id)).results[0].reason, /a push would drop them/);
  });
});
