// What a terminal does to `stepgate run`: its keys, its signals, and its going away.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { findProgram, needs } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { dist } from "../support/server.js";
import { agentProject } from "./support.js";

const RUN = ["run", "flow.yaml", "--agent", "scripted"];
const SCRIPT = process.platform === "linux" && findProgram(["script"]);
const WITH_TERMINAL = process.platform === "linux" ? needs("script", SCRIPT) : { skip: "It needs Linux's script" };
const APPROVAL = { workflow: { steps: [{ id: "a", approval: true }] } };

/** Runs a shell line in a terminal of its own. */
function atTerminal(t, { cwd, env }, line) {
  const child = spawn(SCRIPT, ["-qec", line, "/dev/null"], { cwd, env: { ...env, SHELL: "/bin/sh", TERM: "xterm" } });
  let screen = "";
  child.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  t.after(() => child.kill("SIGKILL"));
  return {
    ended: once(child, "close").then(([code]) => ({ code, screen })),
    shows: (text) => eventually(() => screen.includes(text)),
    type: (keys) => child.stdin.write(keys),
  };
}

test("Ctrl-C, which reaches the whole process group, fails nothing that Git is doing", async (t) => {
  const project = agentProject({
    workflow: { steps: [{ id: "a" }] },
    files: { ".gitattributes": "slow.txt filter=slow", "slow.txt": "" },
    git: true,
  });
  const [began, go] = ["began", "go"].map((name) => join(scratchFolder(), name));
  project.shell(`git config filter.slow.smudge 'touch ${began}; until [ -e ${go} ]; do sleep 0.05; done; cat'`);
  const { cwd, env } = project;
  const child = spawn(process.execPath, [dist("cli.js"), ...RUN], { cwd, env, detached: true });
  const ended = once(child, "close");
  t.after(() => writeFileSync(go, ""));
  await eventually(() => existsSync(began));
  process.kill(-child.pid, "SIGINT");
  await once(child.stdout, "data");
  writeFileSync(go, "");
  await ended;
  const { results } = await project.carry("resume", "--all");
  assert.deepEqual(
    results.map(({ status }) => status),
    ["completed"],
  );
});

test("a run with no terminal, as under nohup, outlasts a hang-up", async (t) => {
  const project = agentProject({ workflow: { steps: [{ id: "a" }] }, script: { a: { until: "go" } } });
  const carrying = project.begin(t, ...RUN);
  await project.started(1);
  const ended = carrying.kill("SIGHUP");
  project.release("go");
  assert.equal((await ended).code, 0);
});

test("Ctrl-D leaves a decision for later, and another door can then make it", WITH_TERMINAL, async (t) => {
  const project = agentProject(APPROVAL);
  const terminal = atTerminal(t, project, `stepgate ${RUN.join(" ")}`);
  await terminal.shows("[l]ater?");
  terminal.type("\u0004");
  await terminal.shows("Left for later.");
  await project.cli("approve", project.starts()[0].run, "a");
  const { code, screen } = await terminal.ended;
  assert.equal(code, 0);
  assert.doesNotMatch(screen, /aborted|> /);
});

test("nothing is asked when the tasks came on standard input", WITH_TERMINAL, async (t) => {
  const project = agentProject({ workflow: { ...APPROVAL.workflow, inputs: { bug: {} } } });
  const terminal = atTerminal(t, project, `echo One | stepgate ${RUN.join(" ")} --each -`);
  await terminal.shows("To decide: stepgate show");
  await project.cli("approve", project.starts()[0].run, "a");
  const { code, screen } = await terminal.ended;
  assert.deepEqual([code, screen.includes("[a]pprove")], [0, false]);
});

/** Runs a step that fails, at a terminal, and opens the page meanwhile. */
async function withPageOpened(t, lineOf, isOpened = true) {
  const project = agentProject({
    workflow: { steps: [{ id: "a", max_attempts: 1 }] },
    script: { a: { until: "go", exit: 1 } },
    env: { WORKFLOWS_DASHBOARD: "on" },
  });
  const terminal = atTerminal(t, project, lineOf(`stepgate ${RUN.join(" ")}`));
  await project.started(1);
  const url = `http://127.0.0.1:${readFileSync(join(project.runsDir, ".web-port"))}/api/runs`;
  if (isOpened) await ask(url);
  project.release("go");
  return { ...terminal, url };
}

test("a command that was typed keeps its page up until Ctrl-C, and its exit code", WITH_TERMINAL, async (t) => {
  const terminal = await withPageOpened(t, (command) => `exec ${command}`);
  await terminal.shows("until you press Ctrl-C");
  assert.equal((await ask(terminal.url)).body.runs[0].status, "failed");
  terminal.type("\u0003");
  const { code, screen } = await terminal.ended;
  assert.equal(code, 1);
  assert.match(screen, /"status":"failed".*stays up/s);
});

for (const [when, lineOf, isOpened] of [
  ["in a script", (command) => `${command}; exit $?`],
  ["with --no-wait", (command) => `exec ${command} --no-wait`],
  ["with its results in a file", (command) => `exec ${command} > results`],
  ["if nobody opened the page", (command) => `exec ${command}`, false],
])
  test(`a command does not stay for its page ${when}`, WITH_TERMINAL, async (t) => {
    const { code, screen } = await (await withPageOpened(t, lineOf, isOpened)).ended;
    assert.equal(code, 1);
    assert.doesNotMatch(screen, /stays up/);
    assert.match(screen, /stepgate viewer/);
  });

test("nothing is asked when the question would go to a log", WITH_TERMINAL, async (t) => {
  const project = agentProject(APPROVAL);
  const terminal = atTerminal(t, project, `stepgate ${RUN.join(" ")} 2>log`);
  const { run } = await project.started(1);
  await eventually(async () => (await project.show(run)).status === "waiting");
  await project.cli("approve", run, "a");
  assert.equal((await terminal.ended).code, 0);
  assert.doesNotMatch(project.shell("cat log"), /\[a\]pprove/);
});

test(
  "the question says which steps an approval skips, and how an expected failure failed",
  WITH_TERMINAL,
  async (t) => {
    const verify = { run: "echo no such function; false", expect: "failure" };
    const route = { key: "size", pass: "large", to: { small: "ship" } };
    const project = agentProject({
      workflow: { steps: [{ id: "plan", approval: true, verify, route }, { id: "build" }, { id: "ship" }] },
      script: { plan: { output: { size: "small" } } },
    });
    const terminal = atTerminal(t, project, `stepgate ${RUN.join(" ")}`);
    await terminal.shows("[l]ater?");
    terminal.type("\u0003");
    const { screen } = await terminal.ended;
    assert.match(screen, /failed, as expected:\s+no such function.*jumps to "ship", which skips "build".*\[l\]ater\?/s);
  },
);
