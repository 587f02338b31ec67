// The hook and the CI job that `stepgate init` writes, with real pushes to a bare repository.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { load } from "js-yaml";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { FILES, flow, POLICY, settings, team } from "../proof/team.js";
import { makeRepository, shellIn } from "../support/git.js";
import { commandFolder, filesIn, installIn } from "../support/init.js";
import { findProgram, needs } from "../support/programs.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const JOB = ".github/workflows/stepgate-proof.yml";
const HOOK = ["init", "--project", "--git-hook"];
const CI = ["init", "--project", "--ci", "github"];
const ACTIONLINT = findProgram(["actionlint"]);

/** A team whose set-up is on the remote's main. */
async function guarded(t, files) {
  const table = await team(t, files);
  assert.equal((await table.cli(...HOOK, "--ci", "github")).code, 0);
  table.commit();
  table.sh("git push -q --no-verify origin main");
  const push = (what) => spawnSync("sh", ["-c", `git push -q origin ${what}`], { ...table.project, encoding: "utf8" });
  return { ...table, push };
}

/** Runs the job's script as GitHub would, in a fresh clone on a machine with no runs. */
function runJob({ remote }, branch) {
  const temporary = scratchFolder();
  const summary = join(temporary, "summary");
  const PATH = `${commandFolder()}:${process.env.PATH}`;
  const runner = scratchProject({
    env: { PATH, RUNNER_TEMP: temporary, GITHUB_STEP_SUMMARY: summary, GITHUB_BASE_REF: "main" },
  });
  shellIn(runner)(`git clone -q "file://${remote}" .; git checkout -q --detach origin/${branch}`);
  const { steps } = load(readFileSync(join(runner.cwd, JOB), "utf8")).jobs.proof;
  const { status } = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", steps.at(-1).run], runner);
  return `${status} ${readFileSync(summary, "utf8")}`;
}

