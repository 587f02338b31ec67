// Processes that share a runs folder, and for whom a pid is not enough to tell who is alive.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { readdirSync, utimesSync } from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { newOwner, startOf } from "../../src/process/identity.ts";
import { RunsFolder } from "../../src/store/files/folder.ts";
import { Heartbeats } from "../../src/store/files/heartbeats.ts";
import { agentProject } from "../agents/support.js";
import { hasEnded, POSIX, startGated } from "../gates/gated.js";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { startServer, stepgate } from "../support/server.js";

const UNSHARE = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"];
const needsNamespaces = {
  skip: spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"]).status !== 0 && "pid namespaces are not available",
};
const DOCUMENTS = [
  blocksDocument([shell("slow", "echo began >> log; until [ -e go ]; do sleep 0.05; done")]),
  blocksDocument([shell("own", "true")], { name: "own" }),
];

const inContainer = (project, first = "") => ({
  ...project,
  node: [...UNSHARE, "sh", "-c", `${first} exec "$0" "$@"`, process.execPath],
});
/** The round that starts this job has first looked at every other. */
const makesRound = async (server) => server.jobWhen(await server.submit("own"), "completed");

function ageHeartbeats({ runsDir }, ms = 20_000) {
  const [folder, then] = [join(runsDir, ".owners"), new Date(Date.now() - ms)];
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), then, then);
}

test("a command runs once beside a server in another container, which kills nothing", needsNamespaces, async (t) => {
  const project = projectWith(DOCUMENTS);
  // Bystanders lead process groups under the low pids that the other container's command has.
  const bystanders = "for n in $(seq 60); do (setsid sleep 600 || echo killed >> log) >/dev/null 2>&1 & done;";
  const idle = await startAutomation(t, inContainer(project, bystanders), { WORKFLOWS_JOB_QUEUE_WORKERS: "2" });
  const busy = await startAutomation(t, inContainer(project));
  const running = busy.call("execute_workflow", { workflow: "test" });
  await eventually(() => project.lines("log").length > 0);
  await makesRound(idle);
  await makesRound(await startAutomation(t, project));
  writeFiles(project.cwd, { go: "" });
  assert.equal((await running).status, "success");
  assert.deepEqual(project.lines("log"), ["began"]);
});

test("the job of a container that was killed is taken over", needsNamespaces, async (t) => {
  const project = projectWith(DOCUMENTS);
  const killed = await startAutomation(t, inContainer(project));
  const job = await killed.submit("test");
  await eventually(() => project.lines("log").length > 0);
  await killed.kill();
  ageHeartbeats(project);
  writeFiles(project.cwd, { go: "" });
  await (await startAutomation(t, project)).jobWhen(job, "completed");
  assert.deepEqual(project.lines("log"), ["began", "began"]);
});

for (const [when, silentMs] of [
  ["in a container that was killed", 20_000],
  ["before the machine was restarted", (uptime() + 60) * 1000],
]) {
  test(`resume finds an unattended run that was carried ${when}`, POSIX, async (t) => {
    const project = agentProject({
      workflow: { steps: [{ id: "work" }] },
      script: { work: [{ until: "never" }, {}] },
      // Under another host name, as after a restart, the carrier's pid says nothing.
      env: { NODE_OPTIONS: `--import=${new URL("../teams/as-host.js", import.meta.url)}`, TEST_HOST: "before" },
    });
    const carrier = project.begin(t, "run", "flow.yaml", "--agent", "scripted");
    await project.started(1);
    const later = { ...project, env: { ...project.env, TEST_HOST: "after" } };
    assert.match((await stepgate(later, "resume", "--all")).stderr, /No unattended run is left/);
    await carrier.kill();
    ageHeartbeats(project, silentMs);
    assert.match((await stepgate(later, "resume", "--all")).stdout, /"status":"completed"/);
    assert.match(project.starts()[1].prompt, /An agent before you was interrupted/);
  });
}

test("an owner in another container gets a second look after a sleep that uptime did not count", {
  skip: process.platform !== "linux" && "only Linux names its boot",
}, () => {
  const runsDir = scratchFolder({ ".owners/asleep": "", ".owners/rebooted": "" });
  ageHeartbeats({ runsDir }, (uptime() + 3600) * 1000);
  const roster = new Heartbeats(new RunsFolder(runsDir));
  const owner = { ...newOwner(), pidSpace: "another" };
  assert.equal(roster.isAlive({ ...owner, worker: "asleep" }), true);
  assert.equal(roster.isAlive({ ...owner, worker: "rebooted", started: "00000000-1" }), false);
  assert.equal(roster.isAlive({ ...owner, worker: "exited" }), false);
});

test("off Linux, a dead owner's command is ended and run again though a stranger has its pid", POSIX, async (t) => {
  const stranger = spawn("sleep", ["600"]);
  t.after(() => stranger.kill());
  const command = "[ -e go ] || { sleep 600 & echo $! > child; wait; }";
  const preloads = scratchFolder({
    "mac.cjs": 'Object.defineProperty(process, "platform", { value: "darwin" });',
    "pid.cjs": `Object.defineProperty(process, "pid", { value: ${stranger.pid} });`,
  });
  const preloading = (...names) => ({ NODE_OPTIONS: names.map((name) => `-r ${join(preloads, name)}`).join(" ") });
  const gated = await startGated(t, [{ id: "fix" }, { id: "build", type: "Shell", inputs: { command } }]);
  const owner = await startServer(t, gated.project, preloading("mac.cjs", "pid.cjs"));
  await gated.server.close();
  owner.report(gated.run, "fix").catch(() => {});
  const stray = await gated.child();
  await owner.kill();
  ageHeartbeats(gated.project);
  gated.write({ go: "" });

  const next = await startServer(t, gated.project, preloading("mac.cjs"));
  await hasEnded(stray);
  await eventually(async () => (await next.status(gated.run)).status === "completed");
  assert.notEqual(startOf(stranger.pid), undefined);
});
