// `stepgate run` of a step workflow: worktrees, batches, and what a kill leaves.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUGGY_PROJECT, FAILING_TEST, FIX } from "../support/buggy-project.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { agentProject, allEnded, ofType } from "./support.js";

const RUN = ["run", "flow.yaml", "--agent", "scripted"];
const EDITS = {
  workflow: { steps: [{ id: "edit", verify: "true" }] },
  script: { edit: { write: { "new.txt": "new" }, output: "Add a file" } },
  git: true,
};
const stateOf = ({ shell }) =>
  shell("git status --porcelain --ignored; git rev-parse HEAD; git symbolic-ref HEAD; git diff; git stash list");

test("a batch that is killed half way and resumed leaves a proved branch for each bug, and the checkout as it was", async (t) => {
  const project = agentProject({
    files: { ...BUGGY_PROJECT, "bugs.txt": '\uFEFFsum multiplies\r\n\r\n{"bug": "2 + 3 is 6"}\r\n' },
    settings: { commands: { setup: "true", test: "node test/sum.js" } },
    script: { reproduce: { write: FAILING_TEST }, fix: { write: FIX, until: "go", child: true } },
    git: true,
  });
  project.shell("echo mine > notes.txt; echo // >> src/sum.js");
  const before = stateOf(project);
  const carrying = project.begin(t, "run", "fix-bug", "--agent", "claude", "--each", "bugs.txt");
  const fixing = await project.started(3);
  assert.deepEqual((await project.runs()).map(({ status }) => status).sort(), ["queued", "running"]);
  assert.match((await project.cli("resume", fixing.run)).stderr, /is carrying it/);
  await carrying.kill();
  await allEnded(fixing.pids);

  project.release("go");
  const { code, results, stderr } = await project.carry("resume", "--all");
  assert.deepEqual([code, results.length, stateOf(project)], [0, 2, before]);
  assert.match(results[0].branch, /^stepgate\/sum-multiplies-/);
  for (const { run_id, branch, proved } of results) {
    assert.equal(proved, true);
    assert.match(stderr, new RegExp(`stepgate diff ${run_id}\\s+Shown: .*\\s+Proof: +stepgate proof ${branch}`));
    assert.match(
      (await project.cli("proof", branch, "--workflow", "fix-bug")).stdout,
      new RegExp(`^Proved[\\s\\S]*${run_id}`),
    );
    assert.equal(project.shell(`git diff --name-only main ${branch}`), "src/sum.js\ntest/sum.js");
  }
  assert.equal((await project.show(fixing.run)).steps[2].attempt, 1);
});

test("the ignored files under copy are brought, and setup runs before the first step", async () => {
  const project = agentProject({
    ...EDITS,
    files: { ".gitignore": ".env\ncache/\nbuilt\n", "lock.json": "1" },
    settings: { copy: [".env", "cache", "!cache/big"], commands: { setup: "cat .env > built; echo 2 > lock.json" } },
  });
  writeFiles(project.cwd, { ".env": "KEY=1", "cache/a/b": "", "cache/big": "" });
  const { results, id } = await project.carry(...RUN);
  const [{ cwd, branch }] = results;
  assert.deepEqual(
    ["cache/a/b", "cache/big"].map((path) => existsSync(join(cwd, path))),
    [true, false],
  );
  assert.equal(readFileSync(join(cwd, "built"), "utf8"), "KEY=1");
  assert.match((await project.cli("diff", id, "--stat")).stdout, /^1 file changed/);
  assert.equal(project.shell(`git show --format=%s --name-only ${branch}`), "Add a file\n\nnew.txt");
  assert.equal((await project.cli("proof", branch)).code, 0);
});

test("a commit waits before it takes in what the setup wrote to a file that a step changed too", async () => {
  const project = agentProject({
    ...EDITS,
    files: { "lock.json": "1" },
    script: { edit: { shell: "echo 3 >> lock.json" } },
    settings: { commands: { setup: "echo 2 > lock.json; echo made > made.txt" } },
  });
  const { id, results } = await project.carry(...RUN, "--no-wait");
  assert.match((await project.cli("show", id)).stdout, /\+2\n +\+3.*what the set-up wrote: "lock\.json"/s);
  await project.cli("approve", id, "edit");
  assert.equal((await project.carry("resume", id)).results[0].proved, true);
  assert.equal(project.shell(`git diff --name-only main ${results[0].branch}`), "lock.json");
});

