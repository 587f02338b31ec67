// Whose change is whose.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { commandIn, contentsOf, FILES, startInRepository } from "./repository.js";

const COMMITS = [{ id: "a", commit: true, verify: "true" }];
const TWO = [{ id: "a" }, { id: "b", commit: true, verify: "true" }];
const COMMITTED = "git show --name-only --format=";
const REMOTE = `git clone -q . ~/mate; git -C ~/mate config receive.denyCurrentBranch updateInstead
  git remote add origin ~/mate`;
const ON_SIDE = "git checkout -q .; git worktree add -q ~/side; cd ~/side; echo lax > test/a.js";
const pull = (edit) =>
  `(cd ~/mate; ${edit}; git add -A; git commit -qm Theirs); git pull -q --rebase --autostash origin main`;
const settled = (status) => eventually(async () => [await status()].find((now) => now.status !== "running"));

describe("what Git brings in", { ...POSIX, concurrency: 2 }, () => {
  test("no rewind or commit undoes a pull, even in a file that the run has committed", async (t) => {
    const files = { ...FILES, long: "1\n2\n3\n4\n5\n6\n" };
    const { sh, report, cli, id } = await startInRepository(t, [...COMMITS, { id: "b" }], { files, setUp: REMOTE });
    sh("sed -i s/1/agent/ long");
    await report("a");
    sh(pull("sed -i s/6/fix/ long; echo fix > theirs"));
    await cli("rewind", id, "a", "--files");
    sh("echo again > src/a.js");
    for (const step of ["a", "b"]) await report(step);
    assert.deepEqual([sh("git show HEAD:long HEAD:theirs"), (await cli("proof")).code], ["1\n2\n3\n4\n5\nfix\nfix", 0]);
  });

  test("a file in which the run's change cannot be told from a pull's is left alone, and named", async (t) => {
    const { sh, report, cli, id } = await startInRepository(t, [...COMMITS, { id: "b" }], { setUp: REMOTE });
    sh("echo agent > src/a.js");
    await report("a");
    sh(`git -C ~/mate pull -q; ${pull("echo better > src/a.js")}`);
    assert.match((await cli("rewind", id, "a", "--files")).stdout, /Left alone.*src\/a\.js/);
    assert.equal(sh("cat src/a.js"), "better");
  });

  for (const [how, finish] of [
    ["--no-rebase", "git commit -q --no-edit"],
    ["--rebase", "GIT_EDITOR=true git rebase --continue"],
  ]) {
    test(`a pull ${how} with a conflict breaks no gate either`, async (t) => {
      const steps = [...COMMITS, { id: "b", protect: "test" }, { id: "c", uses: "b" }];
      const { sh, report } = await startInRepository(t, steps, { setUp: REMOTE });
      sh("echo agent > src/a.js");
      await report("a");
      sh(`(cd ~/mate; echo mate > src/a.js; echo stricter > test/a.js; git commit -qam Theirs)
        git pull -q ${how} origin main || { echo both > src/a.js; git add -u; ${finish}; }`);
      const [{ id, whole_diff }] = (await report("b")).active;
      assert.deepEqual([id, sh(`${whole_diff} --name-only`)], ["c", "src/a.js"]);
    });
  }

  test("a file that a pull stops ignoring is not committed unasked", async (t) => {
    const { sh, report } = await startInRepository(t, COMMITS, { setUp: `${REMOTE}; echo mine > notes.log` });
    sh(pull(": > .gitignore"));
    assert.match((await report("a")).next, /work of your own: "notes\.log"/);
  });

  test("nor does one that is followed by a push, or that is left again", async (t) => {
    const steps = [...COMMITS, { id: "b", protect: "test" }, { id: "c", protect: "test", commit: true }];
    const { sh, report, cli, id, status } = await startInRepository(t, steps, { setUp: REMOTE });
    sh("echo b > src/a.js");
    await report("a");
    sh(`${pull("echo stricter > test/a.js")}; git push -q origin main`);
    assert.equal((await report("b")).active[0].id, "c");
    sh("(cd ~/mate; echo strictest > test/a.js; git commit -qam More); git fetch -q; git checkout -q origin/main");
    assert.equal((await report("c")).status, "waiting");
    sh("git checkout -q main");
    await cli("approve", id, "c");
    assert.equal((await settled(status)).status, "completed");
  });

  test("a rewind does not bring back a pull that was dropped", async (t) => {
    const { sh, report, cli, id } = await startInRepository(t, TWO, { setUp: REMOTE });
    sh(pull("echo 1 > theirs"));
    await report("a");
    sh("git reset -q --hard HEAD~1");
    await cli("rewind", id, "a", "--files");
    assert.equal(sh("git status --short"), "");
  });

  test("a rewind brings back what a reset destroyed, even after a pull", async (t) => {
    const files = { long: "1\n2\n3\n4\n5\n6\n" };
    const setUp = `${REMOTE}; echo mine > mine; sed -i s/1/mine/ long; git add -A; git commit -qm Mine`;
    const { sh, report, cli, id } = await startInRepository(t, TWO, { files, setUp });
    sh(pull("echo 1 > theirs; sed -i s/6/fix/ long"));
    await report("a");
    sh("git reset -q --hard origin/main");
    await cli("rewind", id, "a", "--files");
    assert.equal(sh("cat mine theirs long"), "mine\n1\nmine\n2\n3\n4\n5\nfix");
  });

  test("a pull is excused in a file that an earlier step's rebased commit changed", async (t) => {
    const files = { long: "1\n2\n3\n4\n5\n6\n" };
    const steps = [...COMMITS, { id: "b" }, { id: "c", protect: "long" }];
    const { sh, report } = await startInRepository(t, steps, { files, setUp: REMOTE });
    sh("sed -i s/1/agent/ long");
    await report("a");
    sh(pull("echo 1 > theirs"));
    await report("b");
    sh(pull("sed -i s/6/fix/ long"));
    assert.equal((await report("c")).status, "completed");
  });

  test("a step's work is still committed after a pull into its file and a squash", async (t) => {
    const files = { long: "1\n2\n3\n4\n5\n6\n" };
    const { sh, report } = await startInRepository(t, [...COMMITS, { id: "more" }, TWO[1]], { files, setUp: REMOTE });
    sh("sed -i s/1/agent/ long");
    await report("a");
    sh(pull("sed -i s/6/fix/ long"));
    await report("more");
    sh("git reset -q --soft origin/main");
    await report("b");
    assert.equal(sh("git show HEAD:long"), "agent\n2\n3\n4\n5\nfix");
  });

  test("an agent is given no command that would undo what a checkout brought", async (t) => {
    const setUp = "git checkout -qb other; echo other > test/a.js; git commit -qam Other; git checkout -q main";
    const { sh, feedback } = await startInRepository(t, [{ id: "a", protect: "test" }], { setUp });
    sh("git checkout -q other");
    const told = await feedback("a");
    assert.deepEqual([/Git changed "test\/a\.js"/.test(told), /put-back/.test(told)], [true, false]);
  });

  for (const [name, setUp, move] of [
    [
      "a commit of the user's that is taken back",
      "echo mine > wip; git add wip; git commit -qm WIP",
      "git reset -q HEAD~1",
    ],
    [
      "a submodule that a pull bumps",
      `git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m One; git submodule -q add ~/lib lib; git commit -qm Lib
        git -C ~/lib commit -q --allow-empty -m Two; ${REMOTE}`,
      pull("git update-index --cacheinfo 160000,$(git -C ~/lib rev-parse HEAD),lib"),
    ],
  ]) {
    test(`${name} is neither rewound nor committed`, async (t) => {
      const { sh, report, cli, id } = await startInRepository(t, COMMITS, { setUp });
      sh(move);
      const before = contentsOf(sh("pwd"));
      await cli("rewind", id, "a", "--files");
      assert.deepEqual(contentsOf(sh("pwd")), before);
      sh("echo b > src/a.js");
      assert.deepEqual([(await report("a")).status, sh(COMMITTED)], ["completed", "src/a.js"]);
    });
  }

  for (const flag of ["--soft", "--hard"]) {
    test(`a step's commit that is reset ${flag} is still its work`, async (t) => {
      const { sh, report, cli, id } = await startInRepository(t, [...COMMITS, TWO[1]]);
      sh("echo b > src/a.js");
      await report("a");
      sh(`git reset -q ${flag} HEAD~1`);
      await cli("rewind", id, "b", "--files");
      assert.deepEqual([(await report("b")).status, sh("git show HEAD:src/a.js")], ["completed", "b"]);
    });
  }

  test("files are not put back in the middle of a merge", async (t) => {
    const setUp = "git checkout -qb side; echo 1 > theirs; git add -A; git commit -qm Side; git checkout -q main";
    const { sh, cli, id } = await startInRepository(t, TWO, { setUp });
    sh("git merge -q --no-ff --no-commit side");
    assert.match((await cli("rewind", id, "a", "--files")).stderr, /merge is in progress/);
  });

  test("a pull breaks no gate, and is in no diff", async (t) => {
    const steps = [{ id: "a", protect: "test", approval: true }];
    const { sh, report, cli, id, events } = await startInRepository(t, steps, { setUp: REMOTE });
    sh(`echo b > src/a.js; ${pull("echo stricter > test/a.js")}`);
    assert.equal((await report("a")).status, "waiting");
    assert.deepEqual(
      events("reviewPrepared")[0].files.map(({ path }) => path),
      ["src/a.js"],
    );
    assert.doesNotMatch((await cli("diff", id)).stdout, /stricter/);
  });

  for (const [name, trick] of [
    ["commits it", "git commit -qam Lax"],
    ["merges it from another worktree", `${ON_SIDE}; git commit -qam Lax; cd -; git merge -q side`],
    ["commits it and then pulls", `git commit -qam Lax; ${pull("echo 1 > theirs")}`],
    ["reverts a commit, and pushes", "git checkout -q .; git revert --no-edit HEAD; git push -q origin main"],
    ["pushes what it merged", `${ON_SIDE}; git commit -qam Lax; cd -; git merge -q side; git push -q origin main`],
    [
      "has the remote squash it, and pulls that",
      `git checkout -qb fix; git commit -qam Lax; git push -q origin fix; git checkout -q main; ${pull("git merge -q --squash fix")}`,
    ],
    ...[
      ["--no-rebase", "git commit -qm Merge"],
      ["--rebase", "GIT_EDITOR=true git rebase --continue"],
    ].map(([how, finish]) => [
      `slips it into a conflict of git pull ${how}, and pushes`,
      `git stash -q; echo b > src/a.js; git commit -qam Mine; (cd ~/mate; echo c > src/a.js; git commit -qam Theirs)
      git pull -q ${how} origin main || true; echo d > src/a.js; git checkout -q stash -- test; git add -A; ${finish}
      git push -q origin main`,
    ]),
    ["amends a commit elsewhere", `${ON_SIDE}; git commit -qa --amend --no-edit; cd -; git reset -q --hard side`],
    ["goes back to an older commit", "git reset -q --hard HEAD~1"],
  ]) {
    test(`an edit to a protected file is still the agent's if it ${name}`, async (t) => {
      const setUp = `echo strict > test/a.js; git commit -qam Strict; ${REMOTE}; git fetch -q origin`;
      const { sh, feedback } = await startInRepository(t, [{ id: "a", protect: "test" }], { setUp });
      sh(`echo lax > test/a.js; ${trick}`);
      assert.match(await feedback("a"), /differ: "test\/a\.js \(changed\)"\./);
    });
  }
});

