import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pullRequestBody, withBody } from "../../src/view/pull-request.ts";
import { writeFiles } from "../support/scratch.js";
import { changeOf, fixOf, library } from "./support.js";

describe("stepgate pr", { concurrency: 2 }, () => {
  test("pushes the change proved on the remote's main, opens its pull request, and updates that after a revision", async () => {
    const plays = { one: fixOf("one"), more: { revise: "echo Said >> test/notes.md; echo Add a note" } };
    const p = library({ plays });
    const [remote, gh] = [p.addRemote(), p.installGh()];
    const issue = { number: 7, title: "task-one", body: "It is 0", url: "https://github.example/acme/lib/issues/7" };
    writeFiles(p.home, { "issues.json": JSON.stringify([issue]) });
    const { id, results } = await p.carry("run", "fix-bug", "--agent", "player", "--each", join(p.home, "issues.json"));
    const [{ branch }] = results;
    const there = (name) => p.shell(`git -C '${remote}' rev-parse ${name}`);
    const teammate = (script) =>
      p.shell(`rm -rf ../mate$$; git clone -q '${remote}' "$HOME/mate$$"; cd "$HOME/mate$$"; ${script}; git push -q`);
    teammate("echo Theirs >> notes.txt; git commit -qam Theirs");
    p.shell("echo Private > private.txt; git add -A; git commit -qm Private");
    const main = [p.tip(), there("main")];

    const opened = await p.carry("pr", "--all");
    assert.equal(opened.code, 0, opened.stderr);
    const [{ url, title, base, body }] = gh.read();
    assert.deepEqual(opened.results, [{ run_id: id, pushed: true, branch, commit: there(branch), url, reason: null }]);
    assert.deepEqual([title, base, there(`${branch}~1`), p.tip(branch)], ["task-one", "main", main[1], there(branch)]);
    for (const part of [/Closes #7/, /Proved by Stepgate/, /one is right/, /Settle one/]) assert.match(body, part);
    assert.ok(!body.includes(p.home) && !body.includes(p.cwd));

    const all = await p.carry("land", "--all");
    assert.deepEqual([all.code, all.results, p.tip()], [0, [], main[0]]);
    assert.ok(all.stderr.includes(`left for its reviewers at ${url}`));

    gh.change((each) => ({ ...each, body: `From me\n\n${each.body}` }));
    assert.equal((await p.carry("revise", id, "--comment", "Say so, task-more")).code, 0);
    teammate("echo Again >> notes.txt; git commit -qam Again");
    assert.equal((await p.carry("pr", id)).code, 0);
    assert.deepEqual([gh.read().length, there(`${branch}~2`), p.tip()], [1, there("main"), main[0]]);
    assert.match(gh.read()[0].body, /^From me\n\n[\s\S]*Say so[\s\S]*Add a note/);

    const check = `git clone -q '${remote}' "$HOME/ci"; cd "$HOME/ci"; git checkout -q ${branch}
notes=refs/notes/stepgate/$(git rev-parse HEAD); git fetch -q origin $notes:$notes; git notes --ref $notes show > ../record
stepgate proof --from ../record --base origin/main --workflow fix-bug`;
    assert.match(p.shell(check), /^Proved/);

    teammate(`git checkout -q ${branch}; echo Suggestion > theirs; git add -A; git commit -qm Suggestion`);
    const suggested = there(branch);
    const refused = await p.carry("pr", id);
    assert.deepEqual([refused.code, there(branch)], [1, suggested]);
    assert.match(refused.results[0].reason, /commits that no run made/);

    teammate(`git merge -q --squash ${suggested}~1; git commit -qm Merged`);
    const merged = await p.carry("pr", "--all");
    assert.deepEqual([merged.code, merged.results[0].pushed], [0, false]);
    assert.deepEqual((await p.carry("pr", "--all")).results, []);
  });

  test("pushes to a fork, publishes no branch that is only local, and keeps what a person does to the request", async () => {
    const p = library({ plays: { one: changeOf("one") } });
    const [remote, gh] = [p.addRemote(), p.installGh()];
    p.shell(`git init -q --bare ~/fork.git; git remote add fork git@github.example:me/lib.git
git config url."$HOME/fork.git".insteadOf git@github.example:me/lib.git; git config remote.pushDefault fork
git checkout -qb wip; echo Private > private.txt; git add -A; git commit -qm Private`);
    const { one } = await p.fix(["one"], "small-change");
    assert.match((await p.carry("pr", one.run_id)).results[0].reason, /origin has no branch wip/);
    assert.equal((await p.carry("pr", one.run_id, "--onto", "main")).code, 0);
    assert.equal(p.shell(`git -C ~/fork.git log --format=%s ${one.branch}`), "Set one\nBegin");
    assert.deepEqual([gh.read()[0].head, p.shell(`git -C '${remote}' branch`)], [`me:${one.branch}`, "* main"]);

    p.shell("git push -q origin wip");
    writeFiles(p.cwd, { ".git/hooks/pre-push": `#!/bin/sh\nsed -i 's/"body":"/&Mine /' '${gh.file}'\n` });
    chmodSync(join(p.cwd, ".git/hooks/pre-push"), 0o755);
    assert.equal((await p.carry("pr", one.run_id)).code, 0);
    assert.deepEqual([gh.read()[0].base, gh.read()[0].body.slice(0, 5)], ["main", "Mine "]);
  });

  test("says what is wrong without a remote, without gh, and when gh fails or the request is closed", async () => {
    const p = library({ plays: { one: fixOf("one") } });
    const { one } = await p.fix(["one"]);
    const propose = async () => {
      const { code, results } = await p.carry("pr", one.run_id);
      return `${code} ${results[0].pushed} ${results[0].reason}`;
    };
    assert.match(await propose(), /^1 false .*no remote/);
    const remote = p.addRemote();
    assert.match(await propose(), /^0 true gh is not installed, so open the pull request from stepgate\//);
    assert.equal(p.shell(`git -C '${remote}' rev-parse ${one.branch}`), p.tip(one.branch));
    const gh = p.installGh();
    p.env.GH_FAILS = "To get started with GitHub CLI, please run:  gh auth login";
    assert.match(await propose(), /^1 true .*gh auth login/);
    p.env.GH_FAILS = "";
    assert.equal(await propose(), "0 true null");
    gh.change((each) => ({ ...each, state: "CLOSED" }));
    assert.match(await propose(), /^1 false Its pull request is closed/);
  });
});

test("a pull request closes an issue of another repository by its full name, and keeps what a person wrote", () => {
  const proof = { proved: true, commit: "c", missing: [], earlier_commits: [], differing_files: [], exempt_files: [] };
  const hidden = { folders: [], secrets: { maskText: (text) => text } };
  const steps = [{ status: "completed", plan: {}, output: "Done <!-- /stepgate -->" }];
  const issue = { number: 7, url: "https://github.example/acme/lib/issues/7" };
  const bodyFor = (own) => pullRequestBody([{ phase: "completed", issue, steps }], proof, own, hidden);
  for (const repository of ["Acme/lib", undefined]) assert.match(bodyFor(repository), /^Closes #7$/m);
  const body = bodyFor("acme/app");
  assert.match(body, /^Closes acme\/lib#7$/m);
  assert.equal(withBody(`Above\n${body}\nBelow`, "New"), "Above\nNew\nBelow");
  assert.equal(withBody("Mine", "New"), "Mine\n\nNew");
});
