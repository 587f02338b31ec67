import assert from "node:assert/strict";
import { test } from "node:test";
import { makeRepository } from "../support/git.js";
import { scratchProject } from "../support/scratch.js";
import { activeIds, startServer, stepgate } from "../support/server.js";

const DOCUMENT = "name: feature\nsteps: [{id: plan, approval: true}, {id: build}]";

async function open(t) {
  const project = scratchProject();
  const server = await startServer(t, project);
  const cli = (...args) => stepgate(project, ...args);
  return { server, cli, json: async (...args) => JSON.parse((await cli(...args, "--json")).stdout) };
}

test("runs lists and filters, with users' text kept harmless", async (t) => {
  const { server, cli, json } = await open(t);
  assert.equal((await cli("runs")).stdout, "No runs.\n");
  const dropped = await server.start(DOCUMENT, { title: "Dropped" });
  await server.call("cancel_run", { run_id: dropped.run_id, reason: "no" });
  const { run_id } = await server.start(DOCUMENT, { title: "Two\nlines \u001b[2J" });
  const { stdout } = await cli("runs", "--incomplete");
  assert.match(stdout, new RegExp(`^RUN .*\n${run_id} +running +0/2 .* feature +Two lines \\\\u001b\\[2J\n$`));
  const { runs, total } = await server.call("list_runs", { query: "dropped" });
  const cost = { usd: null, tokens: null, minutes: 0 };
  const more = { reason: "no", branch: null, proved: false, tests_shown: 0, cost, needs: null };
  assert.deepEqual(await json("runs", "dropped"), { runs: [{ ...runs[0], ...more }], total });
});

test("show gives a waiting output whole, with the command that approves exactly it", async (t) => {
  const { server, cli, json } = await open(t);
  const run = await server.start(DOCUMENT);
  const output = "A long plan. ".repeat(5000).trim();
  await server.report(run, "plan", { output });
  const { stdout } = await cli("show", run.run_id);
  assert.ok(stdout.includes(output) && stdout.includes(`stepgate approve ${run.run_id} plan --ticket 1`));
  assert.equal((await json("show", run.run_id)).steps[0].output, output);

  const approved = await cli("approve", run.run_id, "plan", "--ticket", "1");
  assert.match(approved.stdout, /is running, at "build"\.\nNo agent is waiting on it: tell yours to continue/);
});

test("a refused command exits with 1 and gives its reason and code", async (t) => {
  const { server, cli } = await open(t);
  const run = await server.start(DOCUMENT);
  await server.report(run, "plan");
  for (const [code, ...args] of [
    ["unknown_run", "show", "run_0000000000"],
    ["unknown_run", "delete", "../elsewhere"],
    ["stale_ticket", "approve", run.run_id, "plan", "--ticket", "9"],
    ["invalid_arguments", "reject", run.run_id, "plan"],
    ["step_not_reached", "rewind", run.run_id, "build"],
  ]) {
    const result = await cli(...args);
    assert.deepEqual([result.code, result.stdout], [1, ""]);
    assert.match(result.stderr, new RegExp(`^stepgate: .*\\(${code}\\)\n$`));
  }
});

test("what a person cancels stays cancelled until a person rewinds it", async (t) => {
  const { server, cli } = await open(t);
  const run = await server.start(DOCUMENT);
  assert.equal((await cli("cancel", run.run_id, "--reason", "Wrong branch")).code, 0);
  const { refused, next } = await server.call("rewind", { run_id: run.run_id, to_step_id: "plan" });
  assert.deepEqual([refused.code, /Wrong branch/.test(next)], ["run_ended", true]);
  await cli("rewind", run.run_id, "plan", "--reason", "Right branch now");
  const status = await server.status(run);
  assert.deepEqual([activeIds(status), status.active[0].feedback], [["plan"], "Right branch now"]);
});

test("runs lists only this repository's, unless it is given --all or --json", async (t) => {
  const [project, repository] = [scratchProject(), scratchProject()];
  await (await startServer(t, project)).start(DOCUMENT, { title: "Outside" });
  const inside = (...args) => stepgate({ ...project, cwd: repository.cwd }, "runs", ...args);
  makeRepository(repository);
  assert.equal((await inside()).stdout, "No runs in this repository.\n1 elsewhere. Give --all to see them.\n");
  for (const flag of ["--all", "--json"]) assert.match((await inside(flag)).stdout, /Outside/);
});

test("prune deletes only ended runs that are old enough, and delete any run", async (t) => {
  const { server, cli, json } = await open(t);
  const [going, ended] = [await server.start(DOCUMENT), await server.start(DOCUMENT)];
  await server.report(ended, "plan", { status: "failure" });
  assert.deepEqual((await json("prune", "--older-than", "1 day")).runs, []);
  assert.deepEqual((await json("prune", "--older-than", "0s", "--dry-run")).runs, [ended.run_id]);
  assert.equal((await server.status(ended)).status, "failed");
  assert.match((await cli("prune", "--older-than", "0s")).stdout, /Deleted 1 ended run/);
  assert.equal((await cli("delete", going.run_id)).code, 0);
  for (const run of [going, ended]) assert.equal((await server.status(run)).refused.code, "unknown_run");
});
