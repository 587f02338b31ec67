import assert from "node:assert/strict";
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newDatabase, postgres } from "../store/database.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { needsPostgres } from "../support/postgres.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";
import { ask, bearer, openEvents, signIn, startListener } from "./support.js";

const ADMIN = { WORKFLOWS_ADMIN_TOKEN: "admin-token" };
const GATED = { name: "gated", steps: [{ id: "a", approval: true }] };
const VIEWER = ["viewer.js"];
const SERVE = ["cli.js", "serve", "--port", "0"];

const withEnv = (project, env) => ({ ...project, env: { ...project.env, ...env } });
const statusOf = async ({ url }, headers, path = "/api/runs") => (await ask(url + path, { headers })).status;

async function doctorOn(project) {
  const { findings } = JSON.parse((await stepgate(project, "doctor", "--json")).stdout);
  const { level, message } = findings.find(({ subject }) => subject === "Dashboard");
  return `${level}: ${message}`;
}

for (const [store, options, storeEnv] of [
  ["files", {}, async () => ({})],
  ["PostgreSQL", needsPostgres, async () => ({ WORKFLOWS_DATABASE_URL: (await newDatabase()).url })],
]) {
  const newProject = async () =>
    scratchProject({ env: { ...(await storeEnv()), WORKFLOWS_DASHBOARD: "on", WORKFLOWS_PORT: await freePort() } });

  test(`on ${store}, a holder that started without the token demands it until it is removed`, options, async (t) => {
    const project = await newProject();
    const agent = await startServer(t, project);
    const run = await agent.start(GATED);
    await agent.report(run, "a");
    const holder = { url: new URL(run.dashboard).origin };
    const events = await openEvents(t, holder);
    assert.deepEqual((await ask(`${holder.url}/api/session`)).body, { signed_in: false });

    const viewer = await startListener(t, project, VIEWER, ADMIN);
    assert.equal(viewer.url, holder.url);
    const approve = async (headers) =>
      (await ask(`${holder.url}/api/runs/${run.run_id}/approve`, { json: { step_id: "a" }, headers })).status;
    assert.deepEqual([await statusOf(holder), await approve(), await approve(bearer("admin-toke"))], [401, 401, 401]);
    await eventually(events.hasEnded);
    await viewer.stop();
    assert.equal(await approve(await signIn(holder)), 200);
    assert.equal(await statusOf(holder, bearer("admin-token")), 200);
    assert.match((await stepgate(project, "token")).stdout, /^An admin token guards these runs/);

    assert.match((await stepgate(project, "token", "remove")).stdout, /^The admin token is removed/);
    assert.equal(await statusOf(holder), 200);
    assert.match((await stepgate(project, "token")).stdout, /^No admin token is set/);
  });

  test(`on ${store}, the token and a sign-in outlast the holder that had the token`, options, async (t) => {
    const project = await newProject();
    const first = await startListener(t, project, VIEWER, ADMIN);
    const signedIn = await signIn(first);
    await startListener(t, project, VIEWER);
    await first.stop("SIGKILL");
    assert.equal(await eventually(() => statusOf(first)), 401);
    assert.equal(await statusOf(first, signedIn), 200);
  });
}

test("a server with no dashboard sets the token too, and the folder does not hold the token itself", async (t) => {
  const project = scratchProject();
  await (await startServer(t, project, ADMIN)).start(GATED);
  const file = join(project.runsDir, ".admin-token");
  assert.doesNotMatch(readFileSync(file, "utf8"), /admin-token/);
  if (process.platform !== "win32") assert.equal(statSync(file).mode & 0o777, 0o600);

  const gateway = await startListener(t, project, SERVE, { WORKFLOWS_TOKEN: "agent-token" });
  for (const path of ["/api/runs", "/api/runs/a.js", "/api/events", "/metrics", "/main.js"])
    assert.equal(await statusOf(gateway, bearer("agent-token"), path), 401, path);
  assert.ok((await ask(`${gateway.url}/health`, { headers: bearer("admin-token") })).body.available);
});

