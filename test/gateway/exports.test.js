import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { needsPostgres, startPostgres } from "../support/postgres.js";
import { scratchProject } from "../support/scratch.js";
import { fromHere, PROBE } from "./support.js";

/** Runs Node in a project that has the package installed. Fails if the process does not end by itself. */
async function runNode(args, { files, env }) {
  const project = scratchProject({ files: { "mcps/probe.mcp.js": PROBE, ...files }, env });
  mkdirSync(join(project.cwd, "node_modules"));
  symlinkSync(fromHere("../.."), join(project.cwd, "node_modules/stepgate"), "junction");
  return (await promisify(execFile)(process.execPath, args, { ...project, timeout: 60_000 })).stdout;
}

const PRELUDE = `import { getMcpServerConfig, getMcpServerConfigs, stopGateway } from "stepgate";
const call = async ({ url, headers }, name, args) => {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
  const response = await fetch(url, { method: "POST", body, headers: { ...headers, "Content-Type": "application/json" } });
  return (await response.json()).result.structuredContent;
};
const print = (value) => console.log(JSON.stringify(value));\n`;

const run = async (script, env) =>
  JSON.parse(await runNode(["main.mjs"], { files: { "main.mjs": PRELUDE + script }, env }));

test("concurrent calls share one gateway, whose configs work as they are and which lets the process end", async () => {
  const script = `const [one, many] = await Promise.all([getMcpServerConfig("probe"), getMcpServerConfigs("workflow", "probe")]);
    const { status } = await call(many.workflow, "start_workflow", { yaml: "{name: a, steps: [{id: a}]}" });
    const inProcess = (await call(one, "state")).pid === process.pid;
    print({ one, many, status, inProcess, unknown: await getMcpServerConfig("prob").catch(({ message }) => message) });`;
  const { one, many, ...rest } = await run(script, { WORKFLOWS_TOKEN: "key" });
  assert.match(one.url, /^http:\/\/127\.0\.0\.1:\d+\/mcp\/probe$/);
  assert.deepEqual(one, { type: "http", url: one.url, headers: { Authorization: "Bearer key" } });
  assert.deepEqual(many, { probe: one, workflow: { ...one, url: one.url.replace("probe", "workflow") } });
  assert.deepEqual(rest, {
    status: "running",
    inProcess: true,
    unknown: 'There is no server "prob". Did you mean "probe"? Available: memory, probe, workflow.',
  });
});

test("it lets the process end on PostgreSQL too", needsPostgres, async (t) => {
  const postgres = await startPostgres();
  t.after(() => postgres.stop());
  const script = `const config = await getMcpServerConfig("workflow");
    print((await call(config, "start_workflow", { yaml: "{name: a, steps: [{id: a}]}" })).status);`;
  assert.equal(await run(script, { WORKFLOWS_DATABASE_URL: (await postgres.createDatabase()).url }), "running");
});

test("a stopped gateway answers no more, and the next request starts another", async () => {
  const script = `await stopGateway();
    const first = await getMcpServerConfig("probe");
    await call(first, "state");
    await stopGateway();
    const afterStop = await call(first, "state").catch(() => "gone");
    print([Object.keys(first), afterStop, (await call(await getMcpServerConfig("probe"), "state")).held]);`;
  assert.deepEqual(await run(script), [["type", "url"], "gone", 0]);
});

test("the exports are typed", async () => {
  const main = `import { getMcpServerConfigs, type McpServerConfig } from "stepgate";
    const configs = await getMcpServerConfigs("memory");
    export const config: McpServerConfig & { type: "http"; url: string } = configs.memory;
    // @ts-expect-error: only the names asked for are there
    configs.other;`;
  const tsc = [fromHere("../../node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext"];
  assert.equal(await runNode([...tsc, "main.mts"], { files: { "main.mts": main } }), "");
});
