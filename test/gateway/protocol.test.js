import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { Reply } from "../../src/http/gateway/reply.ts";
import { ask } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { HELLO, serve } from "./support.js";

const PING = { method: "ping" };
/** For the tests that need no flags. */
const shared = await serve({ after });

async function openSession(gateway) {
  const { headers } = await gateway.post("module", { method: "initialize", params: HELLO });
  return { "Mcp-Session-Id": headers["mcp-session-id"] };
}

async function listen(t, gateway, headers) {
  const stream = await fetch(gateway.urlOf("module"), { headers });
  t.after(() => stream.body.cancel().catch(() => {}));
}

test("a session belongs to one server, and ends when it is deleted", async () => {
  const session = await openSession(shared);
  assert.deepEqual((await shared.post("module", PING, session)).body, { jsonrpc: "2.0", id: 1, result: {} });
  assert.equal((await shared.post("workflow", PING, session)).status, 404);
  assert.equal((await ask(shared.urlOf("module"), { method: "DELETE", headers: session })).status, 200);
  assert.equal((await shared.post("module", PING, session)).status, 404);
  assert.equal((await shared.post("module", PING)).status, 200);
});

test("each client gets the protocol version that it asks for, or the latest", async () => {
  const agreed = async (protocolVersion) =>
    (await shared.post("module", { method: "initialize", params: { ...HELLO, protocolVersion } })).body.result
      .protocolVersion;
  assert.equal(await agreed("2025-03-26"), "2025-03-26");
  assert.equal(await agreed("2025-06-18"), "2025-06-18");
  assert.equal(await agreed("1999-01-01"), await agreed("2999-01-01"));
  assert.equal((await shared.post("module", PING, { "MCP-Protocol-Version": "2999-01-01" })).status, 400);
});

test("a batch is answered whole, and a malformed or oversized message is refused", async () => {
  const post = (body) => ask(shared.urlOf("module"), { body, headers: { "Content-Type": "application/json" } });
  const batch = [0, "0"].map((id) => ({ jsonrpc: "2.0", id, ...PING }));
  const { body } = await post(JSON.stringify([...batch, { jsonrpc: "2.0", method: "notifications/initialized" }]));
  assert.deepEqual(new Set(body.map(({ id }) => id)), new Set([0, "0"]));

  assert.equal((await post("{")).body.error.code, -32700);
  for (const text of ["[]", "null", "{}", '{"jsonrpc":"2.0","id":1,"method":"ping","params":{"_meta":1}}'])
    assert.equal((await post(text)).body.error.code, -32600, text);
  const oversized = await post(" ".repeat(17 * 1024 * 1024));
  assert.deepEqual([oversized.status, oversized.body.error.message], [413, "The body is over the limit of 16 MiB."]);
  assert.equal((await ask(shared.urlOf("module"))).status, 405);
});

test("a very deeply nested message is answered, and the child carries on", async () => {
  const body = `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`;
  const answer = await ask(shared.urlOf("child"), { body, headers: { "Content-Type": "application/json" } });
  // Newer versions of Node can write JSON of any depth, so they pass it on.
  if (answer.body.error) assert.match(answer.body.error.message, /cannot be passed on/);
  else assert.deepEqual(answer.body.result, {});
  assert.deepEqual((await shared.post("child", PING)).body.result, {});
});

test("abandoned sessions make room, and a newcomer is refused only when all are in use", async (t) => {
  const gateway = await serve(t, { flags: ["--max-sessions", "2"] });
  const kept = await openSession(gateway);
  await listen(t, gateway, kept);
  const abandoned = await openSession(gateway);
  await listen(t, gateway, await openSession(gateway));
  assert.equal((await gateway.post("module", PING, abandoned)).status, 404);

  const { status, body } = await gateway.post("module", { method: "initialize", params: HELLO });
  assert.deepEqual([status, body.refused.code], [503, "limit_exceeded"]);
  assert.match(body.error.message, /Too many sessions.*--max-sessions/);
  assert.equal((await gateway.post("module", PING, kept)).status, 200);
});

test("an idle session is closed, unless its client is listening", async (t) => {
  const gateway = await serve(t, { flags: ["--idle-timeout", "1"] });
  const listening = await openSession(gateway);
  await listen(t, gateway, listening);
  const idle = await openSession(gateway);
  await eventually(async () => (await ask(`${gateway.url}/metrics`)).body.includes("stepgate_gateway_sessions 1\n"));
  assert.equal((await gateway.post("module", PING, idle)).status, 404);
  assert.equal((await gateway.post("module", PING, listening)).status, 200);
});

test("a silent call turns into a stream, so that the client hears something well within a minute", async (t) => {
  const server = createServer((request, response) => {
    t.mock.timers.enable({ apis: ["setTimeout"] });
    const reply = new Reply(request, response, 1, false);
    t.mock.timers.tick(15_000);
    t.mock.timers.reset();
    reply.settle("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { body } = await ask(`http://127.0.0.1:${server.address().port}`);
  assert.equal(body, ": alive\n\nevent: message\ndata: {}\n\n");
});

test("a cancelled request's POST ends as an empty stream, or with an error if the client takes only JSON", async () => {
  const session = await openSession(shared);
  const observer = await shared.connect("module");
  const cancelled = async (Accept) => {
    const answer = shared.post("module", { method: "tools/call", params: { name: "hold" } }, { ...session, Accept });
    await eventually(async () => (await observer.call("state")).held === 1);
    const notice = { id: undefined, method: "notifications/cancelled", params: { requestId: 1, reason: "Enough" } };
    assert.equal((await shared.post("module", notice, session)).status, 202);
    const { status, headers, body } = await answer;
    return [status, headers["content-type"], body];
  };
  const error = { jsonrpc: "2.0", id: 1, error: { code: -32800, message: "Enough" } };
  assert.deepEqual(await cancelled("application/json"), [200, "application/json", error]);
  assert.deepEqual(await cancelled("application/json, text/event-stream"), [200, "text/event-stream", ": alive\n\n"]);
});