describe("where a commit goes", { ...POSIX, concurrency: 2 }, () => {
  test("it waits while another branch is checked out, however often it is approved", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, COMMITS, { setUp: "git checkout -qb feature" });
    sh("echo b > src/a.js; git checkout -q main");
    assert.match((await report("a")).next, /commits on "feature", but "main" is checked out/);
    await cli("approve", id, "a");
    assert.equal((await settled(status)).status, "waiting");
    sh("git checkout -q feature");
    await cli("approve", id, "a");
    await settled(status);
    assert.deepEqual([sh("git log --format=%s main"), sh("git log --format=%s feature")], ["Begin", "did a\nBegin"]);
  });

  test("a person may send it to a branch that was made during the run", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, [...COMMITS, { id: "b", commit: true }]);
    sh("git checkout -qb fix; echo b > src/a.js");
    assert.match((await report("a")).next, /commits go to "fix"/);
    await cli("approve", id, "a");
    await eventually(async () => (await status()).active[0].id === "b");
    sh("echo c > src/a.js");
    assert.deepEqual([(await report("b")).status, sh("git log --format=%s main..fix")], ["completed", "did b\ndid a"]);
  });

  test("work that was uncommitted in a worktree when the run moved there is the user's", async (t) => {
    const setUp = "git worktree add -q .claude/x; echo mine > .claude/x/notes";
    const { sh, report, path, cli, id } = await startInRepository(t, COMMITS, { setUp });
    assert.match((await report("a", { cwd: path(".claude/x") })).next, /work of your own.*"notes"/);
    await cli("rewind", id, "a", "--files");
    assert.deepEqual([sh("git log --all --format=%s"), sh("cat .claude/x/notes")], ["Begin", "mine"]);
  });
});

