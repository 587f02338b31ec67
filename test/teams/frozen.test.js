// Each fixture is a dump of a released schema, with the export of the same runs. A new schema adds a pair.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { MIGRATIONS } from "../../src/store/postgres/migrations.ts";
import { AWKWARD } from "../store/runs.js";
import { startAutomation } from "../support/automation.js";
import { needsPostgres } from "../support/postgres.js";
import { stepgate } from "../support/server.js";
import { newTeam, startWorker } from "./team.js";

const historiesIn = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).history);

for (let version = 1; version <= MIGRATIONS.length; version++) {
  const fixture = (ending) =>
    fileURLToPath(new URL(`../fixtures/postgres/version-${version}.${ending}`, import.meta.url));

  test(`a database of version ${version} opens whole, and its runs go on`, needsPostgres, async (t) => {
    const { machine, sql } = await newTeam();
    await sql(readFileSync(fixture("sql"), "utf8"));
    const project = machine("laptop-2");
    const exported = await stepgate(project, "export");
    assert.deepEqual(historiesIn(exported.stdout), historiesIn(readFileSync(fixture("jsonl"), "utf8")));
    assert.match((await stepgate(project, "import", fixture("jsonl"))).stdout, /4 unchanged, 0 refused/);

    const server = await startAutomation(t, project);
    const { runs, total } = await server.call("list_runs");
    assert.deepEqual([total, runs.map(({ status }) => status)], [3, ["waiting", "running", "completed"]]);
    const [paused, halfway, finished] = runs;
    assert.equal((await server.call("list_runs", { query: halfway.run_id })).total, 1);
    const shown = JSON.parse((await stepgate(project, "show", finished.run_id, "--json")).stdout);
    assert.equal(shown.steps[0].output, AWKWARD);
    assert.equal((await server.report(halfway, "write")).status, "waiting");
    assert.equal((await server.resume({ job_id: paused.run_id }, "yes")).status, "success");
    // The dump leaves out the queue's schema, as a backup does.
    await startWorker(t, machine("worker"));
  });
}
