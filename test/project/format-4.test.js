// The release that writes format 4 left these runs, a deleted run's testimony and a proof's record, with their repository.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { describe, test } from "node:test";
import { library, set } from "../landing/support.js";
import { writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { testFrozen } from "./frozen.js";

const FOLDER = resolve("test/fixtures/format-4");
const { frozen, expected, storeRuns, storeGrants } = testFrozen(FOLDER);
const { landed, accepting, halfway } = expected;
const namesOf = (tests) => tests.map(({ name }) => name);

/** The project and its runs. Their clones and their evidence are caches, and have gone. */
function restoredProject() {
  const project = library();
  const move = (text) => text.replaceAll('"/project', `"${project.cwd}`).replaceAll('"/home', `"${project.home}`);
  storeRuns(project, move);
  const id = createHash("sha256").update(`${project.cwd}/.git`).digest("hex").slice(0, 12);
  for (const name of readdirSync(`${FOLDER}/proofs`))
    writeFiles(project.home, { [`.workflows/checks/${id}/proofs/${name}`]: move(frozen(`proofs/${name}`)) });
  project.shell(`
    git fetch -q --update-head-ok '${FOLDER}/repository.bundle' '+refs/*:refs/*'
    git reset -q --hard main`);
  return project;
}

describe("work in format 4", { concurrency: 2 }, () => {
  test("a revised change is still proved where it landed", async () => {
    const { assertProved, runs } = restoredProject();
    const { tests, run } = await assertProved("--workflow", "fix-bug");
    assert.deepEqual([namesOf(tests.shown), run.follow_ups.length], [["one is right"], 1]);
    assert.equal((await runs()).find(({ run_id }) => run_id === landed.run_id).landed.onto, "main");
  });

  test("a deleted run's commit is still proved, by its testimony and by its record", async () => {
    const { assertProved } = restoredProject();
    for (const source of [[], ["--from", `${FOLDER}/record.jsonl`]])
      assert.deepEqual(namesOf((await assertProved("orphaned", ...source)).tests.shown), ["two is right"]);
  });

  test("a run that waits for a changed test to be accepted goes on to main", async () => {
    const { cli, carry, assertProved } = restoredProject();
    await cli("approve", accepting.run_id, "sum-up");
    const resumed = await carry("resume", accepting.run_id, "--no-wait");
    assert.equal(resumed.results[0]?.proved, true, resumed.stderr);
    assert.equal((await carry("land", accepting.run_id)).code, 0);
    assert.deepEqual(namesOf((await assertProved()).tests.changed), ["three has a value"]);
  });

  test("a run that has seen its test fail still needs the fix, and goes on to a proof", async (t) => {
    const project = restoredProject();
    project.shell(`git restore --source ${halfway.tree} .`);
    const server = await startServer(t, project);
    assert.match((await server.report(halfway, "fix")).next, /four is right/);
    project.shell(set("four", 1));
    for (const step of ["fix", "sum-up"]) await server.report(halfway, step);
    project.shell("git add -A; git commit -qm Four");
    assert.deepEqual(namesOf((await project.assertProved()).tests.shown), ["four is right"]);
  });

  test("trust that a person gave still holds", async () => {
    const project = restoredProject();
    const isTrusted = async () =>
      JSON.parse((await project.cli("workflows", "--json")).stdout).workflows.find(({ name }) => name === "fix-bug")
        .trusted;
    assert.equal(await isTrusted(), false);
    storeGrants(project);
    assert.equal(await isTrusted(), true);
  });
});