test("a new token ends the old one and its sign-ins, except in a process that was started with the old", async (t) => {
  const project = scratchProject();
  const [old, plain] = [await startListener(t, project, VIEWER, ADMIN), await startListener(t, project, VIEWER)];
  const signedIn = await signIn(plain);
  const fresh = await startListener(t, project, VIEWER, { WORKFLOWS_ADMIN_TOKEN: "new-token" });
  await eventually(() => fresh.log().includes("replaces another token"));
  const tries = (dashboard) =>
    Promise.all([bearer("admin-token"), bearer("new-token")].map((headers) => statusOf(dashboard, headers)));
  assert.deepEqual(await Promise.all([old, plain, fresh].map(tries)), [
    [200, 401],
    [401, 200],
    [401, 200],
  ]);
  assert.equal(await statusOf(plain, signedIn), 401);
  await stepgate(project, "token", "remove");
  assert.deepEqual([await statusOf(fresh), await statusOf(plain)], [401, 200]);
});

test("a damaged record keeps the dashboard shut, and says how to mend it", async (t) => {
  const project = scratchProject();
  writeFiles(project.runsDir, { ".admin-token": "" });
  const viewer = await startListener(t, project, VIEWER);
  assert.equal(await statusOf(viewer), 401);
  const { body } = await ask(`${viewer.url}/sign-in`, { json: { token: "admin-token" } });
  assert.match(body.refused.message, /damaged\. Run `stepgate token set`/);
  assert.match(await doctorOn(project), /^problem: .*damaged/);
  assert.equal((await stepgate(project, "token", "set")).code, 2);
  await stepgate(withEnv(project, ADMIN), "token", "set");
  assert.equal(await statusOf(viewer, bearer("admin-token")), 200);
});

test("a record that cannot be read closes the API, and leaves the page to say so", async (t) => {
  const project = scratchProject();
  writeFiles(project.runsDir, { ".admin-token/x": "" });
  const viewer = await startListener(t, project, VIEWER);
  assert.deepEqual([await statusOf(viewer), await statusOf(viewer, {}, "/")], [503, 200]);
  rmSync(join(project.runsDir, ".admin-token"), { recursive: true });
  assert.equal(await statusOf(viewer), 200);
});

test("a token that was set while the database was down is stored once it is back", needsPostgres, async (t) => {
  const project = scratchProject({ env: { WORKFLOWS_DATABASE_URL: (await newDatabase()).url } });
  const plain = await startListener(t, project, VIEWER);
  const server = await postgres();
  await server.halt();
  const guarded = await startListener(t, project, VIEWER, ADMIN).finally(() => server.start());
  assert.match(guarded.log(), /guards only this process so far/);
  assert.equal(await statusOf(guarded), 401);
  await eventually(async () => (await statusOf(plain)) === 401);
});

test("doctor tells a token that guards the runs from one that does not", async () => {
  const project = scratchProject();
  const admin = withEnv(project, ADMIN);
  assert.match(await doctorOn(project), /^ok: No admin token is set/);
  assert.match(await doctorOn(admin), /^problem: .*does not guard these runs yet.*stepgate token set/);
  await stepgate(admin, "token", "set");
  assert.match(await doctorOn(admin), /^ok: WORKFLOWS_ADMIN_TOKEN guards these runs/);
  assert.match(await doctorOn(withEnv(project, { WORKFLOWS_ADMIN_TOKEN: "other" })), /^warning: .*not the one in/);
});

test("serve warns when only one of the two tokens keeps anybody out", async (t) => {
  const project = scratchProject();
  const warns = async (env, pattern) => {
    const gateway = await startListener(t, project, SERVE, env);
    await eventually(() => pattern.test(gateway.log()));
  };
  await warns({ WORKFLOWS_TOKEN: "agent-token" }, /can approve its own steps/);
  await warns(ADMIN, /the tools under \/mcp are open/);
  await warns({}, /the tools under \/mcp are open/);
  await warns({ WORKFLOWS_TOKEN: "admin-token" }, /can approve its own steps/);
});