test("a setup that fails starts no agent, and a rewind tries it again", async () => {
  const project = agentProject({ ...EDITS, settings: { commands: { setup: 'cat "$HOME/mended"' } } });
  const { code, id, stderr } = await project.carry(...RUN);
  assert.deepEqual([code, project.starts()], [1, []]);
  assert.match(stderr, /could not be set up[\s\S]*mended: No such file/);
  assert.match(stderr, /If you change stepgate\.yaml, start a new run\.\n$/);
  writeFiles(project.home, { mended: "" });
  assert.match((await project.cli("rewind", id, "edit")).stdout, new RegExp(`stepgate resume ${id}`));
  assert.equal((await project.carry("resume", id)).code, 0);
});

test("--here works and commits in the checkout, and leaves the user's own files out", async () => {
  const project = agentProject(EDITS);
  project.shell("echo mine > notes.txt");
  const { results } = await project.carry(...RUN, "--here");
  assert.deepEqual([results[0].cwd, results[0].branch], [project.cwd, null]);
  assert.equal(
    project.shell("git log -1 --format=%s; git status --porcelain; git branch"),
    "Add a file\n?? notes.txt\n* main",
  );
  assert.deepEqual([results[0].proved, (await project.cli("proof")).code], [true, 0]);
});

test("--here proves its commit without the user's uncommitted change, unless the checks need that", async () => {
  for (const [verify, proved] of [
    ["true", true],
    ["grep -q mine README.md", false],
  ]) {
    const project = agentProject({
      ...EDITS,
      workflow: { steps: [{ id: "edit", verify }] },
      files: { "README.md": "" },
    });
    project.shell("echo mine > README.md");
    const { results, stderr } = await project.carry(...RUN, "--here");
    assert.deepEqual([results[0].proved, (await project.cli("proof", "--no-run")).code], [proved, Number(!proved)]);
    assert.equal(/It has no proof\. The check .* does not pass in a clean checkout/.test(stderr), !proved);
  }
});

test("a hook that objects to the last commit is put to the agent, and then to a person", async () => {
  const project = agentProject(EDITS);
  const hook = join(project.cwd, ".git/hooks/pre-commit");
  writeFiles(project.cwd, { ".git/hooks/pre-commit": '#!/bin/sh\ncat "$HOME/lint-is-happy"\n' });
  chmodSync(hook, 0o755);
  const { code, id, results } = await project.carry(...RUN, "--no-wait");
  assert.deepEqual([code, project.starts().length], [3, 3]);
  assert.match(project.starts()[1].prompt, /the pre-commit hook exited with 1/);
  writeFiles(project.home, { "lint-is-happy": "" });
  await project.cli("approve", id, "edit");
  assert.equal((await project.carry("resume", id)).code, 0);
  assert.equal((await project.cli("proof", results[0].branch)).code, 0);
});

test("what a step of the last group does after a rewind is committed too", async () => {
  const project = agentProject({
    workflow: { steps: ["a", "b"].map((id) => ({ id, group: "last" })) },
    script: { a: [{ write: { "a.txt": "first" } }, { write: { "a.txt": "second" } }] },
    git: true,
  });
  const { id, results } = await project.carry(...RUN);
  await project.cli("rewind", id, "a");
  assert.equal((await project.carry("resume", id)).code, 0);
  assert.equal(project.shell(`git show ${results[0].branch}:a.txt`), "second");
});

test("delete removes a worktree only if nothing in it is uncommitted, and never its branch", async () => {
  const project = agentProject(EDITS);
  const [clean, dirty] = [(await project.carry(...RUN)).results[0], (await project.carry(...RUN)).results[0]];
  writeFiles(dirty.cwd, { "idea.txt": "" });
  project.shell("git config status.showUntrackedFiles no");
  const { stderr } = await project.cli("prune", "--older-than", "0s");
  assert.deepEqual([existsSync(clean.cwd), existsSync(dirty.cwd), await project.runs()], [false, true, []]);
  assert.match(stderr, /is kept.*not committed: "idea.txt"/);
  assert.equal(project.shell("git branch --list 'stepgate/*'").split("\n").length, 2);
});

