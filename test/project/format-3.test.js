// The release that writes formats 2 and 3 left these runs, with the repository that holds their checkpoints.
import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { agentProject } from "../agents/support.js";
import { ask, bearer, startListener } from "../http/support.js";
import { FIX } from "../support/buggy-project.js";
import { giveGitIdentity } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { testFrozen } from "./frozen.js";

const FOLDER = resolve("test/fixtures/format-3");
const { expected, storeRuns, storeGrants } = testFrozen(FOLDER);
const { proved, asking, spent, looping } = expected;

/** The project, its runs and their worktrees, as they were. */
function restoredProject() {
  const project = agentProject({});
  const move = (text) => text.replaceAll('"/project', `"${project.cwd}`).replaceAll('"/home', `"${project.home}`);
  giveGitIdentity(project);
  storeRuns(project, move);
  project.shell(`
    git init -q
    git fetch -q --update-head-ok '${FOLDER}/repository.bundle' 'refs/*:refs/*'
    git reset -q --hard main
    git restore --source ${looping.tree} .`);
  for (const { cwd, branch } of [asking, spent]) {
    project.shell(`git worktree add -q '${join(project.home, cwd.replace("/home", ""))}' ${branch}`);
  }
  return project;
}

test("a finished run still has its diff and its proof", async () => {
  const { cli } = restoredProject();
  assert.match((await cli("diff", proved.run_id)).stdout, /^\+module.exports = \(a, b\) => a \+ b;$/m);
  assert.equal((await cli("proof", proved.branch)).code, 0);
  assert.equal((await cli("proof", "main")).code, 1);
});

test("a run in the middle of a loop still protects its tests, and goes on to a proof", async (t) => {
  const project = restoredProject();
  const server = await startServer(t, project);
  writeFiles(project.cwd, { ...FIX, "test/sum.js": "" });
  assert.match((await server.report(looping, "tasks[1].code")).next, /was not accepted.*test\/sum\.js/s);
  project.shell(`git restore --source ${looping.tree} test`);
  for (const step of ["tasks[1].code", "mend"]) await server.report(looping, step);
  await server.report(looping, "review", { output: { verdict: "approve", findings: [] } });
  await server.report(looping, "hand-over");
  await project.cli("approve", looping.run_id, "hand-over");
  assert.equal((await project.cli("proof")).code, 0);
});

test("a batch that waits for an answer and for a budget can be resumed", async () => {
  const { cli, carry, starts } = restoredProject();
  await cli("answer", asking.run_id, "ask", "SQLite");
  await cli("budget", spent.run_id, "--usd", "5");
  const { results, stderr } = await carry("resume", "--all", "--no-wait");
  assert.deepEqual(
    results.map(({ status }) => status),
    ["completed", "completed"],
    stderr,
  );
  assert.ok(starts().find(({ step }) => step === "ask").resumed);
});

test("trust that a person gave still holds", async () => {
  const project = restoredProject();
  storeGrants(project);
  const { workflows } = JSON.parse((await project.cli("workflows", "--json")).stdout);
  assert.deepEqual(
    ["fix-bug", "reviewed", "ship-feature", "build-feature"].map(
      (name) => workflows.find((each) => each.name === name).trusted,
    ),
    [true, true, true, false],
  );
});

test("the stored admin token still guards the runs", async (t) => {
  const viewer = await startListener(t, restoredProject(), ["viewer.js"]);
  const statusWith = async (headers) => (await ask(`${viewer.url}/api/runs`, { headers })).status;
  assert.deepEqual([await statusWith({}), await statusWith(bearer("admin-token"))], [401, 200]);
});
