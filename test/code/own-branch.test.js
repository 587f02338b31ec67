// A run's branch in the user's repository has the run's work, whatever its agent and the user do with Git meanwhile.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Git } from "../../src/git/git.ts";
import { branchNamer, publishBranch, withdrawBranch } from "../../src/git/run-branch.ts";
import { POSIX } from "../gates/gated.js";
import { filesOn, projectWith, proved, RUN, TWO_COMMITS } from "./own-clone.js";

const NEW = "echo new > new.txt";
const COMMIT = `${NEW}; git add -A; git commit -m Own`;
const WAITS = { steps: [TWO_COMMITS.steps[0], { id: "plan", approval: true }, TWO_COMMITS.steps[1]] };
const logOf = ({ shell }, branch) => shell(`git log --reverse --format=%s main..${branch}`).split("\n").join(" ");

async function waiting(options) {
  const project = projectWith({ workflow: WAITS, ...options });
  const { id, results } = await project.carry(...RUN);
  await project.cli("approve", id, "plan");
  return { ...project, id, ...results[0], resume: ["resume", id, "--no-wait"] };
}

describe("a run's branch", { ...POSIX, concurrency: 2 }, () => {
  for (const [shell, log] of [
    [`git checkout main; ${NEW}`, "First Edit"],
    [`git checkout main; ${COMMIT}`, "First Edit"],
    [`git checkout other; ${COMMIT}`, "First Edit"],
    [`git checkout -b mine; ${COMMIT}`, "First Own"],
    [`git checkout --detach; ${COMMIT}`, "First Own"],
    [`git branch -m mine; ${NEW}`, "First Edit"],
    [`git checkout --orphan mine; ${COMMIT}`, "First Edit"],
    [`${NEW}; git add -A; git commit --amend -m Both`, "Both"],
  ]) {
    test(`it has the work of an agent that runs: ${shell}`, async () => {
      const project = projectWith({
        workflow: TWO_COMMITS,
        setUp: "git checkout -qb other; touch theirs; git add -A; git commit -qm Theirs; git checkout -q main",
        shell,
      });
      const { branch } = await proved(project);
      assert.deepEqual([filesOn(project, branch), logOf(project, branch)], ["first.txt new.txt", log]);
      assert.equal(project.shell("git log --format=%s main"), "Begin");
    });
  }

  for (const [shell, log, files = "new.txt"] of [
    [`${NEW}; git add -A; git commit --amend -m Both`, "Edit"],
    [`git reset --soft HEAD~; ${NEW}`, "Edit"],
    [`git reset --hard HEAD~; ${NEW}`, "Edit"],
    [`echo agent > users; ${NEW}; git commit -a --amend -m Both`, "Edit", "new.txt users"],
    [`git rebase other; ${NEW}`, "Theirs Users Edit", "new.txt theirs"],
  ]) {
    test(`the user's last commit stays on it if an agent runs: ${shell}`, async () => {
      const project = projectWith({
        setUp: `git checkout -qb other; touch theirs; git add -A; git commit -qm Theirs; git checkout -q main
          echo user > users; git add -A; git commit -qm Users`,
        shell,
      });
      const { branch } = await proved(project);
      assert.deepEqual([logOf(project, branch), filesOn(project, branch)], [log, files]);
    });
  }

  test("work that conflicts with it waits where it is, even once the folder has been made again", async () => {
    const project = projectWith({ workflow: TWO_COMMITS, shell: "git checkout main; echo other > first.txt" });
    const { id, code, results } = await project.carry(...RUN);
    const [{ cwd, branch }] = results;
    project.shell(`rm -rf '${cwd}'`);
    await project.cli("approve", id, "edit");
    assert.deepEqual([code, (await project.carry("resume", id, "--no-wait")).code], [3, 3]);
    assert.deepEqual([logOf(project, branch), project.shell(`cat '${cwd}/first.txt'`)], ["First", "other"]);
  });

  test("a checkout that has it is moved forward, unless the user's work is in the way", async () => {
    const project = await waiting();
    project.shell(`git checkout -q ${project.branch}; echo mine > new.txt; echo mine >> first.txt`);
    assert.equal((await project.carry(...project.resume)).code, 3);
    assert.match((await project.cli("show", project.id)).stdout, /is checked out in .* cannot be moved forward/);
    assert.deepEqual([logOf(project, "HEAD"), project.shell("cat new.txt; rm new.txt")], ["First", "mine"]);
    await project.cli("approve", project.id, "edit");
    await proved(project, ...project.resume);
    assert.deepEqual([logOf(project, "HEAD"), project.shell("git status --short")], ["First Edit", " M first.txt"]);
  });

  test("what the user commits on it is taken in", async () => {
    const project = await waiting();
    project.shell(
      `git checkout -q ${project.branch}; touch mine; git add mine; git commit -qm Mine; git checkout -q main`,
    );
    await proved(project, ...project.resume);
    assert.equal(logOf(project, project.branch), "First Mine Edit");
  });

  test("if that conflicts with the run's work, the commit waits and both are kept", async () => {
    const project = await waiting({ script: { plan: { shell: "echo run > first.txt" } } });
    const { branch, cwd, id, shell } = project;
    shell(`git checkout -q ${branch}; echo mine > first.txt; git commit -qam Mine; git checkout -q main`);
    assert.deepEqual([(await project.carry(...project.resume)).code, logOf(project, branch)], [3, "First Mine"]);
    const [merge] = /git merge \w+/.exec((await project.cli("show", id)).stdout);
    shell(`cd '${cwd}'; ${merge} || echo both > first.txt; git commit -qam Both`);
    await project.cli("approve", id, "edit");
    await proved(project, ...project.resume);
    assert.deepEqual([shell(`git show ${branch}:first.txt`), /Mine/.test(logOf(project, branch))], ["both", true]);
  });

  test("after it was rebased, a rewind goes on from there, and blames no step for what came with that", async () => {
    const project = projectWith({
      workflow: { steps: [{ id: "edit", verify: "true", protect: "test.js" }] },
      files: { "test.js": "1" },
      script: {
        edit: [
          { shell: NEW, output: "Edit" },
          { shell: "touch more; git add -A; git commit --amend -m All", output: "More" },
        ],
      },
    });
    const { branch, run_id } = await proved(project);
    project.shell(`echo 2 > test.js; git commit -qam Moved; git rebase -q main ${branch}; git checkout -q main`);
    await project.cli("rewind", run_id, "edit");
    await proved(project, "resume", run_id, "--no-wait");
    assert.deepEqual([logOf(project, branch), filesOn(project, branch)], ["Edit More", "more new.txt"]);
  });

  test("a run that is cancelled leaves it, and names it, only if it has a commit", async () => {
    for (const [steps, isLeft] of [
      [WAITS.steps, true],
      [WAITS.steps.slice(1), false],
      [[{ id: "edit", verify: "false", max_attempts: 1 }], false],
    ]) {
      const project = projectWith({ workflow: { steps } });
      const { id, results } = await project.carry(...RUN);
      const isThere = () => project.shell(`git branch --list ${results[0].branch}`) !== "";
      assert.ok(isThere());
      await project.cli("cancel", id);
      assert.equal(isThere(), isLeft);
      const { branch } = JSON.parse((await project.cli("show", id, "--json")).stdout);
      assert.equal(branch, isLeft ? results[0].branch : undefined);
    }
  });

  test("one that was there before the run is not taken away", async () => {
    const { cwd, env, shell } = projectWith({ setUp: "git branch old" });
    const [git, own, base] = [new Git(cwd, env), { run: "run_1", branch: "old" }, shell("git rev-parse HEAD")];
    await publishBranch(git, own, base);
    await withdrawBranch(git, own, base);
    assert.equal(shell("git rev-parse old"), base);
  });

  test("if it cannot be made, the commit waits, and deleting the run keeps the folder that has the work", async () => {
    const project = projectWith({ settings: { commands: { setup: 'git -C "$USERS" branch stepgate' } } });
    project.env.USERS = project.cwd;
    const { code, id } = await project.carry(...RUN);
    assert.equal(code, 3);
    assert.match((await project.cli("delete", id)).stderr, /is kept. Some commits are only in/);
  });

  test("it gets a name that can be made, even beside a branch named stepgate", async () => {
    const project = projectWith({ setUp: "git branch stepgate; git branch a/b" });
    assert.match((await proved(project)).branch, /^stepgate-flow-/);
    const name = await branchNamer(new Git(project.cwd, project.env));
    assert.deepEqual(["a", "a/c", "a/c", "a/b/c", "MAIN"].map(name), ["a-2", "a/c", "a/c-2", "a-b-c", "MAIN-2"]);
  });
});