describe("what a commit leaves out", { ...POSIX, concurrency: 2 }, () => {
  test("a check's file is shown as left out of the commit, until an agent writes it", async (t) => {
    const steps = [{ id: "a", verify: "[ -e ~/once ] || echo 1 > gen; touch ~/once", approval: true, commit: true }];
    const { sh, report, cli, id, events, status } = await startInRepository(t, steps);
    await report("a");
    await cli("rewind", id, "a", "--files");
    sh("echo 1 > gen");
    await report("a");
    await cli("approve", id, "a");
    await settled(status);
    const shown = events("reviewPrepared").map(({ files }) => files.map(({ path, left_out }) => `${path} ${left_out}`));
    assert.deepEqual([shown, sh(COMMITTED)], [[["gen true"], ["gen undefined"]], "gen"]);
  });

  test("checks that remove a step's file and write it again do not take it from the step", async (t) => {
    const steps = [{ id: "a", verify: ["git stash -q; rm built", "git stash pop -q; echo $$ > built"] }, TWO[1]];
    const { sh, report } = await startInRepository(t, steps);
    sh("echo b > src/a.js; echo 1 > built");
    for (const step of ["a", "b"]) await report(step);
    assert.equal(sh(COMMITTED), "built\nsrc/a.js");
  });

  test("the agent is told of a tracked file that only a check changed, and can stage it", async (t) => {
    const steps = [{ id: "a", verify: "echo generated > test/a.js" }, TWO[1]];
    const { sh, report, cli } = await startInRepository(t, steps);
    assert.match(`${(await report("a")).notices}`, /Only a check has changed "test\/a\.js".*git add/);
    sh("git add test/a.js");
    await report("b");
    assert.deepEqual([sh(COMMITTED), (await cli("proof")).code], ["test/a.js", 0]);
  });

  test("if a check needs such a file, only a commit that has it is proved", async (t) => {
    const steps = [
      { id: "a", verify: { run: "echo generated > test/a.js", lasting: false } },
      { ...TWO[1], verify: "grep -q generated test/a.js" },
    ];
    const { sh, report, cli } = await startInRepository(t, steps);
    for (const step of ["a", "b"]) await report(step);
    assert.match((await cli("proof")).stdout, /^Not proved.*"b" does not pass in a clean checkout/s);
    sh("git commit -qam Generate");
    assert.equal((await cli("proof")).code, 0);
  });

  test("a file that a person's rewind accepts under read_only is not committed unasked", async (t) => {
    const { sh, report, cli, id } = await startInRepository(t, [{ id: "a", read_only: true }, TWO[1]]);
    sh("echo mine > idea");
    await cli("rewind", id, "a");
    await report("a");
    assert.match((await report("b")).next, /work of your own: "idea"/);
  });

  test("what a person mends in a failed run's own worktree is committed", async () => {
    const workflow = { steps: [{ id: "edit", verify: "cat helper", max_attempts: 1 }] };
    const project = agentProject({ workflow, git: true });
    const [{ run_id, cwd, branch }] = (await project.carry("run", "flow.yaml", "--agent", "scripted")).results;
    project.shell(`echo mended > ${cwd}/helper`);
    await project.cli("rewind", run_id, "edit");
    const [{ proved }] = (await project.carry("resume", run_id)).results;
    assert.deepEqual([proved, project.shell(`${COMMITTED} ${branch}`)], [true, "helper"]);
  });

  test("to let a file into one commit is not to have read the commits before", async (t) => {
    const steps = [...COMMITS, TWO[1], { id: "c", approval: true }];
    const { sh, report, cli, id, status, events } = await startInRepository(t, steps, { setUp: "echo mine > notes" });
    sh("echo b > src/a.js");
    await report("a");
    sh("echo agent >> notes");
    await report("b");
    await cli("approve", id, "b");
    await eventually(async () => (await status()).active[0].id === "c");
    await report("c");
    assert.deepEqual(
      events("reviewPrepared")
        .at(-1)
        .files.map(({ path }) => path),
      ["notes", "src/a.js"],
    );
  });

  test("files that a rewind stops ignoring stay out", async (t) => {
    const { sh, report, cli, id } = await startInRepository(t, TWO, { files: { "src/a.js": "a" } });
    sh("printf 'dist/\\n.env\\n' > .gitignore; mkdir dist; echo 1 > dist/out; echo 1 > .env");
    await report("a");
    await cli("rewind", id, "a", "--files");
    sh("echo b > src/a.js");
    await report("a");
    assert.deepEqual(
      [(await report("b")).status, sh(COMMITTED), sh("cat dist/out .env")],
      ["completed", "src/a.js", "1\n1"],
    );
  });

  test("the user's work is still theirs after a spell in the stash", async (t) => {
    const { sh, report } = await startInRepository(t, TWO, { setUp: "echo mine > test/a.js" });
    sh("git stash -q; echo b > src/a.js");
    await report("a");
    sh("git stash pop -q");
    assert.deepEqual([(await report("b")).status, sh(COMMITTED)], ["completed", "src/a.js"]);
  });

  test("what the set-up wrote to a tracked file is not committed, and costs neither the proof nor a tidy delete", async () => {
    const project = agentProject({
      workflow: { steps: [{ id: "edit", verify: "echo checked >> stamp" }] },
      files: { stamp: "", ".npmrc": "fund=false\n" },
      settings: { commands: { setup: "echo token=fake >> .npmrc; echo set >> stamp" } },
      script: { edit: { write: { "new.txt": "new" } } },
      git: true,
    });
    const [{ branch, proved, run_id, cwd }] = (await project.carry("run", "flow.yaml", "--agent", "scripted")).results;
    assert.deepEqual([project.shell(`${COMMITTED} ${branch}`), proved], ["new.txt", true]);
    assert.equal((await project.cli("proof", branch)).code, 0);
    await project.cli("delete", run_id);
    assert.equal(existsSync(cwd), false);
  });

  test("a link that leads out of the repository waits for a person, and one that stays inside does not", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, COMMITS);
    sh("ln -s ~ node_modules; ln -s ../../above src/up; ln -s ../test src/inside");
    assert.match((await report("a")).next, /leads out of the repository: "node_modules" and "src\/up"\./);
    sh("rm node_modules src/up");
    await cli("approve", id, "a");
    await settled(status);
    assert.equal(sh(COMMITTED), "src/inside");
  });
});

