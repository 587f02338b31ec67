// Each main operation at ten times its usual size, against the usual size. Linear growth gives 10, or less where a
// fixed cost counts. The figures are processor time, which other work on the machine hardly moves. Linux only.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newRunId } from "../src/store/run-id.ts";
import { copyRun, fromRoot, report, sandbox } from "./harness.js";
import { connectStdio } from "./rpc.js";

const TICK_MS = 10;
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const SKIPPED = { type: "Shell", condition: "{{ false }}", inputs: { command: "true" } };

/** The time of a process, and of the children that it has waited for. */
function processorMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
}

/** `prepare` gets a fresh server and the size, and gives the action to measure in that server and in any command. */
async function growth(name, usual, prepare) {
  const costs = [];
  for (const size of [usual, usual * 10]) {
    const box = sandbox();
    mkdirSync(join(box.cwd, ".workflows"));
    const server = await connectStdio(fromRoot("dist/server.js"), box, [process.execPath, "--max-old-space-size=512"]);
    const action = await prepare({ ...box, server }, size);
    const spent = () => processorMs(server.pid) + processorMs("self");
    const before = spent();
    await action();
    costs.push(spent() - before);
    await server.close();
  }
  const sizes = `${(usual * 10).toLocaleString("en")} against ${usual.toLocaleString("en")}`;
  report(`${name}, ${sizes}`, { value: costs[1], floor: costs[0], atMost: 12 });
}

const blockDocument = (name, blocks) => JSON.stringify({ name, description: "Bench", strict: true, blocks });
const loopOf = (count, block) => [{ id: "each", for_each: `{{ range(${count}) | list }}`, ...block }];

function save({ cwd }, name) {
  writeFileSync(join(cwd, ".workflows", `${name}.yaml`), blockDocument(name, [{ id: "only", ...SKIPPED }]));
}

async function execute({ server }, blocks) {
  const { status } = await server.call("execute_inline_workflow", { workflow_yaml: blockDocument("bench", blocks) });
  assert.equal(status, "success");
}

/** Starts a run of steps and reports the first few, or all. */
async function drive({ server }, count, { reports = count, output = "done", ...keys } = {}) {
  const steps = times(count, (n) => ({ id: `s${n}`, instruction: "Do it", ...keys }));
  const { run_id } = await server.call("start_workflow", { yaml: JSON.stringify({ name: "bench", steps }) });
  for (const { id } of steps.slice(0, reports))
    assert.equal((await server.call("report_step_result", { run_id, step_id: id, output })).refused, undefined);
  return run_id;
}

await growth("Steps in a line: start, 20 reports", 1000, (box, size) => () => drive(box, size, { reports: 20 }));
await growth(
  "Steps in a group: start, 20 reports",
  1000,
  (box, size) => () => drive(box, size, { reports: 20, group: "all" }),
);
await growth("Outputs of 2 MiB", 5, (box, size) => () => drive(box, size, { output: "x".repeat(2 * 1024 * 1024) }));

await growth("Blocks in a chain", 300, (box, size) => {
  const blocks = times(size, (n) => ({ id: `b${n}`, type: "ReadJSONState", inputs: { path: "none.json" } }));
  for (let n = 1; n < size; n++) blocks[n].depends_on = [`b${n - 1}`];
  return () => execute(box, blocks);
});
await growth("Blocks in one wave", 100, (box, size) => {
  const blocks = times(size, (n) => ({ id: `b${n}`, ...SKIPPED }));
  return () => execute(box, blocks);
});
await growth("Items of a loop", 500, (box, size) => () => execute(box, loopOf(size, SKIPPED)));
await growth("Child workflows", 30, (box, size) => {
  save(box, "child");
  return () => execute(box, loopOf(size, { type: "Workflow", inputs: { workflow: "child" } }));
});

await growth("Workflow files, listed", 100, (box, size) => {
  for (let n = 0; n < size; n++) save(box, `flow-${n}`);
  return async () => assert.ok((await box.server.call("list_workflows")).workflows.length >= size);
});

await growth("Stored runs: import, export, prune", 200, async (box, size) => {
  const { cwd, env } = box;
  const id = await drive(box, 1);
  const stepgate = (args, more) =>
    execFileSync(process.execPath, [fromRoot("dist/cli.js"), ...args], { cwd, env, stdio: "pipe", ...more });
  const line = String(stepgate(["export"]));
  const input = times(size, () => line.replaceAll(id, newRunId())).join("");
  // A folder of their own, which the server is not watching.
  const elsewhere = { env: sandbox().env };
  return () => {
    stepgate(["import", "-"], { ...elsewhere, input });
    stepgate(["export", "--output", "runs.jsonl"], elsewhere);
    assert.match(String(stepgate(["prune", "--older-than", "0d"], elsewhere)), new RegExp(`Deleted ${size} ended`));
  };
});

await growth("Runs of a repository, pruned", 100, async (box, size) => {
  const { cwd, env, runsDir } = box;
  const run = (program, args, input) => String(execFileSync(program, args, { cwd, env, input, stdio: "pipe" }));
  run("git", ["init", "--quiet"]);
  run("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "--allow-empty", "-m", "Start"]);
  const id = await drive(box, 1);
  // A folder of their own, which the server is not watching.
  const elsewhere = sandbox();
  cpSync(runsDir, elsewhere.runsDir, { recursive: true });
  copyRun(elsewhere.runsDir, id, size);
  const pins = run("git", ["for-each-ref", "--format=create %(refname) %(objectname)", "refs/stepgate"]);
  const copies = times(size - 1, (n) => pins.replaceAll(id, `run_${String(n + 1).padStart(12, "0")}`));
  run("git", ["update-ref", "--stdin"], copies.join(""));
  run("git", ["pack-refs", "--all"]);
  return () => {
    const prune = [fromRoot("dist/cli.js"), "prune", "--older-than", "0d"];
    assert.match(
      String(execFileSync(process.execPath, prune, { cwd, env: elsewhere.env })),
      new RegExp(`Deleted ${size} ended`),
    );
    assert.equal(run("git", ["for-each-ref", "refs/stepgate"]), "");
  };
});
