import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { scratchProject } from "../support/scratch.js";
import { dist } from "../support/server.js";

const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const toolCall = (id, name, args) => request(id, "tools/call", { name, arguments: args });
const START = toolCall("start", "start_workflow", { workflow: "four-steps" });

/** The server with no client in between. Whatever it prints must be a protocol message. */
function openRaw(t, env, args = [dist("server.js")]) {
  const child = spawn(process.execPath, args, scratchProject({ env }));
  const closed = once(child, "close");
  t.after(() => child.kill("SIGKILL"));
  const printed = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      printed[stream] += chunk;
    });
  }
  const messages = () =>
    printed.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  async function exchange(line) {
    const before = messages().length;
    child.stdin.write(`${line}\n`);
    return eventually(() => messages()[before]);
  }
  return { child, closed, printed, messages, exchange };
}

test("a malformed message is answered with an error, and the server carries on", async (t) => {
  const { exchange } = openRaw(t);
  const deep = "[".repeat(200_000) + "]".repeat(200_000);
  for (const [line, id, code] of [
    ["not json", null, -32700],
    ['{"jsonrpc":"2.0","id":1,"meth', null, -32700],
    ["null", null, -32600],
    [`[${request(2, "ping")}]`, null, -32600],
    ['{"id":3,"method":"ping"}', 3, -32600],
    [request(4, 5), 4, -32600],
    [request(null, "ping"), null, -32600],
    [request(5, "ping", { _meta: 1 }), 5, -32600],
    [`{"jsonrpc":"2.0","id":6,"deep":${deep}}`, 6, -32600],
    [request(7, "no/such"), 7, -32601],
    [toolCall(8, "start_workflo", {}), 8, -32602],
  ]) {
    const reply = await exchange(line);
    assert.deepEqual([reply.id, reply.error.code], [id, code], line.slice(0, 80));
  }
  for (const args of [{ title: "DEEP" }, { workflow: "four-steps", inputs: { a: "DEEP" } }]) {
    const { result } = await exchange(toolCall(9, "start_workflow", args).replace('"DEEP"', deep));
    assert.equal(result.structuredContent.refused.code, "limit_exceeded");
  }
  const unaskedAnswer = `{"jsonrpc":"2.0","id":99,"result":{"deep":${deep}}}`;
  assert.equal((await exchange(`${unaskedAnswer}\r\n\r\n${START}\r`)).result.structuredContent.status, "running");
});

test("a huge message is refused under its own id, wherever that stands", async (t) => {
  const { exchange } = openRaw(t);
  const params = { name: "start_workflow", arguments: { id: 7, yaml: "x".repeat(40 * 1024 * 1024) } };
  for (const message of [
    { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    { method: "tools/call", params, jsonrpc: "2.0", id: "last" },
  ]) {
    const { id, result } = await exchange(JSON.stringify(message));
    assert.deepEqual([id, result.isError, result.structuredContent.refused.code], [message.id, true, "limit_exceeded"]);
  }
  assert.deepEqual((await exchange(request(2, "ping"))).result, {});
});

test("with the dashboard on and every log line written, standard output holds only protocol", async (t) => {
  const env = { WORKFLOWS_DASHBOARD: "on", WORKFLOWS_LOG_LEVEL: "DEBUG" };
  const { child, closed, exchange, messages, printed } = openRaw(t, env, [dist("cli.js"), "mcp"]);
  const { run_id, dashboard } = (await exchange(START)).result.structuredContent;
  assert.match(dashboard, new RegExp(`^http://127\\.0\\.0\\.1:\\d+/#/runs/${run_id}$`));
  child.stdin.end();
  await closed;
  assert.equal(printed.stdout, `${JSON.stringify(messages()[0])}\n`);
});

test("calls that were sent before the input closed are still answered", async (t) => {
  const { child, closed, exchange, messages } = openRaw(t);
  await exchange(START);
  child.stdin.end(toolCall(2, "list_runs"));
  await closed;
  assert.equal(messages()[1].result.structuredContent.total, 1);
});

for (const ending of ["its input closing", "SIGTERM", "SIGINT", "SIGHUP"]) {
  test(`the server exits within two seconds of ${ending}, with a call waiting and a browser attached`, async (t) => {
    const { child, closed, exchange } = openRaw(t, { WORKFLOWS_DASHBOARD: "on" });
    const { run_id, dashboard } = (await exchange(START)).result.structuredContent;
    const events = await fetch(new URL("/api/events", dashboard));
    events.text().catch(() => {});
    await exchange(`${toolCall(2, "get_run_status", { run_id, wait_seconds: 240 })}\n${request(3, "ping")}`);
    const began = performance.now();
    if (ending.startsWith("SIG")) child.kill(ending);
    else child.stdin.end();
    assert.deepEqual(await closed, [0, null]);
    assert.ok(performance.now() - began < 2000);
  });
}

test("a malformed setting stops the start with a message that names it", async (t) => {
  const { closed, printed } = openRaw(t, { WORKFLOWS_PORT: "eighty" });
  assert.deepEqual([(await closed)[0], printed.stdout], [2, ""]);
  assert.match(printed.stderr, /^stepgate: WORKFLOWS_PORT must be/);
});