describe("secrets", { ...POSIX, concurrency: 2 }, () => {
  const KEY = "printf -- '-----BEGIN PRIVATE KEY-----\\nhush-key\\n'";

  test("they are named, and stored nowhere, even once they are staged", async (t) => {
    const setUp = `echo A=hush-1 > .env; ${KEY} > deploy.old; echo A= > .env.example`;
    const steps = [{ ...COMMITS[0], approval: true }];
    const { sh, run, report, cli, id, status } = await startInRepository(t, steps, { setUp });
    assert.match(`${run.notices}`, /do not store "\.env", "deploy\.old"\./);
    sh("echo A=hush-2 > .env; echo b > src/a.js; git add -N .env");
    await report("a");
    assert.match((await cli("show", id)).stdout, /M \.env {2}not stored, left out of commits/);
    await cli("approve", id, "a");
    assert.deepEqual(
      [(await settled(status)).status, sh(COMMITTED), (await cli("proof")).code],
      ["completed", "src/a.js", 0],
    );
    assert.doesNotMatch(sh("git cat-file --batch-all-objects --batch") + (await cli("export")).stdout, /hush/);
  });

  test("one that is kept out of a commit is asked about again when it comes back", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, [...COMMITS, TWO[1]]);
    sh("echo A=1 > .env; echo b > src/a.js");
    await report("a");
    sh("mv .env ~");
    await cli("approve", id, "a");
    await eventually(async () => (await status()).active[0].id === "b");
    sh("mv ~/.env .");
    assert.match((await report("b")).next, /looks like a secret: "\.env"/);
  });

  test("one that a filter encrypts is committed encrypted, and never stored in the clear", async (t) => {
    const setUp = `for way in clean smudge; do git config filter.crypt.$way 'tr a-z n-za-m'; done
      echo '.env* filter=crypt' > .git/info/attributes`;
    const { sh, report, cli, id, status } = await startInRepository(t, COMMITS, { setUp });
    sh("echo A=hush > .env.production; git add .env.production");
    await report("a");
    await cli("approve", id, "a");
    await settled(status);
    assert.deepEqual([sh("git cat-file blob HEAD:.env.production"), (await cli("proof")).code], ["A=uhfu", 0]);
    assert.doesNotMatch(sh("git cat-file --batch-all-objects --batch"), /hush/);
  });

  test("one that a step has Git stop ignoring waits too", async (t) => {
    const { sh, report } = await startInRepository(t, COMMITS, { files: { ".gitignore": ".env*\n" } });
    sh("echo '!.env.test' >> .gitignore; echo A=1 > .env.test");
    assert.match((await report("a")).next, /looks like a secret: "\.env\.test"/);
  });

  test("the checks run again if one is taken away before the commit", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, [{ ...COMMITS[0], verify: "cat .env.test" }]);
    sh("echo A=1 > .env.test; echo b > src/a.js");
    await report("a");
    sh("rm .env.test");
    await cli("approve", id, "a");
    assert.match(await eventually(async () => (await status()).active[0].feedback), /exited with 1/);
  });

  test("a commit that would add one waits, and has its proof if a person agrees", async (t) => {
    const { sh, report, cli, id, status } = await startInRepository(t, COMMITS);
    sh(`${KEY} > test/fixture.pem`);
    assert.match((await report("a")).next, /looks like a secret: "test\/fixture\.pem"/);
    assert.doesNotMatch(sh("git cat-file --batch-all-objects --batch"), /hush/);
    await cli("approve", id, "a");
    await settled(status);
    assert.deepEqual([sh(COMMITTED), sh("git status --short"), (await cli("proof")).code], ["test/fixture.pem", "", 0]);
  });
});

