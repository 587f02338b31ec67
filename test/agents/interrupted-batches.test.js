// What a batch has spent, and what is said of it, when runs are deleted and processes are stopped.
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { poolsOf } from "../../src/runtime/agents/pools.ts";
import { FileStore } from "../../src/store/files/file-store.ts";
import { budgetUse } from "../../src/view/agents.ts";
import { eventually } from "../support/eventually.js";
import { agentProject, allEnded } from "./support.js";

const RUN = ["run", "flow.yaml", "--agent", "claude"];
const EACH = [...RUN, "--each", "lines.txt"];
const batch = (count, script, more) =>
  agentProject({
    workflow: { inputs: { n: {} }, steps: [{ id: "a" }] },
    script,
    files: { "lines.txt": Array.from({ length: count }, (_, at) => at).join("\n") },
    ...more,
  });
const statusesOf = (runs) => Object.fromEntries(runs.map(({ run_id, status }) => [run_id, status]));

test("deleting a batch's finished runs, also by hand, gives none of its budget back", async () => {
  const project = batch(5, { a: { usd: 0.3 } }, { git: true });
  const { results } = await project.carry(...EACH, "--budget-usd", "0.85", "--no-wait");
  const [first, second, , held] = results.map(({ run_id }) => run_id);
  await project.cli("delete", first);
  rmSync(join(project.runsDir, `${second}.json`));
  await project.cli("prune", "--older-than", "0d");
  await project.cli("retry", held);
  const { code, stderr } = await project.carry("resume", "--all", "--no-wait");
  assert.deepEqual([code, project.starts().length], [3, 3]);
  assert.match(stderr, /budget of \$0\.85 is spent: its agents have used \$0\.90/);

  await project.cli("budget", held, "--usd", "9", "--batch");
  await project.carry("resume", "--all");
  await project.cli("prune", "--older-than", "0d");
  assert.deepEqual(readdirSync(join(project.runsDir, ".batches")), []);
  assert.deepEqual(
    project
      .shell("git for-each-ref --format='%(refname)' refs/stepgate")
      .split("\n")
      .filter((ref) => ref && !ref.includes(second)),
    [],
  );
});

for (const [scope, command] of [
  ["run", [...RUN, "-i", "n=1"]],
  ["batch", EACH],
]) {
  test(`a kill stops the meter of a ${scope}'s minutes, which keeps what was used`, async (t) => {
    const project = batch(1, { a: { until: "go", tokens: 700 } });
    const carrying = project.begin(t, ...command, "--budget-minutes", "10");
    const { run: id, pids } = await project.started(1);
    const store = new FileStore(project.runsDir, console);
    t.after(() => store.close());
    // As the page reads it.
    const meter = async () => budgetUse((await poolsOf({ store, settings: project }, await store.load(id)))[0]).spent;
    await eventually(async () => JSON.parse((await store.getLive(id, "meter-1")) ?? "{}").tokens);
    await carrying.kill();
    await allEnded(pids);
    const used = await meter();
    await sleep(50);
    assert.deepEqual([await meter(), used.tokens, used.minutes >= 0.9 / 60], [used, 700, true]);

    project.release("go");
    const [{ cost }] = (await project.carry("resume", id)).results;
    const { durationMs } = (await project.history(id)).findLast(({ call }) => call).call;
    assert.deepEqual([cost.tokens, (await meter()).minutes], [1400, used.minutes + durationMs / 60_000]);
  });
}

test("after Ctrl-C, each line says what the store does", async (t) => {
  const project = batch(12, {}, { git: true });
  const carrying = project.begin(t, ...EACH, "--parallel", "4");
  await carrying.says(/a {2}completed[\s\S]*a {2}completed/);
  const { code, results } = await carrying.kill("SIGINT");
  assert.deepEqual([code, statusesOf(results)], [1, statusesOf(await project.runs())]);
});

test("two commands that resume at once tell of each run once, as it ended", async (t) => {
  const project = batch(12, { a: { until: "go" } });
  const carrying = project.begin(t, ...EACH);
  await project.started(1);
  await carrying.kill();
  project.release("go");
  const both = await Promise.all([project.carry("resume", "--all"), project.carry("resume", "--all")]);
  const told = both.flatMap(({ results }) => results);
  assert.deepEqual([...both.map(({ code }) => code), told.length], [0, 0, 12]);
  assert.deepEqual(new Set(told.map(({ status }) => status)), new Set(["completed"]));
});
