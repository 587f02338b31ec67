// An unattended run works in a clone, which has all that the user's repository has and can change none of it.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { BUGGY_PROJECT, FAILING_TEST, FIX } from "../support/buggy-project.js";
import { findProgram, needs } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { filesOn, hook, projectWith, proved, RUN, TWO_COMMITS } from "./own-clone.js";
import { NEW_GIT } from "./repository.js";

const FIX_BUG = ["run", "fix-bug", "--agent", "scripted", "--no-wait", "-i", "bug=It multiplies"];
const LFS = needs("git-lfs", findProgram(["git-lfs"]));
const stateOf = ({ shell }) =>
  shell(`git status --porcelain; git stash list; cat .git/config .git/HEAD; echo .git/hooks/*
    git for-each-ref | grep -v stepgate/`);

describe("a run's clone", { ...POSIX, concurrency: 2 }, () => {
  test("an agent's Git commands leave the user's stash, refs, settings and hooks as they were", async () => {
    const project = projectWith({
      files: { "a.txt": "a\n" },
      setUp: "git tag v1; git branch side; echo mine > a.txt; git stash -q",
      shell: `git stash; git stash pop; git stash clear; git tag -d v1; git branch -D side; git config user.name agent
        ${hook("true")}; echo new > new.txt; git add -A; git commit -m Mine; git branch -f main
        git push origin HEAD:main; git push --all; git gc --prune=now`,
    });
    const before = stateOf(project);
    const { branch } = await proved(project);
    assert.deepEqual([stateOf(project), filesOn(project, branch)], [before, "new.txt"]);
  });

  test("it fetches from the user's remotes, and pushes to none", async () => {
    const project = projectWith({
      setUp: `git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git push -q origin main:theirs
        git remote add fork ~/remote.git; git config remote.fork.pushUrl ~/remote.git`,
      shell: `git fetch -q fork; git branch -r --list 'fork/*' > new.txt
        for remote in origin fork; do git push $remote HEAD:refs/heads/mine 2>&1 | grep -c stepgate-pr >> new.txt; done`,
    });
    const { branch } = await proved(project);
    assert.equal(project.shell(`git show ${branch}:new.txt`).trim(), "fork/theirs\n1\n1");
    assert.equal(project.shell("git -C ~/remote.git branch").trim(), "theirs");
  });

  test("it has the user's identity, tags, remotes and rules, wherever those are set", async () => {
    const project = projectWith({
      setUp: `git tag -a -m One v1; git remote add origin "$HOME/elsewhere"; echo '*.log' >> .git/info/exclude
        echo '*.txt text' > .git/info/attributes; git config -f ~/work user.email work@example.com
        git config --global "includeIf.gitdir:$PWD/.path" ~/work; git config user.name 'A "Local" Name'`,
      shell: "touch a.log; git describe > new.txt; git remote >> new.txt; printf 'end\\r\\n' >> new.txt",
    });
    const { branch } = await proved(project);
    assert.equal(project.shell(`git log -1 --format='%an %ae' ${branch}`), 'A "Local" Name work@example.com');
    assert.equal(project.shell(`git show ${branch}:new.txt; echo .`), "v1\norigin\nend\n.");
    assert.equal(filesOn(project, branch), "new.txt");
  });

  test("ignored hooks and client settings are brought, and those that cannot be are named", async () => {
    const project = projectWith({
      shell: "echo new > new.txt; git add -A",
      setUp: `echo .claude > .gitignore; mkdir -p .husky/_ .claude/worktrees/x; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_
        ${hook('echo Hooked: yes >> "$1"', ".husky/_/commit-msg")}
        touch .claude/settings.local.json .claude/worktrees/x/big AGENTS.md`,
    });
    const { branch, cwd, stderr } = await proved(project);
    assert.match(project.shell(`git log -1 ${branch}`), /Hooked: yes/);
    assert.deepEqual(
      [readdirSync(join(cwd, ".claude")), filesOn(project, branch)],
      [["settings.local.json"], "new.txt"],
    );
    assert.equal(project.shell(`git -C '${cwd}' status --short`), "");
    assert.match(stderr, /^Runs do not have .* neither committed nor ignored: "AGENTS.md"/m);
  });

  for (const [where, setUp] of [
    ["behind a link", "ln -s ~/hooks/commit-msg .git/hooks"],
    ["beside the checkout", "git config core.hooksPath ../$(basename ~)/hooks"],
  ]) {
    test(`a hook ${where} runs, and finds what lies beside it`, async () => {
      const script = hook('cat $(dirname $(readlink -f $0))/mark >> "$1"', "~/hooks/commit-msg");
      const project = projectWith({ setUp: `mkdir ~/hooks; echo Hooked: yes > ~/hooks/mark; ${script}; ${setUp}` });
      assert.match(project.shell(`git log -1 ${(await proved(project)).branch}`), /Hooked: yes/);
    });
  }

  for (const folder of [".git/hooks", "hooks"]) {
    test(`a set-up leaves the user's hooks alone if an absolute path names ${folder}`, async () => {
      const project = projectWith({
        setUp: `mkdir -p ${folder}; echo /hooks > .git/info/exclude; git config core.hooksPath "$PWD/${folder}"
          ${hook('echo Hooked: yes >> "$1"', `${folder}/commit-msg`)}`,
        settings: { commands: { setup: "touch $(git rev-parse --git-path hooks)/post-merge" } },
      });
      assert.match(project.shell(`git log -1 ${(await proved(project)).branch}`), /Hooked: yes/);
      assert.equal(existsSync(join(project.cwd, folder, "post-merge")), false);
    });
  }

  test("a hook or a setting that the user mends in their own checkout lets a held commit go on", async () => {
    const project = projectWith({
      workflow: { steps: [{ id: "edit", verify: "true", max_attempts: 1 }] },
      setUp: `${hook("false")}; git config commit.gpgSign true; git config gpg.program false`,
    });
    const { id, code } = await project.carry(...RUN);
    project.shell("rm .git/hooks/pre-commit; git config --unset commit.gpgSign");
    await project.cli("approve", id, "edit");
    assert.deepEqual(
      [code, filesOn(project, (await proved(project, "resume", id, "--no-wait")).branch)],
      [3, "new.txt"],
    );
  });

  test("neither the set-up nor an agent finds the user's virtualenv", async () => {
    const venv = scratchFolder({ "bin/pip": "" });
    const note = (file) => `echo "$VIRTUAL_ENV $PATH" > "$HOME/${file}"`;
    const project = projectWith({
      workflow: { steps: [{ id: "edit" }] },
      settings: { commands: { setup: note("set-up") } },
      shell: note("agent"),
    });
    const { PATH } = project.env;
    Object.assign(project.env, { VIRTUAL_ENV: venv, PATH: [join(venv, "bin"), PATH].join(delimiter) });
    await project.carry(...RUN);
    assert.equal(project.shell("cat ~/set-up ~/agent"), ` ${PATH}\n ${PATH}`);
  });

  test("WORKFLOWS_WORK_DIR moves it, and by default no folder above it is hidden", async () => {
    const [project, work] = [projectWith(), scratchFolder()];
    assert.equal(dirname((await proved(project)).cwd), join(project.home, "stepgate-clones"));
    project.env.WORKFLOWS_WORK_DIR = work;
    assert.equal(dirname((await proved(project)).cwd), join(work, "stepgate-clones"));
  });

  test("a submodule is there, and one that the user's checkout lacks is named", async () => {
    const project = projectWith({
      setUp: `git init -q ~/lib; echo lib > ~/lib/a; git -C ~/lib add a; git -C ~/lib commit -qm Lib
        git submodule -q add ~/lib lib; git commit -qm Sub`,
      shell: "cp lib/a new.txt; git status --short >> new.txt",
    });
    const { branch, cwd, run_id } = await proved(project);
    assert.equal(project.shell(`git show ${branch}:new.txt`), "lib\n?? new.txt");
    project.shell(`cd '${cwd}/lib'; git checkout -qb own; git commit -q --allow-empty -m Own; git checkout -q HEAD~`);
    assert.match((await project.cli("delete", run_id)).stderr, /is kept.*lib, under "own"/);
    project.shell("git submodule -q deinit lib");
    assert.match((await project.carry(...RUN)).stderr, /do not have these submodules.*"lib"/);
  });

  test("delete keeps it for an edit in a submodule, even one that Git is told to overlook", async () => {
    const project = projectWith({
      setUp: `git init -q ~/lib; echo lib > ~/lib/a; git -C ~/lib add a; git -C ~/lib commit -qm Lib
        git submodule -q add ~/lib lib; git config -f .gitmodules submodule.lib.ignore dirty; git commit -qam Sub`,
    });
    const { cwd, run_id } = await proved(project);
    project.shell(`echo work > '${cwd}/lib/a'`);
    assert.match((await project.cli("delete", run_id)).stderr, /is kept.*not committed: "lib"/);
  });

  test("delete leaves a worktree of the user's that has the same name", async () => {
    const project = projectWith();
    const { cwd, branch, run_id } = await proved(project);
    project.shell(`git worktree add -q ~/${basename(cwd)} ${branch}`);
    await project.cli("delete", run_id);
    assert.deepEqual(
      [existsSync(cwd), project.shell(`git -C ~/${basename(cwd)} branch --show-current`)],
      [false, branch],
    );
  });

  test("files in LFS are there, and new ones reach the user's store", LFS, async () => {
    const project = projectWith({
      setUp: "git lfs install --local; git lfs track '*.bin'; echo old > a.bin; git add -A; git commit -qm Large",
      shell: "cat a.bin a.bin > b.bin",
    });
    const { branch, cwd } = await proved(project);
    rmSync(cwd, { recursive: true });
    assert.equal(project.shell(`git checkout -q ${branch}; cat b.bin`), "old\nold");
  });

  const AGAIN =
    "git commit -q --allow-empty -m Second; git config uploadpack.allowFilter true; mv .git ~/origin; rm -r *";
  const ANEW = (flags) => `rm -rf .git; git init -q ${flags}; git add -A; git commit -qm Begin`;
  for (const [kind, setUp, expected, options = {}] of [
    ["shallow", `${AGAIN}; git clone -q --depth 1 file://$HOME/origin .`, "far/b 1"],
    ["partial and sparse", `${AGAIN}; git clone -q --filter=blob:none --sparse file://$HOME/origin .`, "far/* 2"],
    ["SHA-256", ANEW("--object-format=sha256"), "far/b 1"],
    ["reftable", ANEW("--ref-format=reftable"), "far/b 1", NEW_GIT],
  ]) {
    test(`it can be made of a ${kind} repository`, options, async () => {
      const project = projectWith({
        files: { "far/b": "far" },
        shell: "echo far/* $(git rev-list --count HEAD) > new.txt",
      });
      if (options === NEW_GIT && process.env.TEST_NEW_GIT)
        project.shell(`rm "$PATH/git"; ln -s '${process.env.TEST_NEW_GIT}/git' "$PATH/git"`);
      project.shell(setUp);
      const { branch } = await proved(project);
      assert.deepEqual([project.shell(`git show ${branch}:new.txt`), filesOn(project, branch)], [expected, "new.txt"]);
    });
  }

  test("once it is removed and the user has collected garbage, a rewind and a resume still end in a proof", async () => {
    const project = projectWith({
      files: { ...BUGGY_PROJECT, ".gitignore": "built\n.env\n", lock: "" },
      setUp: "echo KEY=1 > .env",
      settings: { copy: ".env", commands: { setup: "cp .env built; echo $$ > lock", test: "node test/sum.js" } },
      script: {
        reproduce: { write: FAILING_TEST, shell: "git commit -m Red test" },
        fix: [{}, {}, {}, { write: FIX, shell: "cp built ~/built" }],
      },
    });
    const { id, code, results } = await project.carry(...FIX_BUG);
    const [{ cwd }] = results;
    const lock = readFileSync(join(cwd, "lock"), "utf8");
    rmSync(cwd, { recursive: true });
    project.shell("git gc -q --prune=now");
    assert.match((await project.cli("diff", id)).stdout, /test\/sum.js/);
    assert.deepEqual([code, existsSync(cwd), (await project.cli("rewind", id, "fix")).code], [1, false, 0]);
    const { branch } = await proved(project, "resume", id, "--no-wait");
    assert.deepEqual(
      [filesOn(project, branch), project.shell("cat ~/built"), readFileSync(join(cwd, "lock"), "utf8")],
      ["src/sum.js test/sum.js", "KEY=1", lock],
    );
  });

  test("once it is removed, an approval stands and files can be put back", async () => {
    const project = projectWith({
      workflow: { steps: [{ id: "first" }, { id: "edit", verify: "true", protect: "first.txt", approval: true }] },
    });
    const { id, results } = await project.carry(...RUN);
    const [{ cwd }] = results;
    rmSync(cwd, { recursive: true });
    await project.cli("rewind", id, "edit", "--files");
    assert.deepEqual([existsSync(join(cwd, "first.txt")), existsSync(join(cwd, "new.txt"))], [true, false]);
    await project.carry("resume", id, "--no-wait");
    rmSync(cwd, { recursive: true });
    await project.cli("approve", id, "edit");
    assert.equal(filesOn(project, (await proved(project, "resume", id, "--no-wait")).branch), "first.txt new.txt");
  });

  test("once it is removed while its agent waits for an answer, the agent's work so far comes back", async () => {
    const asks = { shell: "echo half > half.txt", status: "question", output: "Which?" };
    const project = projectWith({ script: { edit: [asks, { write: { "new.txt": "" } }] } });
    const { id, results } = await project.carry("run", "flow.yaml", "--agent", "claude", "--no-wait");
    rmSync(results[0].cwd, { recursive: true });
    await project.cli("answer", id, "edit", "That one");
    assert.equal(filesOn(project, (await proved(project, "resume", id, "--no-wait")).branch), "half.txt new.txt");
  });

  test("a step whose folder is removed under its agent is done again, and loses no attempt", async () => {
    const write = { "new.txt": "" };
    const project = projectWith({
      workflow: TWO_COMMITS,
      script: { edit: [{ write, shell: 'rm -rf "$PWD"' }, { write }] },
    });
    const { branch, run_id } = await proved(project);
    assert.deepEqual(
      [filesOn(project, branch), (await project.show(run_id)).steps[1].attempt],
      ["first.txt new.txt", 1],
    );
  });

  test("prune keeps it while it has a stash, a branch or a commit that the user lacks", async () => {
    const project = projectWith({
      workflow: { inputs: { n: {} }, ...TWO_COMMITS },
      files: { lines: "1\n2\n3\n4\n" },
      setUp: "git branch gone $(git commit-tree -m Gone HEAD^{tree})",
    });
    const { results } = await project.carry(...RUN, "--each", "lines");
    const commit = "git commit -q --allow-empty -m Own";
    const acts = ["echo 2 > new.txt; git stash -q", `git checkout -qb own; ${commit}; git checkout -q -`, commit, ":"];
    for (const [at, { cwd }] of results.entries()) project.shell(`cd '${cwd}'; ${acts[at]}`);
    project.shell(
      `git branch -D gone ${results[3].branch}; git reflog expire --expire=now --all; git gc -q --prune=now`,
    );
    const { stderr } = await project.cli("prune", "--older-than", "0s");
    assert.deepEqual(
      results.map(({ cwd }) => existsSync(cwd)),
      [true, true, true, false],
      stderr,
    );
    assert.match(stderr, /is kept. Some commits are only in .* under "stash"/);
    project.shell(`git branch -D ${results[0].branch}; git gc -q --prune=now; git -C '${results[0].cwd}' stash pop`);
  });
});
