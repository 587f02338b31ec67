// The stdio server on a PostgreSQL of the benchmark's own, on loopback.
import assert from "node:assert/strict";
import pg from "pg";
import { needsPostgres, startPostgres } from "../test/support/postgres.js";
import { compare, fromRoot, percentile, report, sandbox, timed } from "./harness.js";
import { connectStdio } from "./rpc.js";

const output = "x".repeat(2048);
const yamlOf = (steps) =>
  JSON.stringify({
    name: "bench",
    steps: Array.from({ length: steps }, (_, n) => ({ id: `s${n}`, instruction: "Do it" })),
  });
const serverOn = ({ url }) => connectStdio(fromRoot("dist/server.js"), sandbox({ WORKFLOWS_DATABASE_URL: url }));

async function reportStep(server, { run_id }, n) {
  const { refused } = await server.call("report_step_result", { run_id, step_id: `s${n}`, output });
  assert.equal(refused, undefined);
}

async function stepping(postgres) {
  const steps = 2000;
  const database = await postgres.createDatabase();
  const [server, floor] = [await serverOn(database), await connectStdio(fromRoot("bench/empty-server.js"), sandbox())];
  const client = new pg.Client(database.url);
  await client.connect();
  await client.query("create table bare (id serial primary key, output text)");
  const run = await server.call("start_workflow", { yaml: yamlOf(steps + 1) });
  const [value, insert, emptyCall] = await compare(
    steps,
    (n) => reportStep(server, run, n),
    () => client.query("insert into bare (output) values ($1)", [output]),
    () => floor.call("empty"),
  );
  report("A durable report against an INSERT and an empty call", { value, floor: insert + emptyCall, atMost: 2 });
  await Promise.all([server.close(), floor.close(), client.end()]);
}

async function crowd(postgres) {
  const [agents, steps] = [200, 25];
  const database = await postgres.createDatabase();
  const servers = [await serverOn(database), await serverOn(database)];
  const times = [];
  const agent = async (_, index) => {
    const server = servers[index % 2];
    const run = await server.call("start_workflow", { yaml: yamlOf(steps) });
    for (let n = 0; n < steps; n++) times.push(await timed(() => reportStep(server, run, n)));
  };
  const elapsed = await timed(() => Promise.all(Array.from({ length: agents }, agent)));
  assert.equal((await servers[0].call("list_runs", { only_incomplete: true })).total, 0);
  report("200 agents on two servers: throughput", { value: times.length / (elapsed / 1000), unit: "steps/s" });
  report("200 agents on two servers: p99 of a report", { value: percentile(times, 0.99) });
  await Promise.all(servers.map((server) => server.close()));
}

/** A server whose database holds the listing rows of two real runs, copied under other ids. One in ten is unfinished. */
async function serverWithRuns(postgres, count) {
  const database = await postgres.createDatabase();
  const server = await serverOn(database);
  await reportStep(server, await server.call("start_workflow", { yaml: yamlOf(1) }), 0);
  await server.call("start_workflow", { yaml: yamlOf(1) });
  // In batches, since the tallies are made for short transactions.
  for (let first = 0; first < count; first += 1000) {
    const copies = `
      insert into stepgate.runs
      select copy.* from stepgate.runs as run
      join generate_series(${Math.max(first, 2)}, ${first + 999}) as n on (n % 10 = 0) = (status = 'running') and id !~ '^run_copy',
      lateral (select 'run_copy' || lpad(n::text, 8, '0') as id) as new,
      jsonb_populate_record(run, jsonb_build_object(
        'id', new.id, 'summary', replace(summary, run.id, new.id), 'search', replace(search, run.id, new.id)
      )) as copy`;
    await postgres.query(copies, database.name);
  }
  await postgres.query("vacuum analyze", database.name);
  assert.equal((await server.call("list_runs")).total, count);
  return server;
}

async function listing(postgres) {
  const servers = [await serverWithRuns(postgres, 100_000), await serverWithRuns(postgres, 1000)];
  for (const [name, input, atMost] of [
    ["list_runs", {}, 2],
    ["list_runs, only incomplete", { only_incomplete: true }, 2],
    ["list_runs, a search for one run", { query: "copy00000123" }, 2],
    ["list_runs, a search that all match", { query: "run_" }],
  ]) {
    const [value, floor] = await compare(100, ...servers.map((server) => () => server.call("list_runs", input)));
    report(`${name}: 100,000 runs against 1,000`, { value, floor, atMost });
  }
  await Promise.all(servers.map((server) => server.close()));
}

if (needsPostgres.skip) console.log(`  Skipped: ${needsPostgres.skip}`);
else {
  const postgres = await startPostgres();
  try {
    for (const measure of [stepping, crowd, listing]) await measure(postgres);
  } finally {
    await postgres.stop();
  }
}