test("a run that waits or fails holds up no other, and no more than --parallel work at once", async (t) => {
  const project = agentProject({
    workflow: {
      inputs: { n: {} },
      steps: [{ id: "plan", approval: true, verify: 'test "$INPUT_N" != 1', max_attempts: 1 }, { id: "build" }],
    },
    script: { build: { until: "go" } },
    files: { "lines.txt": "1\n2\n3\n4" },
  });
  const carrying = project.begin(t, ...RUN, "--each", "lines.txt", "--parallel", "2");
  const waiting = await eventually(async () => {
    const runs = (await project.runs()).filter(({ status }) => status === "waiting");
    return runs.length === 3 && runs;
  });
  for (const { run_id } of waiting) await project.cli("approve", run_id, "plan");
  await project.started(6);
  const claims = await Promise.all(
    waiting.map(async ({ run_id }) => ofType(await project.history(run_id), "workClaimed")),
  );
  assert.equal(claims.flat().filter(({ step }) => step === "build").length, 2);
  project.release("go");
  const { code, results } = await carrying.ended;
  assert.deepEqual(
    [code, ...results.map(({ status }) => status)],
    [1, "failed", "completed", "completed", "completed"],
  );
});

test("the proof of a branch speaks of its own run, though another ended on the same files", async () => {
  const project = agentProject({ ...EDITS, workflow: { steps: [{ id: "edit", verify: "false", max_attempts: 1 }] } });
  const [own] = (await project.carry(...RUN)).results;
  writeFiles(project.cwd, { "idle.yaml": "name: idle\nsteps: [{id: idle, verify: 'false', max_attempts: 1}]" });
  const other = await project.carry("run", "idle.yaml", "--agent", "scripted");
  const nearestTo = async (name) => JSON.parse((await project.cli("proof", name, "--json")).stdout).run.run_id;
  assert.deepEqual([await nearestTo(own.branch), await nearestTo("HEAD")], [own.run_id, other.id]);
});

