// No call waits for ever, and no memory piles up, whatever a child or a client does.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { fromHere, isAlive, serve, serveWithoutModule } from "./support.js";

const SLOPPY = { command: process.execPath, args: [fromHere("fixtures/sloppy-stdio.js")] };
const JSON_ONLY = { Accept: "application/json" };

async function serveSloppy(t, options) {
  const gateway = await serveWithoutModule(t, { servers: { sloppy: SLOPPY }, ...options });
  const send = async (method, params) => (await gateway.post("sloppy", { method, params }, JSON_ONLY)).body;
  return { ...gateway, send };
}

test("an answer is understood where its meaning is plain, and is otherwise an error", async (t) => {
  const { send } = await serveSloppy(t);
  const say = (members) => send("say", { members });
  const [result, error] = [{ fine: true }, { code: 1, message: "No" }];
  // The gateway's first request is its initialize.
  for (const members of [
    { result, id: "2" },
    { result, error: null },
    { result, took: 3 },
    { result, method: null },
  ])
    assert.deepEqual(await say(members), { jsonrpc: "2.0", id: 1, result });
  assert.deepEqual(await say({ result: null, error }), { jsonrpc: "2.0", id: 1, error });
  for (const members of [{}, { result: null, error: null }, { result: "text" }, { error: "No" }, { error: {} }])
    assert.match((await say(members)).error.message, /answer is malformed/, JSON.stringify(members));
  assert.equal((await send("separators")).result.text, "a\u2028b\u2029c");
});

test("an answer that is not JSON fails its call", async (t) => {
  const { send } = await serveSloppy(t);
  for (const line of [
    '{"jsonrpc": "2.0", "id": ID, "result": {"mean": NaN}}',
    '{"result": {"most": -Infinity}, "id": ID, "jsonrpc": "2.0"}',
    '{"jsonrpc": "2.0", "id": ID, "result": {"text": "cut sh',
  ])
    assert.match((await send("write", { line })).error.message, /answer is malformed/, line);
});

test("a long integer keeps its digits to a child and back, and is a number to a module", async (t) => {
  const { urlOf } = await serve(t, { servers: { sloppy: SLOPPY } });
  const [id, long] = ["9007199254740993", "-12345678901234567890123"];
  const exchange = async (name, method, params) => {
    const body = `{"jsonrpc":"2.0","id":1,"method":${method},"params":${params}}`;
    const headers = { ...JSON_ONLY, "Content-Type": "application/json" };
    return (await fetch(urlOf(name), { method: "POST", headers, body })).text();
  };
  const values = `{"one":${id},"list":[${long},0.1,${id}],"text":"${id}","quoted":"[\\"${id}\\", ${id}]"}`;
  assert.equal(await exchange("sloppy", '"mirror"', values), `{"jsonrpc":"2.0","id":1,"result":${values}}`);
  const echoed = await exchange("module", '"tools/call"', `{"name":"echo","arguments":{"one":${id}}}`);
  assert.deepEqual(JSON.parse(echoed).result.structuredContent, { one: Number(id) });
  assert.match(await exchange("sloppy", id, "{}"), /not a JSON-RPC 2.0 message/);
});

test("a module that answers with nothing fails the call", async (t) => {
  const module = `
    import { Server } from "@modelcontextprotocol/sdk/server/index.js";
    export const server = new Server({ name: "mute", version: "1" });
    server.fallbackRequestHandler = async () => {};`;
  const gateway = await serve(t, { files: { "mcps/mute.mcp.js": module } });
  assert.match((await gateway.post("mute", { method: "anything" })).body.error.message, /answer is empty/);
});

test("a line on standard error that no string could hold is logged in part, and the call is answered", async (t) => {
  const { send, log } = await serveSloppy(t, { env: { WORKFLOWS_LOG_LEVEL: "INFO" } });
  assert.deepEqual((await send("flood", { stream: "stderr", mebibytes: 520 })).result, {});
  await eventually(() => log().includes("sloppy: after the flood"));
  assert.match(log(), /sloppy: x{7999}…\n/);
});

test("a message over the limit fails the call, and the next call starts another child", async (t) => {
  const { send } = await serveSloppy(t);
  assert.match((await send("flood", { stream: "stdout", mebibytes: 129 })).error.message, /over 128 MiB/);
  assert.deepEqual((await send("ping")).result, {});
});

test("a frozen child shows in the health, fails its calls and is replaced", async (t) => {
  const { send, health } = await serveSloppy(t, { flags: ["--frozen-timeout", "2"] });
  const { pid } = (await send("pid")).result;
  process.kill(pid, "SIGSTOP");
  await eventually(async () => (await health()).status === "degraded");
  assert.deepEqual((await health()).unresponsive, ["sloppy"]);
  assert.match((await send("pid")).error.message, /answered nothing for 2 s.*--frozen-timeout/);
  await eventually(() => !isAlive(pid));
  assert.notEqual((await send("pid")).result.pid, pid);
  await eventually(async () => (await health()).status === "ok");
});

test("a silent call outlasts the limit for as long as its child answers pings", async (t) => {
  const gateway = await serveWithoutModule(t, { servers: { sloppy: SLOPPY }, flags: ["--frozen-timeout", "2"] });
  const client = await gateway.connect("child");
  const held = client.call("hold", { tag: "patient" });
  // The end of a child that froze later shows that the limit has passed.
  process.kill((await gateway.post("sloppy", { method: "pid" })).body.result.pid, "SIGSTOP");
  await gateway.post("sloppy", { method: "pid" });
  await client.call("release");
  assert.deepEqual(await held, { tag: "patient" });
});

test("clients that leave more than the allowance unread are dropped, and one that reads is not", async (t) => {
  const gateway = await serveSloppy(t);
  const neverRead = async (mebibytes) => {
    const headers = { ...JSON_ONLY, "Content-Type": "application/json" };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "large", params: { mebibytes } });
    const outgoing = request(gateway.urlOf("sloppy"), { method: "POST", headers }).on("error", () => {});
    t.after(() => outgoing.destroy());
    const [response] = await once(outgoing.end(body), "response");
    return response.on("error", () => {});
  };
  const unread = [await neverRead(20), await neverRead(20)];
  await eventually(() => gateway.log().includes("stopped reading"));
  const outcomes = await Promise.allSettled(unread.map((response) => response.toArray()));
  assert.deepEqual(outcomes.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
  assert.equal((await gateway.send("large", { mebibytes: 40 })).result.text.length, 40 * 1024 * 1024);
});
