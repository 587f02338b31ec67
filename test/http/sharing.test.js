import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { fingerprint } from "../../src/http/peers.ts";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { scratchProject } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { ask, bearer, startListener, TOKENS } from "./support.js";

const FLOW = { name: "one", steps: [{ id: "a" }] };
const onPort = (port) => ({ WORKFLOWS_DASHBOARD: "on", WORKFLOWS_PORT: String(port) });
const portFile = ({ runsDir }) => join(runsDir, ".web-port");

// A search would move on to ports that belong to others, so these tests take two neighbours that are known to be free.
async function holdPort(t, onConnection) {
  for (;;) {
    const holder = createServer((socket) => onConnection(socket.on("error", () => {}).resume()));
    await once(holder.listen(0, "127.0.0.1"), "listening");
    const { port } = holder.address();
    t.after(() => holder.close());
    const next = createServer().listen(port + 1, "127.0.0.1");
    if (!(await once(next, "listening").catch(() => false))) continue;
    await once(next.close(), "close");
    return { port, release: () => once(holder.close(), "close") };
  }
}

test("servers of the same runs share one port, and each takes it over in turn", async (t) => {
  const port = await freePort();
  const project = scratchProject({ env: { ...onPort(port), ...TOKENS } });
  const first = await startListener(t, project, ["viewer.js"]);
  const [second, third] = await Promise.all([startServer(t, project), startServer(t, project)]);
  for (const server of [second, third]) {
    const { run_id, dashboard } = await server.start(FLOW);
    assert.equal(dashboard, `${first.url}/#/runs/${run_id}`);
  }
  const listsBoth = async () =>
    (await ask(`${first.url}/api/runs`, { headers: bearer("admin-token") })).body.total === 2;

  await first.stop("SIGKILL");
  await eventually(listsBoth);
  await second.close();
  await eventually(listsBoth);
  await eventually(() => readFileSync(portFile(project), "utf8") === String(port));
  assert.ok((await third.start(FLOW)).dashboard.startsWith(first.url));
  await third.close();
  assert.equal(existsSync(portFile(project)), false);
});

test("a dashboard that is too busy to answer still gives start_workflow its link", async (t) => {
  const project = scratchProject({ env: onPort(await freePort()) });
  const busy = await startListener(t, project, ["viewer.js"]);
  process.kill(busy.pid, "SIGSTOP");
  const started = startServer(t, project).then((server) => server.start(FLOW));
  const { dashboard } = await started.finally(() => process.kill(busy.pid, "SIGCONT"));
  assert.equal(new URL(dashboard).origin, busy.url);
});

test("a dashboard of other runs is not shared", async (t) => {
  const { port, release } = await holdPort(t, () => {});
  await release();
  await startListener(t, scratchProject(), ["viewer.js"], onPort(port));
  const other = await startListener(t, scratchProject(), ["cli.js", "viewer"], onPort(port));
  assert.equal(Number(other.port), port + 1);
});

for (const [manner, behave] of Object.entries({
  "never answers": () => {},
  "hangs up": (socket) => socket.destroy(),
  "speaks another protocol": (socket) => socket.end("SSH-2.0\r\n"),
})) {
  test(`a program on the port that ${manner} is passed over`, async (t) => {
    const { port } = await holdPort(t, behave);
    const project = scratchProject({ env: onPort(port) });
    const server = await startServer(t, project);
    assert.equal((await server.start(FLOW)).status, "running");
    const link = await eventually(async () => (await server.start(FLOW)).dashboard);
    assert.equal(Number(new URL(link).port), port + 1);
    assert.equal(readFileSync(portFile(project), "utf8"), String(port + 1));
  });
}

test("a port file that cannot be written costs neither the dashboard nor a tool call", async (t) => {
  const project = scratchProject({
    files: { "runs/.web-port/x": "" },
    env: { ...onPort(0), WORKFLOWS_RUNS_DIR: "runs" },
  });
  const server = await startServer(t, project);
  const { origin } = new URL(await eventually(async () => (await server.start(FLOW)).dashboard));
  assert.equal((await ask(`${origin}/api/runs`)).status, 200);
  assert.equal((await ask(`${origin}/mcp/workflow`, { json: { jsonrpc: "2.0", id: 1, method: "ping" } })).status, 404);
});

test("the same database is the same runs, and its password is no part of that", async () => {
  const of = (databaseUrl, runsDir = "/a") => fingerprint({ databaseUrl, runsDir });
  assert.equal(await of("postgres://me:one@db/runs"), await of("postgres://me:t@wo@db/runs", "/b"));
  assert.equal(await of("postgres://db/runs?password=one"), await of("postgres://db/runs?password=two"));
  assert.notEqual(await of("postgres://me:one@db/runs"), await of("postgres://me:one@db/other"));
  assert.notEqual(await of("postgres://db:5432/runs?user=a@b"), await of("postgres://db:5432/other?user=a@b"));
});

test("two accounts with one database each get a dashboard that answers them", async () => {
  const team = { databaseUrl: "postgres://team@db/runs" };
  assert.notEqual(await fingerprint(team, 1000), await fingerprint(team, 1001));
});