for (const [ending, turn] of Object.entries({ reported: {}, crashed: { exit: 1 } })) {
  test(`the way to try again puts back a protected file, whose agent then ${ending}`, async () => {
    const project = agentProject({
      workflow: { steps: [{ id: "fix", protect: "test.js", max_attempts: 1 }] },
      script: { fix: [{ shell: "rm test.js", ...turn }, {}] },
      files: { "test.js": "kept" },
      git: true,
    });
    const { id, results, stderr } = await project.carry(...RUN);
    await project.cli(.../To try again: stepgate (.*) \(or/.exec(stderr)[1].split(" "));
    assert.equal((await project.carry("resume", id)).code, 0);
    assert.equal(project.shell(`git show ${results[0].branch}:test.js`), "kept");
  });
}

for (const [state, turns] of Object.entries({
  cancelled: { docs: [{ until: "never" }, { write: { "docs.md": "" } }], fix: [{ shell: "rm test.js" }, {}] },
  completed: { docs: { write: { "docs.md": "" } }, fix: [{ shell: "rm test.js", until: "go" }, {}] },
})) {
  test(`the way to try again in a group puts back a protected file, and has the work of a ${state} step`, async () => {
    const project = agentProject({
      workflow: {
        steps: [
          { id: "docs", group: "both" },
          { id: "fix", group: "both", protect: "test.js", max_attempts: 1 },
        ],
      },
      script: turns,
      files: { "test.js": "kept" },
      git: true,
    });
    const carried = project.carry(...RUN);
    await eventually(async () => {
      const [run] = await project.runs();
      return (run && new RegExp(`docs +${state}`).test((await project.cli("show", run.run_id)).stdout)) || undefined;
    });
    project.release("go");
    const { id, results, stderr } = await carried;
    await project.cli(.../To try again: stepgate (.*) \(or/.exec(stderr)[1].split(" "));
    assert.equal((await project.carry("resume", id)).code, 0);
    assert.equal(project.shell(`git diff --name-status main ${results[0].branch}`), "A\tdocs.md");
  });
}

test("the way to try again after a failed setup works for a step that protects files", async () => {
  const project = agentProject({
    ...EDITS,
    workflow: { steps: [{ id: "edit", protect: "flow.yaml" }] },
    settings: { commands: { setup: 'cat "$HOME/mended"' } },
  });
  const { id, stderr } = await project.carry(...RUN);
  writeFiles(project.home, { mended: "" });
  await project.cli(.../To try again: stepgate (.*) \(or/.exec(stderr)[1].split(" "));
  assert.equal((await project.carry("resume", id)).code, 0);
});

test("the way to try again after a fix that came too early takes that fix out", async () => {
  const project = agentProject({
    workflow: { steps: [{ id: "reproduce", verify: [{ run: "test -e fixed", expect: "failure" }], max_attempts: 1 }] },
    script: { reproduce: [{ write: { fixed: "" } }, {}] },
    git: true,
  });
  const { id, stderr } = await project.carry(...RUN);
  await project.cli(.../To try again: stepgate (.*) \(or/.exec(stderr)[1].split(" "));
  assert.equal((await project.carry("resume", id)).code, 0);
});

test("one bad line starts nothing, and is named", async () => {
  const project = agentProject({ workflow: { inputs: { bug: {} }, steps: [{ id: "a" }] } });
  for (const [lines, said] of [
    ['ok\n\n{"bgu": "x"}', /Line 3 of .*"bgu" is not an input/],
    ['ok\n{"bug": "x"', /Line 2 of .* is not valid JSON/],
    ["\r\n \n", /only blank lines/],
    [Array.from({ length: 1001 }, (_, at) => `${at}\n`).join(""), /the limit is 1,000/],
  ]) {
    writeFiles(project.cwd, { "lines.txt": lines });
    const { code, stderr } = await project.cli(...RUN, "--each", "lines.txt");
    assert.equal(code, 1);
    assert.match(stderr, said);
  }
  assert.match((await project.cli("run", "flow.yaml", "--agent", "cluade")).stderr, /Did you mean "claude"/);
  assert.match((await project.cli("run", "flow.yaml")).stderr, /names no agent for "a". Give one with --agent/);
  assert.deepEqual(await project.runs(), []);
});

const TWO = {
  workflow: { steps: [{ id: "a" }, { id: "b" }, { id: "c" }] },
  script: { b: { until: "go", child: true } },
};

test("Ctrl-C ends the agent and leaves the run to a worker, but not to a client's server", async (t) => {
  const project = agentProject(TWO);
  await startServer(t, project);
  const carrying = project.begin(t, ...RUN);
  const { run, pids } = await project.started(2);
  const { code, stderr } = await carrying.kill("SIGINT");
  await allEnded(pids);
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`To carry on: stepgate resume ${run}`));
  await eventually(async () => ofType(await project.history(run), "carrierChanged").length === 2);
  assert.equal(project.starts().length, 2);

  project.release("go");
  project.begin(t, "worker");
  await eventually(async () => (await project.show(run)).status === "completed");
  assert.deepEqual(
    project.starts().map(({ step }) => step),
    ["a", "b", "b", "c"],
  );
});

test("a person's own agent can take a run over once its process has gone, and no sooner", async (t) => {
  const project = agentProject({ ...TWO, git: true });
  const server = await startServer(t, project);
  const carrying = project.begin(t, ...RUN);
  const { run: run_id, cwd } = await project.started(2);
  assert.equal((await server.report({ run_id }, "b")).refused.code, "step_not_active");
  await carrying.kill();

  assert.match((await server.status({ run_id })).next, /^Do b/);
  writeFiles(cwd, { "by-hand.txt": "" });
  assert.match((await server.report({ run_id }, "b")).next, /^Do c/);
  assert.deepEqual((await project.carry("resume", "--all")).results, []);
  assert.equal((await server.report({ run_id }, "c")).status, "completed");
  assert.equal(project.shell(`git -C '${cwd}' show --format=%s --name-only`), "did c\n\nby-hand.txt");
});

test("a batch cannot share a checkout, even if its workflow takes no checkpoints", async () => {
  const project = agentProject({
    workflow: { checkpoints: false, inputs: { n: {} }, steps: [{ id: "a" }] },
    files: { "lines.txt": "1\n2\n" },
    git: true,
  });
  const { stderr } = await project.cli(...RUN, "--each", "lines.txt", "--here");
  assert.match(stderr, /Leave out --here/);
  assert.deepEqual(await project.runs(), []);
});

test("a run from a subfolder warns that its agents are kept to that", async () => {
  const project = agentProject({ ...EDITS, files: { "src/a.txt": "" } });
  const { stderr } = await stepgate(
    { ...project, cwd: join(project.cwd, "src") },
    "run",
    "../flow.yaml",
    ...RUN.slice(2),
  );
  assert.match(stderr, /^Runs work in src, so/);
});

test("a failed run of a batch can be rewound and resumed while the rest of the batch still waits", async (t) => {
  const project = agentProject({
    workflow: {
      inputs: { n: {} },
      steps: [
        { id: "a", verify: "test -e mended", max_attempts: 1 },
        { id: "b", approval: true },
      ],
    },
    script: { a: { shell: "test -e first && touch mended; touch first" } },
    files: { "lines.txt": "1\n2\n" },
  });
  await project.begin(t, ...RUN, "--each", "lines.txt").says(/waits for your approval/);
  const { run } = project.starts()[0];
  assert.match((await project.cli("rewind", run, "a")).stdout, /stepgate resume/);
  const { code, stderr } = await project.carry("resume", run, "--no-wait");
  assert.equal(code, 3, stderr);
});
