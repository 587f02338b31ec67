import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { callerIn } from "../../src/http/accounts.ts";
import { readSettings } from "../../src/support/settings.ts";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { ask, startListener, TOKENS } from "./support.js";

test("only the server's own names and origin are answered", async (t) => {
  const env = { WORKFLOWS_ALLOWED_HOSTS: "Gate.Example.test" };
  const { url, port } = await startListener(t, scratchProject({ env }), ["viewer.js"]);
  const cases = [
    [200, {}],
    [200, { Host: `localhost:${port}`, Origin: `http://localhost:${port}` }],
    [200, { Host: "[::1]:9" }],
    [200, { Host: "gate.example.test", Origin: "https://gate.example.test" }],
    [200, { Origin: "https://gate.example.test" }],
    [403, { Host: "other.test" }],
    [403, { Host: "localhost.other.test" }],
    [403, { Host: "127.0.0.1.other.test" }],
    [403, { Host: "other.test@localhost" }],
    [403, { Host: "192.0.2.1" }],
    [403, { Origin: "http://127.0.0.1:1" }],
    [403, { Origin: `https://127.0.0.1:${port}` }],
    [403, { Origin: "null" }],
    [403, { Host: "gate.example.test", Origin: "https://gate.example.test:8443" }],
    [400, { Host: "localhost:99999" }],
  ];
  for (const [status, headers] of cases)
    assert.equal((await ask(`${url}/api/runs`, { headers })).status, status, JSON.stringify(headers));
});

test("a connection is the account's own only if an open socket of its, or of root's, made it", () => {
  const row = (from, to, uid, inode = 7) =>
    `  0: 0100007F:${from} 0100007F:${to} 01 0:0 00:0 0  ${uid}  0 ${inode} 1\n`;
  const [listening, accepted] = [row("1E61", "0000", 1000), row("1E61", "C000", 1000)];
  for (const [caller, ...rows] of [
    ["own", listening, accepted, row("C000", "1E61", 1000)],
    ["own", listening, accepted, row("C000", "1E61", 0)],
    ["other", listening, accepted, row("C000", "1E61", 1001), row("C001", "1E61", 1000)],
    ["other", listening, accepted, row("C000", "1E61", 0, 0)],
    ["other", listening],
    ["elsewhere", listening, accepted],
    ["elsewhere"],
  ])
    assert.equal(callerIn(rows.join(""), { localPort: 0x1e61, remotePort: 0xc000, uid: 1000 }), caller, rows.join(""));
  for (const hungUp of [{ localPort: 0x1e61 }, {}])
    assert.equal(callerIn(listening, { ...hungUp, uid: 1000 }), "other");
});

const AS_ROOT = { skip: (process.platform !== "linux" || process.getuid() !== 0) && "it needs a second account" };

test("another account of the machine needs a token, for the runs and for the tools", AS_ROOT, async (t) => {
  const statusFor = async (url, token) => {
    const script = `process.setuid(65534); fetch("${url}", { headers: { Authorization: "Bearer ${token}" } }).then((r) => console.log(r.status))`;
    return Number((await promisify(execFile)(process.execPath, ["-e", script], { env: {} })).stdout);
  };
  for (const [env, statuses] of [
    [{}, [403, 403]],
    [TOKENS, [200, 404]],
  ]) {
    const { url } = await startListener(t, scratchProject({ env }), ["cli.js", "serve", "--port", "0"]);
    assert.deepEqual(
      [await statusFor(`${url}/api/runs`, "admin-token"), await statusFor(`${url}/mcp/none`, "agent-token")],
      statuses,
    );
  }
});

test("every answer forbids framing and foreign scripts, and none allows another origin", async (t) => {
  const { url } = await startListener(t, scratchProject(), ["viewer.js"]);
  for (const [path, options] of [["/api/runs"], ["/nothing"], ["/api/runs", { method: "OPTIONS" }]]) {
    const { headers } = await ask(url + path, options);
    assert.match(headers["content-security-policy"], /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.equal(headers["access-control-allow-origin"], undefined);
  }
});

test("a body must be a JSON object of a bounded size", async (t) => {
  const { url } = await startListener(t, scratchProject(), ["viewer.js"]);
  const cancel = async (body, more) => {
    const headers = { "Content-Type": "application/json; charset=utf-8", ...more };
    const answer = await ask(`${url}/api/runs/run_0123456789/cancel`, { method: "POST", body, headers });
    return `${answer.status} ${answer.body.refused.code}`;
  };
  const large = " ".repeat(17 * 1024 * 1024);
  assert.equal(await cancel("{}", { "Content-Type": "text/plain" }), "415 invalid_arguments");
  assert.equal(await cancel("{"), "400 invalid_arguments");
  assert.equal(await cancel("[]"), "400 invalid_arguments");
  assert.equal(await cancel(large), "413 limit_exceeded");
  assert.equal(await cancel(large, { "Transfer-Encoding": "chunked" }), "413 limit_exceeded");
  assert.equal(await cancel(""), "404 unknown_run");
  assert.equal(await cancel("\uFEFF{}\r\n"), "404 unknown_run");
});

test("binding off loopback takes two different tokens", async () => {
  const host = { WORKFLOWS_HOST: "0.0.0.0" };
  const refusal = /WORKFLOWS_HOST .* WORKFLOWS_TOKEN and WORKFLOWS_ADMIN_TOKEN must both be set, and must differ/;
  for (const tokens of [
    {},
    { WORKFLOWS_TOKEN: "a" },
    { WORKFLOWS_ADMIN_TOKEN: "a" },
    { WORKFLOWS_TOKEN: "a", WORKFLOWS_ADMIN_TOKEN: "a" },
  ])
    assert.throws(() => readSettings({ ...host, ...tokens }), refusal);
  assert.equal(readSettings({ ...host, ...TOKENS }).http.host, "0.0.0.0");
  assert.equal(readSettings({ WORKFLOWS_HOST: "[::1]" }).http.host, "::1");

  const { code, stderr } = await stepgate(scratchProject({ env: host }), "serve", "--port", "0");
  assert.equal(code, 2);
  assert.match(stderr, refusal);
});

test("a malformed host list or token stops the start, and the token is not echoed", () => {
  assert.throws(() => readSettings({ WORKFLOWS_ALLOWED_HOSTS: "https://a.test" }), /WORKFLOWS_ALLOWED_HOSTS must be/);
  assert.throws(() => readSettings({ WORKFLOWS_TOKEN: "pässword" }), { message: /^WORKFLOWS_TOKEN must be [^ä]*$/ });
});