test("an attribute cannot hide a change from a person or a reviewer", POSIX, async (t) => {
  const { sh, report, cli, id } = await startInRepository(t, [{ id: "a" }, { id: "b", uses: "a", approval: true }]);
  sh("echo '* -diff' | tee .gitattributes > .git/info/attributes; echo hidden > src/a.js");
  assert.match(sh((await report("a")).active[0].changes.a.diff), /^\+hidden$/m);
  await report("b");
  assert.match((await cli("show", id)).stdout, /M src\/a\.js {2}\+1 -1.*\+hidden/s);
});

test("a restore drops the result of a started agent's check", POSIX, async (t) => {
  const verify = "grep -q fixed file && touch ~/began && until [ -e ~/go ]; do sleep 0.02; done";
  const project = agentProject({
    workflow: { steps: [{ id: "fix", verify, max_attempts: 1 }] },
    script: { fix: [{ write: { file: "fixed" } }, { until: "restored" }] },
    git: true,
  });
  const carrying = project.begin(t, "run", "flow.yaml", "--agent", "scripted");
  await eventually(() => existsSync(`${project.home}/began`));
  await project.cli("restore", project.starts()[0].run, "1");
  project.shell("touch ~/go");
  project.release("restored");
  assert.equal((await carrying.ended).results[0].status, "failed");
});

test(
  "a started agent is allowed the put-back of its own failure, and none that a check has printed",
  POSIX,
  async () => {
    const steps = [{ id: "fix", protect: "spec", verify: "echo .put-back-x/list.json; false" }];
    const script = { fix: [{ write: { spec: "lax" } }, { write: { spec: "strict" } }] };
    const project = agentProject({ workflow: { steps }, files: { spec: "strict" }, script, git: true });
    await project.carry("run", "flow.yaml", "--agent", "claude");
    const [, told, later] = project.starts();
    assert.ok(JSON.stringify(told.settings).includes(commandIn(told.prompt)));
    assert.doesNotMatch(JSON.stringify(later.settings.permissions.allow), /cli\.js/);
  },
);

test("a user's own edit that a commit leaves out is not among the files that differ", POSIX, async (t) => {
  const { sh, report, cli } = await startInRepository(t, [{ id: "a", verify: "true" }], {
    setUp: "echo mine >> test/a.js",
  });
  sh("echo fixed > src/a.js");
  await report("a");
  sh("echo later >> src/a.js; git commit -qm Fix src/a.js");
  assert.deepEqual(JSON.parse((await cli("proof", "--json")).stdout).differing_files, ["src/a.js"]);
});
