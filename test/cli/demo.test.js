import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { scratchProject } from "../support/scratch.js";
import { dist, stepgate } from "../support/server.js";

const withDashboard = () => scratchProject({ env: { WORKFLOWS_DASHBOARD: "on" } });

test("the demo shows a refused skip, a retry, a kill and resume, and a jump, and leaves nothing behind", async () => {
  const project = withDashboard();
  const { code, stdout } = await stepgate(project, "demo", "--pace", "0");
  assert.equal(code, 0);
  assert.match(
    stdout,
    /http:\/\/127\.0\.0\.1:\d+.*step_not_active.*last attempt at "read-docs" failed.*SIGKILL.*3 of 6.*sent the run back.*run is complete/s,
  );
  assert.equal(stdout.match(/Refused/g).length, 1);
  assert.deepEqual(readdirSync(project.env.TMPDIR), []);
  assert.equal(existsSync(project.runsDir), false);
});

test("the demo's link outlives the killed server, and an interrupt clears everything away", async (t) => {
  const { cwd, env } = withDashboard();
  const demo = spawn(process.execPath, [dist("cli.js"), "demo", "--pace", "0.4"], { cwd, env });
  const exited = once(demo, "exit");
  t.after(() => demo.kill());
  let printed = "";
  demo.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  await eventually(() => printed.includes("A new server starts"));
  const api = new URL("/api/runs", /http:\S+/.exec(printed)[0]);
  const { runs } = await eventually(async () => (await fetch(api)).json());
  assert.equal(runs[0].title, "Retry failed uploads");

  demo.kill("SIGINT");
  await exited;
  assert.deepEqual(readdirSync(env.TMPDIR), []);
  await assert.rejects(fetch(api));
});
