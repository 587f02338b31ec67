import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { ask, bearer, TOKENS } from "../http/support.js";
import { scratchFolder } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { serve, serveWithoutModule } from "./support.js";

const FLOW = JSON.stringify({ name: "one", steps: [{ id: "a", approval: true }] });

test("the built-in servers offer the same tools as stdio", async (t) => {
  const gateway = await serveWithoutModule(t);
  const { tools } = await (await startServer(t, gateway.project)).client.listTools();
  assert.deepEqual((await (await gateway.connect("workflow")).listTools()).tools, tools);
  const memoryTools = tools.filter(({ name }) => /^(memory|project_)/.test(name));
  assert.deepEqual((await (await gateway.connect("memory")).listTools()).tools, memoryTools);
});

test("a run's path and cwd must lie under a root", async (t) => {
  const [root, outside] = [1, 2].map(() => scratchFolder({ "flow.yaml": FLOW }));
  const gateway = await serveWithoutModule(t, { flags: ["--root", root] });
  const client = await gateway.connect("workflow");
  const folderOf = async (args) => {
    const { run_id, refused } = await client.call("start_workflow", args);
    return refused?.code ?? (await client.call("get_run_status", { run_id })).cwd;
  };
  assert.equal(await folderOf({ yaml: FLOW }), gateway.project.cwd);
  assert.equal(await folderOf({ path: join(root, "flow.yaml"), cwd: root }), root);
  assert.equal(await folderOf({ path: join(outside, "flow.yaml") }), "invalid_arguments");
  assert.equal(await folderOf({ yaml: FLOW, cwd: outside }), "invalid_arguments");
});

test("the agent's token can neither approve, delete nor read, and the admin's calls no tool", async (t) => {
  const gateway = await serveWithoutModule(t, { env: TOKENS });
  const [agent, admin] = [bearer("agent-token"), bearer("admin-token")];
  for (const headers of [{}, admin, bearer("agent-toke")])
    assert.equal((await gateway.post("workflow", { method: "ping" }, headers)).status, 401);

  const client = await gateway.connect("workflow", { headers: agent });
  const { run_id, dashboard } = await client.call("start_workflow", { yaml: FLOW });
  assert.equal(dashboard, `${gateway.url}/#/runs/${run_id}`);
  await client.call("report_step_result", { run_id, step_id: "a", output: "done" });
  const approve = [`/api/runs/${run_id}/approve`, { json: { step_id: "a" } }];
  const remove = [`/api/runs/${run_id}`, { method: "DELETE" }];
  const statusOf = async ([path, options], headers) => (await ask(gateway.url + path, { ...options, headers })).status;
  for (const request of [approve, remove, ["/api/runs"], ["/api/events"], ["/metrics"]])
    assert.equal(await statusOf(request, agent), 401, request[0]);
  assert.equal(await statusOf(["/"], { ...agent, Accept: "text/html" }), 401);

  assert.equal(await statusOf(approve, admin), 200);
  assert.equal((await client.call("get_run_status", { run_id })).status, "completed");
  assert.deepEqual(await gateway.health(), { status: "ok" });
  assert.equal(await statusOf(["/"]), 401);
  assert.deepEqual((await ask(gateway.url, { headers: agent })).body.loaded, ["workflow"]);
});

test("the root is the dashboard for a browser and the health for a program, behind the same guards", async (t) => {
  const gateway = await serve(t);
  const health = { status: "ok", available: ["child", "memory", "module", "workflow"], loaded: [] };
  const headers = { Accept: "text/html" };
  assert.deepEqual((await ask(gateway.url)).body, health);
  assert.deepEqual((await ask(`${gateway.url}/health`, { headers })).body, health);
  assert.match((await ask(gateway.url, { headers })).headers["content-type"], /text\/html/);
  assert.equal((await ask(`${gateway.url}/health`, { headers: { Host: "other.test" } })).status, 403);
  assert.equal((await gateway.post("module", { method: "ping" }, { Origin: "http://localhost:1" })).status, 403);

  const { code, stderr } = await stepgate(gateway.project, "serve", "--port", gateway.port);
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`Port ${gateway.port} is already in use`));
});

test("health fails with the reason while the store does, and the metrics stay", async (t) => {
  const gateway = await serveWithoutModule(t, { files: { file: "" }, env: { WORKFLOWS_RUNS_DIR: "file/runs" } });
  const { status, body } = await ask(`${gateway.url}/health`);
  assert.deepEqual([status, body.status], [503, "unavailable"]);
  assert.match(body.reason, /ENOTDIR/);
  assert.match((await ask(`${gateway.url}/metrics`)).body, /stepgate_gateway_sessions 0/);
});

test("metrics count runs, sessions and the calls made before the first scrape", async (t) => {
  const gateway = await serveWithoutModule(t);
  const client = await gateway.connect("workflow");
  await client.call("start_workflow", { yaml: FLOW });
  await client.call("start_workflow", { yaml: "nonsense" });
  const lines = (await ask(`${gateway.url}/metrics`)).body.split("\n");
  for (const line of [
    'stepgate_runs{status="running"} 1',
    'stepgate_runs{status="failed"} 0',
    "stepgate_queued_jobs 0",
    "stepgate_gateway_sessions 1",
    'stepgate_gateway_calls_total{server="workflow",outcome="ok"} 2',
    'stepgate_gateway_calls_total{server="workflow",outcome="error"} 1',
    'stepgate_gateway_call_duration_seconds_count{server="workflow"} 3',
    "# TYPE process_resident_memory_bytes gauge",
  ])
    assert.ok(lines.includes(line), line);
});
