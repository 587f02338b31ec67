// The stdio server with its default settings and 10,000 stored runs, against bench/floor-server.js.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compare, copyRun, fromRoot, median, report, residentMb, sandbox, timed } from "./harness.js";
import { connectStdio } from "./rpc.js";

const STORED_RUNS = 10_000;
const STEPS = 2000;
const output = "x".repeat(2048);
const box = sandbox();
const ours = (env) => connectStdio(fromRoot("dist/server.js"), { ...box, env: { ...box.env, ...env } });
const floor = () => connectStdio(fromRoot("bench/floor-server.js"), box);
const documentOf = (steps) =>
  JSON.stringify({
    name: "bench",
    steps: Array.from({ length: steps }, (_, n) => ({ id: `s${n}`, instruction: "Do it" })),
  });

async function storeRuns() {
  const server = await ours();
  const { run_id } = await server.call("start_workflow", { yaml: documentOf(4) });
  for (let n = 0; n < 4; n++) await server.call("report_step_result", { run_id, step_id: `s${n}`, output });
  await server.close();
  copyRun(box.runsDir, run_id, STORED_RUNS);
}

async function startUp() {
  const times = [[], []];
  for (let round = 0; round < 15; round++) {
    for (const [index, connect] of [ours, floor].entries()) {
      let server;
      times[index].push(
        await timed(async () => {
          server = await connect();
          await server.request("tools/list");
        }),
      );
      await server.close();
    }
  }
  report("Spawn to the tools/list answer", { value: median(times[0]), floor: median(times[1]), atMost: 0.65 });
}

async function stepping() {
  const [server, bare] = [await ours(), await floor()];
  assert.equal((await server.call("list_runs")).total, STORED_RUNS);
  const { run_id } = await server.call("start_workflow", { yaml: documentOf(STEPS + 1) });
  const [times, floorTimes] = [[], []];
  for (let n = 0; n < STEPS; n++) {
    times.push(await timed(() => server.call("report_step_result", { run_id, step_id: `s${n}`, output })));
    floorTimes.push(await timed(() => bare.call("append", { output })));
  }
  report("A durable report, 2 KB", { value: median(times), floor: median(floorTimes), atMost: 2 });
  report("Step 2,000 against step 200", {
    value: median(times.slice(-100)),
    floor: median(times.slice(150, 250)),
    atMost: 1.5,
  });
  if (process.platform === "linux") {
    report("Resident memory after 2,000 steps", {
      value: residentMb(server.pid),
      floor: residentMb(bare.pid),
      unit: "MB",
      atMost: 1.25,
    });
  }
  assert.equal((await server.call("list_runs")).runs[0].progress.done, STEPS);

  const readEvery = () => {
    for (const name of readdirSync(box.runsDir))
      if (name.endsWith(".json")) JSON.parse(readFileSync(join(box.runsDir, name), "utf8"));
  };
  const [value, everyFile] = await compare(7, () => server.call("list_runs"), readEvery);
  report("A repeated list_runs against reading every run", { value, floor: everyFile, atMost: 0.1 });
  await Promise.all([server.close(), bare.close()]);
}

async function toolSizes() {
  for (const [set, atMost] of [
    ["steps", 4.5],
    ["automation", 8],
    ["memory", 5],
  ]) {
    const server = await ours({ WORKFLOWS_TOOLS: set });
    report(`tools/list for the ${set} tools`, {
      value: JSON.stringify(await server.request("tools/list")).length / 1000,
      unit: "KB",
      atMost,
    });
    await server.close();
  }
}

await storeRuns();
await startUp();
await stepping();
await toolSizes();
