import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { httpCall } from "../../src/blocks/http-call.ts";
import { VERSION } from "../../src/support/package.ts";
import { blockBench } from "../support/blocks.js";
import { eventually } from "../support/eventually.js";
import { mockServer, needsOpenssl, selfSignedCertificate } from "../support/mock-server.js";

const bench = blockBench({ env: { COLOUR: "red" } });
const call = (inputs, context) => bench.run(httpCall, inputs, context);

test("a call is a POST by default, under our own name, with the environment filled in", async (t) => {
  const { url, requests } = await mockServer(t, () => ({ ok: 1 }));
  const headers = { "X-Colour": `\${COLOUR}\${UNSET} é€` };
  const { outputs } = await call({ url: `${url}/\${COLOUR}?q=a b`, headers, json: [1, "é"] });
  const [request] = requests;
  assert.deepEqual([request.method, request.url, request.json], ["POST", "/red?q=a%20b", [1, "é"]]);
  assert.equal(request.headers["user-agent"], `stepgate/${VERSION}`);
  assert.equal(Buffer.from(request.headers["x-colour"], "latin1").toString(), "red é€");
  assert.deepEqual(
    { ...outputs, headers: outputs.headers["content-type"] },
    {
      status_code: 200,
      response_body: '{"ok":1}',
      response_json: { ok: 1 },
      headers: "application/json",
      success: true,
    },
  );
});

test("content is sent as it is, and a login in the URL as basic authentication", async (t) => {
  const { url, requests } = await mockServer(t, () => ({}));
  await call({ url: url.replace("//", "//me:p%40ss@"), method: "put", content: "a=é" });
  assert.deepEqual([requests[0].method, String(requests[0].body)], ["PUT", "a=é"]);
  assert.equal(requests[0].headers.authorization, `Basic ${btoa("me:p@ss")}`);
});

test("another status fails the block, keeps its outputs and is not retried", async (t) => {
  const { url, requests } = await mockServer(t, (_, response) => {
    response
      .writeHead(503, { "content-type": "text/plain; charset=latin1", "x-a": ["1", "2"] })
      .end('"\xe9"', "latin1");
  });
  const { outputs, failure, crashed } = await call({ url });
  assert.deepEqual([outputs.response_body, outputs.response_json, outputs.headers["x-a"]], ['"é"', null, "1, 2"]);
  assert.deepEqual([outputs.success, crashed, requests.length], [false, undefined, 1]);
  assert.match(failure, /503/);
});

test("redirects are followed, and credentials stay behind", async (t) => {
  const other = await mockServer(t, () => ({}));
  const { url, requests } = await mockServer(t, (request, response) => {
    const [status, location] = { "/": [307, "/next"], "/next": [302, other.url], "/loop": [302, "/loop"] }[request.url];
    response.writeHead(status, { location }).end();
  });
  await call({ url, json: { a: 1 }, headers: { Authorization: "a", "X-Api-Key": "b", "X-Trace": "c" } });
  assert.deepEqual([requests[1].json, requests[1].headers.authorization], [{ a: 1 }, "a"]);
  const { method, headers } = other.requests[0];
  assert.deepEqual(
    [method, headers.authorization, headers["x-api-key"], headers["x-trace"]],
    ["GET", undefined, undefined, "c"],
  );
  assert.equal((await call({ url, follow_redirects: "no" })).outputs.status_code, 307);
  assert.match((await call({ url: `${url}/loop` })).failure, /more than 20 times/);
});

test("a body is decompressed, and refused past 10 MiB however it arrives", async (t) => {
  const { url } = await mockServer(t, (request, response) => {
    const pour = () => response.write(Buffer.alloc(1 << 20));
    if (request.url === "/endless") response.on("drain", pour) && pour();
    else response.setHeader("content-encoding", "gzip").end(gzipSync("x".repeat(Number(request.url.slice(1)))));
  });
  assert.equal((await call({ url: `${url}/3` })).outputs.response_body, "xxx");
  for (const path of ["/endless", "/11000000"])
    assert.match((await call({ url: url + path })).failure, /limit of 10 MiB/);
});

test("a stalled body times out, and a cancel hangs up", async (t) => {
  let closed = 0;
  const { url, requests } = await mockServer(t, (_, response) => void response.on("close", () => closed++).write("x"));
  const cancel = new AbortController();
  const cancelled = call({ url }, { signal: cancel.signal });
  await eventually(() => requests.length > 0);
  cancel.abort(new Error("cancelled"));
  await assert.rejects(cancelled, /cancelled/);
  await eventually(() => closed === 1);
  const { failure, crashed } = await call({ url: `${url}/?key=private`, timeout: 1 });
  assert.deepEqual([failure, crashed], [`POST ${url}/ timed out after 1 s.`, true]);
});

test("a certificate is checked unless verify_ssl is off", needsOpenssl, async (t) => {
  const { url } = await mockServer(t, () => ({}), selfSignedCertificate());
  assert.equal((await call({ url, verify_ssl: false })).outputs.success, true);
  assert.match((await call({ url })).failure, /self.signed/);
});

test("a malformed request is not sent", async (t) => {
  const { url, requests } = await mockServer(t, () => ({}));
  assert.match((await call({ url, headers: { a: "1\r\nb: 2" } })).failure, /invalid a header/);
  assert.match((await call({ url, json: {}, content: "" })).failure, /not both/);
  assert.match((await call({ url: "/path" })).failure, /not an http/);
  assert.equal(requests.length, 0);
});

test("a template's value cannot name a variable of the server", async (t) => {
  const { url, requests } = await mockServer(t, () => ({}));
  const v = `\${COLOUR}`;
  const written = { url: "{{ inputs.url }}", headers: { a: "a {{ inputs.v }}" } };
  await bench.runTemplate(httpCall, written, { url: `${url}/?q=${v}`, v });
  assert.deepEqual([requests[0].url, requests[0].headers.a], [`/?q=${v}`, `a ${v}`]);
});

test("a value cannot copy a header's variable into the address", async (t) => {
  const { url, requests } = await mockServer(t, () => ({}));
  const v = `\${COLOUR}`;
  await bench.runTemplate(httpCall, { url: `${url}/?q={{ inputs.v }}`, headers: { a: v } }, { v });
  assert.equal(requests[0].url, `/?q=${v}`);
  assert.notEqual(requests[0].headers.a, v);
});