describe("a guarded repository", { ...POSIX, concurrency: 2 }, () => {
  test("takes a branch from runs or an exempt one, in the hook and in CI, and both stop any other", async (t) => {
    const table = await guarded(t, {
      ...FILES,
      "stepgate.yaml": settings({ commands: { test: "node --test" }, proof: POLICY }),
      ".workflows/strict.yaml": flow("strict", { tests: "green", verify: { use: "lint" } }),
      "a.test.js": 'require("node:test")("is good", () => require("node:fs").readFileSync("src/good"));',
    });
    const { branch, run, commit, push, sh } = table;
    branch("docs");
    commit({ "README.md": "1" });
    assert.equal(push("docs").stderr, "");
    assert.match(runJob(table, "docs"), /^0 ### Proved.*README/s);

    branch("two");
    await run("other", { "src/other": "1" });
    const tip = await run("strict", { "src/good": "1" });
    assert.equal(push("two").status, 0);
    assert.match(runJob(table, "two"), /^0 ### Proved.*Shown.*is good.*proved too/s);
    const note = sh(`git -C "${table.remote}" notes --ref stepgate/${tip} show ${tip}`);
    assert.deepEqual(
      note.split("\n").map((line) => JSON.parse(line).run.workflow),
      ["strict", "other"],
    );
    assert.ok(!note.includes(table.project.cwd));
    assert.deepEqual(push(`two:again refs/notes/stepgate/${tip}`).output, [null, "", ""]);

    commit({ "src/more": "1" });
    assert.match(push("two").stderr, /Not proved.*push is refused: a change on two/s);
    assert.equal(push("--no-verify two").status, 0);
    assert.match(runJob(table, "two"), /^1 ### Not proved/);
    sh("git tag v1");
    assert.equal(push(":two v1 main:same").status, 0);
  });

  test("lets a teammate add to a branch, and GitHub merge main into it", async (t) => {
    const table = await guarded(t);
    const { branch, run, commit, push, sh, remote, project } = table;
    branch("shared");
    await run("strict", { "src/a": "1" });
    push("shared");
    const mate = shellIn(scratchProject({ env: { PATH: project.env.PATH } }));
    mate(`git clone -q -b shared -c user.name=Mate -c user.email=mate@example.com "${remote}" .`);
    const add = (file) => mate(`echo 1 > ${file}; git add ${file}; git commit -qm More; git push -q origin shared`);
    mate(`stepgate ${HOOK.join(" ")}`);
    add("README.md");
    assert.throws(() => add("src/rider"), /This push is refused/);
    assert.doesNotMatch(mate("git for-each-ref"), new RegExp(`notes/stepgate/${sh("git rev-parse shared")}`));

    sh("git checkout -q main");
    commit({ "docs/more": "1" });
    sh("git checkout -q shared; git pull -q origin shared; git merge -q --no-edit main");
    push("--no-verify main shared");
    assert.match(runJob(table, "shared"), /^0 ### Proved/);
  });

  test("has a record speak for squashed commits only if its proof judged them", async (t) => {
    const table = await guarded(t);
    const { branch, run, commit, push, sh } = table;
    branch("before");
    const rider = commit({ "src/rider": "1" });
    const made = await run("strict", { "src/a": "1" });
    branch("alone");
    sh(`git cherry-pick ${made}`);
    assert.equal(push("alone").status, 0);
    sh(`git cherry-pick ${rider}`);
    push("--no-verify alone");
    assert.match(runJob(table, "alone"), /^1 ### Not proved/);

    branch("squashed");
    for (const name of ["b", "c"]) await run("strict", { [`src/${name}`]: "1" });
    sh("git reset -q --soft main; git commit -qm Both");
    push("squashed");
    assert.match(runJob(table, "squashed"), /^0 ### Proved/);
  });

  for (const [what, proof] of [
    ["a policy", POLICY],
    ["no policy", undefined],
  ])
    test(`has each change that a push adds to main proved, with ${what}`, async (t) => {
      const { branch, run, commit, push, sh } = await guarded(t, { ...FILES, "stepgate.yaml": settings({ proof }) });
      for (const name of ["a", "b", "c"]) {
        branch(name);
        await run("strict", { [`src/${name}`]: "1" });
      }
      sh("git checkout -q main; git merge -q a; stepgate proof");
      if (proof) commit({ "docs/more": "1" });
      sh("git cherry-pick b; stepgate proof");
      commit();
      const [landed, rider] = [sh("git rev-parse HEAD"), commit({ "src/rider": "1" })];
      sh("git cherry-pick c");
      assert.match(push("main").stderr, new RegExp(`Not proved: ${rider.slice(0, 12)}`));

      sh(`git reset -q --hard ${landed}; git cherry-pick c; stepgate proof`);
      assert.deepEqual(push("main").output, [null, "", ""]);
      sh("git revert --no-edit HEAD");
      assert.match(push("main").stderr, /Not proved/);
    });
});

test("the hook passes what pr and land have proved, and runs nothing for it", POSIX, async () => {
  const names = ["a", "b", "c"];
  const flows = names.map((name) => [
    `.workflows/${name}.yaml`,
    JSON.stringify({ name, steps: [{ id: name, verify: "test -d src" }] }),
  ]);
  const project = agentProject({
    files: Object.fromEntries(flows),
    settings: { proof: { workflows: names, exempt: "*.md" } },
    script: Object.fromEntries(names.map((name) => [name, { write: { [`src/${name}`]: "1" } }])),
    git: true,
  });
  const [{ cli, carry, shell: sh }, remote] = [project, scratchFolder()];
  await cli(...HOOK);
  sh(`git init -q --bare "${remote}"; git remote add origin "${remote}"; git add -A; git commit -qm Guard`);
  sh("git push -q origin main");
  const runs = [];
  for (const name of names) runs.push((await carry("run", name, "--agent", "scripted")).results[0]);
  sh("echo 1 > README.md; git add -A; git commit -qm Docs; git push -q origin main");

  const opened = await cli("pr", runs[0].run_id);
  assert.equal(opened.code, 0, opened.stdout + opened.stderr);
  assert.match(sh("git ls-remote origin"), new RegExp(`heads/${runs[0].branch}.*notes/stepgate/`, "s"));
  assert.equal((await cli("land", runs[1].run_id, runs[2].run_id)).code, 0);
  assert.equal(sh("git push -q origin main 2>&1; git ls-tree --name-only origin/main:src"), "b\nc");
});

describe("init --git-hook", { ...POSIX, concurrency: 2 }, () => {
  const SHELL = 'echo "$(basename "$0") $1 $(cut -d" " -f3)" >> ~/ran; test ! -f ~/objects';
  const NODE = `#!/usr/bin/env node
const [fs, path] = [require("fs"), require("path")];
const line = [path.basename(__filename), process.argv[2], fs.readFileSync(0, "utf8").split(" ")[2]].join(" ");
fs.appendFileSync(require("./neighbour.js"), line + "\\n");
process.exit(+fs.existsSync(process.env.HOME + "/objects"));`;
  const OWN = ".git/hooks/pre-push";
  const HOOKS = {
    "one that reads its input and exits": [{ [OWN]: `#!/bin/sh -eu\n${SHELL}\nexit` }],
    "one with no first line, which ends in exec": [{ [OWN]: `${SHELL}\nexec test ! -f ~/objects\n` }],
    "one in another language": [
      { [OWN]: NODE, ".git/hooks/neighbour.js": 'module.exports = process.env.HOME + "/ran"' },
    ],
    "a link to a script": [{ "scripts/any": `#!/bin/sh\n${SHELL}\n` }, `ln -s ../../scripts/any ${OWN}`],
    "husky's": [
      {
        ".husky/pre-push": `${SHELL}\ntrue\n`,
        ".husky/_/pre-push": '#!/usr/bin/env sh\n. "$(dirname "$0")/h"',
        ".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"',
      },
      "git config core.hooksPath .husky/_; chmod -x .husky/pre-push",
    ],
  };

  /** Stepgate is its dependency, and only an exempt change can be pushed. */
  function repository(files = {}, setUp = "") {
    const manifest = JSON.stringify({ devDependencies: { stepgate: "*" } });
    const project = scratchProject({ files: { ...FILES, "package.json": manifest } });
    const [sh, remote] = [shellIn(project), scratchFolder()];
    makeRepository(
      project,
      `git init -q --bare "${remote}"; git remote add origin "${remote}"; git push -q origin main`,
    );
    writeFiles(project.cwd, files);
    sh(`chmod +x ${Object.keys(files).join(" ")} .git/hooks; ${setUp}`);
    installIn(project.cwd);
    const push = (file) => sh(`echo >> ${file}; git add ${file}; git commit -qm More; git push -q origin main`);
    return { project, sh, remote, push, cli: (...args) => stepgate(project, ...args) };
  }

  for (const [what, [files, setUp]] of Object.entries(HOOKS))
    test(`goes beside ${what}, and leaves it as it was`, async () => {
      const { project, sh, push, cli } = repository(files, setUp);
      const state = () =>
        sh(`find .git/hooks* -type l; find .git/hooks* -perm -u+x | sort; cat ${OWN} .husky/pre-push || true`);
      const before = state();
      assert.match(
        (await cli(...HOOK, "--dry-run")).stdout,
        /Would write the check of each push.*pre-push --then-hook/s,
      );
      assert.equal(state(), before);
      await cli(...HOOK);
      assert.match((await cli(...HOOK)).stdout, /The pre-push hook is set up already/);

      push("README.md");
      writeFiles(project.home, { objects: "" });
      assert.throws(() => push("README.md"), /failed to push/);
      assert.throws(() => push("src/first"), /This push is refused/);
      assert.equal(readFileSync(join(project.home, "ran"), "utf8"), "pre-push origin refs/heads/main\n".repeat(2));

      assert.match((await cli(...HOOK, "--remove")).stdout, /Removed the check/);
      assert.equal(state(), before);
      assert.ok(existsSync(join(project.cwd, ".mcp.json")));
    });

  for (const when of ["before", "after"])
    test(`lets LFS send its files, if that came ${when}`, needs("Git LFS", findProgram(["git-lfs"])), async () => {
      const { sh, remote, push, cli } = repository();
      const adopt = "git lfs install --local || true; echo '*.md filter=lfs -text' > .git/info/attributes";
      if (when === "before") sh(adopt);
      await cli(...HOOK);
      if (when === "after") sh(adopt);
      push("README.md");
      assert.equal(Object.keys(filesIn(join(remote, "lfs", "objects"))).length, 1);
      await cli(...HOOK, "--remove");
      assert.equal(sh("git lfs install --local >/dev/null && grep -c stepgate .git/hooks/pre-push || true"), "0");
    });

  test("touches neither a hook that is switched off nor those of other repositories", async () => {
    const { project, sh, cli } = repository({ [OWN]: "exit 1" }, `chmod -x ${OWN}`);
    assert.match((await cli(...HOOK)).stderr, /is not executable/);
    sh("git config --global core.hooksPath ~/hooks");
    assert.match((await cli(...HOOK)).stderr, /may run for other repositories/);
    assert.deepEqual([join(project.home, "hooks"), join(project.cwd, ".mcp.json")].filter(existsSync), []);
    assert.equal((await cli("init", "--client", "claude", "--git-hook")).code, 2);
  });
});

describe("init --ci github", POSIX, () => {
  const DEPENDS = { "package.json": JSON.stringify({ devDependencies: { stepgate: "*" } }) };

  test("writes a job that actionlint accepts, for each way to install", needs("actionlint", ACTIONLINT), async () => {
    const project = scratchProject();
    makeRepository(project);
    for (const [files, install] of [
      [{}, /\.github\/stepgate/],
      [DEPENDS, /npm install --no-package-lock/],
      [{ "package-lock.json": "{}" }, /npm ci/],
      [{ "yarn.lock": "" }, /yarn install/],
      [{ "pnpm-lock.yaml": "" }, /pnpm install/],
    ]) {
      writeFiles(project.cwd, files);
      await stepgate(project, ...CI);
      assert.match(readFileSync(join(project.cwd, JOB), "utf8"), install);
      assert.equal(shellIn(project)(`"${ACTIONLINT}" ${JOB}`), "");
    }
  });

  test("leaves a job that has been edited, and removes one that has not", async () => {
    const project = scratchProject();
    makeRepository(project);
    const [file, cli] = [join(project.cwd, JOB), (...more) => stepgate(project, ...CI, ...more)];
    assert.match((await cli()).stderr, /the job cannot install Stepgate yet/);
    const job = readFileSync(file, "utf8");
    writeFiles(project.cwd, { [JOB]: `${job}# Ours\n` });
    assert.match((await cli()).stdout, /CI is set up already/);
    assert.match((await cli("--remove")).stderr, /has been edited/);
    writeFiles(project.cwd, { [JOB]: job.replaceAll("\n", "\r\n") });
    await cli("--remove");
    assert.equal(existsSync(file), false);
  });
});

test("trust --all covers the shipped workflows that the policy names", async () => {
  const policy = { commands: { test: "true" }, proof: { workflows: ["fix-bug", "fix-bugs"] } };
  const { stdout, stderr } = await stepgate(
    scratchProject({ files: { "stepgate.yaml": settings(policy) } }),
    "trust",
    "--all",
  );
  assert.match(stdout, /Trusted "fix-bug" for/);
  assert.match(stderr, /The policy names "fix-bugs"/);
});
