import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { agentProject } from "../agents/support.js";
import { POSIX } from "../gates/gated.js";
import { eventually } from "../support/eventually.js";
import { dist } from "../support/server.js";

const withoutClients = (env) => agentProject({ claude: false, env: { WORKFLOWS_DASHBOARD: "on", ...env } });
const AT_A_TERMINAL = "--import=data:text/javascript,process.stdout.isTTY=true";

function begin(t, { cwd, env }, pace, nodeOptions = []) {
  const child = spawn(process.execPath, [...nodeOptions, dist("cli.js"), "demo", "--pace", pace], { cwd, env });
  const exited = once(child, "exit");
  t.after(() => child.kill());
  let printed = "";
  child.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  const interrupt = () => child.kill("SIGINT") && exited;
  return { interrupt, says: (pattern) => eventually(() => pattern.exec(printed) ?? undefined) };
}

test("the demo shows a loop, a refused short cut, a kill, a diff and a proof, and touches nothing", POSIX, async () => {
  const project = withoutClients();
  const folders = [project.home, project.cwd, project.env.TMPDIR];
  const before = folders.map((folder) => readdirSync(folder));
  project.env.WORKFLOWS_RUNS_DIR = join(project.home, "runs");
  project.env.WORKFLOWS_NOTIFY_COMMAND = `touch '${project.home}/told'`;
  const { code, stdout, stderr } = await project.cli("demo", "--pace", "0");
  assert.deepEqual([code, stderr], [0, ""]);
  assert.match(
    stdout,
    /http:\/\/127\.0\.0\.1:\d+.*tasks\[1\].*refused.*No test shows the change.*tasks\[2\].*SIGKILL.*\+ +return 500 \*.*stepgate approve.*Proved.*retries a 503\. Before.*2 shown, 0 broken/s,
  );
  assert.deepEqual(
    folders.map((folder) => readdirSync(folder)),
    before,
  );
});

test(
  "at a terminal the person decides on the page, which stays up until an interrupt clears all away",
  POSIX,
  async (t) => {
    const project = withoutClients();
    const demo = begin(t, project, "0.5", [AT_A_TERMINAL]);
    // One wait for the whole play would run out on a busy machine.
    for (const scene of [/tasks\[1\]/, /attempt 2/, /tasks\[2\]/, /SIGKILL/, /hand-over/]) await demo.says(scene);
    const [, page, id] = await demo.says(/Approve or reject it at (\S+)\/#\/runs\/(\w+)/);
    const response = await fetch(`${page}/api/runs/${id}/approve`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ step_id: "hand-over" }),
    });
    assert.equal(response.status, 200, await response.text());
    const [shown] = await demo.says(/^.*Proved.*stays up/s);
    assert.doesNotMatch(shown, /\$ stepgate approve/);
    await demo.interrupt();
    assert.deepEqual(readdirSync(project.env.TMPDIR), []);
    await assert.rejects(fetch(page));
  },
);

test("an interrupt in the middle of the run leaves nothing behind", POSIX, async (t) => {
  const project = withoutClients();
  const demo = begin(t, project, "1");
  await demo.says(/scripted is working/);
  await demo.interrupt();
  assert.deepEqual(readdirSync(project.env.TMPDIR), []);
});
