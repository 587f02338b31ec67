import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { runHook, conversation as withBuiltHook } from "../support/hook.js";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { dist, startServer, stepgate } from "../support/server.js";
import { askHook } from "./in-process.js";

const TWO_STEPS = {
  name: "pair",
  steps: [
    { id: "first", instruction: "Do the first thing" },
    { id: "second", instruction: "Do the second thing" },
  ],
};

const conversation = (project, id, always) => withBuiltHook(project, id, always, askHook);

async function serve(t) {
  const project = scratchProject({ files: { "sub/file": "" } });
  return { project, server: await startServer(t, project) };
}

const shared = await serve({ after });

/** The hook forgets what earlier tests told it. */
async function driving(document, details, { project, server } = shared) {
  for (const notes of [".conversations", ".answering"])
    rmSync(join(project.runsDir, notes), { recursive: true, force: true });
  const run = await server.start(document, details);
  const driver = conversation(project, "driver");
  await driver.saw("start_workflow", run);
  return { project, server, run, driver };
}

test("a stop is blocked once for each change, and a refusal is no change", async () => {
  const { project, server, run, driver } = await driving(TWO_STEPS);
  assert.match(await driver.stop(), /Do the first thing/);
  assert.equal(await driver.stop(), undefined);

  assert.ok((await server.report(run, "second")).refused);
  assert.equal(await driver.stop(), undefined);

  await server.report(run, "first");
  assert.match(await driver.stop(), /Do the second thing/);

  await server.report(run, "second");
  assert.equal(await driver.stop(), undefined);
  assert.deepEqual(readdirSync(join(project.runsDir, ".conversations")), []);
});

test("a progress note does not earn another block, and a failed attempt does", async () => {
  const { server, run, driver } = await driving({ name: "slow", steps: [{ id: "build", max_attempts: 2 }] });
  assert.match(await driver.stop(), /not finished/);
  await driver.saw("report_step_result", await server.report(run, "build", { status: "progress", output: "Waiting" }));
  assert.equal(await driver.stop(), undefined);

  await driver.saw("report_step_result", await server.report(run, "build", { status: "failure" }));
  assert.match(await driver.stop(), /"attempt":2/);
});

test("a stop to wait for a subagent is neither blocked nor counted, and a shell in the background is no way out", async () => {
  const { driver } = await driving(TWO_STEPS);
  const beside = (...types) => driver.stop({ background_tasks: types.map((type) => ({ type, status: "running" })) });
  assert.equal(await beside("shell", "subagent"), undefined);
  assert.equal(await beside("MCP task"), undefined);

  assert.match(await beside("shell"), /not finished/);
  assert.equal(await beside("shell"), undefined);
  assert.match(await beside(), /not finished/);
  assert.deepEqual([await beside("shell"), await beside()], [undefined, undefined]);
});

test("in plan mode the agent and the user are told what to do, and a stop is neither blocked nor counted", async () => {
  const { project, run, driver } = await driving(TWO_STEPS);
  const planning = conversation(project, "driver", { permission_mode: "plan" });
  const told = await planning.send("PreToolUse", { tool_name: "mcp__stepgate__report_step_result", tool_input: {} });
  assert.match(told.hookSpecificOutput.additionalContext, /ExitPlanMode/);
  assert.match(told.systemMessage, /Leave plan mode/);

  const { decision, systemMessage } = await planning.send("Stop");
  assert.equal(decision, undefined);
  assert.match(systemMessage, new RegExp(`Leave plan mode.*${run.run_id}`));
  assert.match(await driver.stop(), /not finished/);
});

test("a fork is held with its source until one of them reports, and a fork of another conversation is not", async () => {
  const { project, server, run, driver } = await driving(TWO_STEPS);
  const forkOf = async (source) => {
    const transcript_path = join(scratchFolder(), "transcript");
    const fork = conversation(project, `fork-of-${source}`, { transcript_path });
    await fork.start("fork");
    writeFileSync(transcript_path, JSON.stringify({ forked_from_id: source, listed: run.run_id }));
    return fork;
  };
  assert.equal(await (await forkOf("onlooker")).stop(), undefined);
  const fork = await forkOf("driver");
  assert.match(await fork.stop(), /Do the first thing/);
  assert.match(await driver.stop(), /Do the first thing/);

  await driver.saw("report_step_result", await server.report(run, "first"));
  assert.equal(await fork.stop(), undefined);
});

test("a subagent is held to a run that it started and to no other, and then its parent is", async () => {
  const { project, server, run, driver } = await driving(TWO_STEPS);
  const [helper, starter] = ["helper", "starter"].map((agent_id) => conversation(project, "driver", { agent_id }));
  const own = await server.start(TWO_STEPS);
  await starter.saw("start_workflow", own);
  await starter.saw("report_step_result", await server.report(own, "first"));
  await helper.saw("report_step_result", await server.report(run, "first"));
  assert.equal(await helper.send("SubagentStop"), undefined);

  const { reason } = await starter.send("SubagentStop", { background_tasks: [{ id: "starter", type: "subagent" }] });
  assert.ok(reason.includes(own.run_id) && !reason.includes(run.run_id));
  assert.equal(await starter.send("SubagentStop"), undefined);
  assert.match(await driver.stop(), new RegExp(own.run_id));
});

test("of the account's hook and the project's, exactly one answers each event", async () => {
  const { project, server, run } = await driving(TWO_STEPS);
  const both = [[], ["--project"]].map((hookArgs) => withBuiltHook({ ...project, hookArgs }, "driver"));
  const answers = async (ask) => (await Promise.all(both.map(ask))).filter(Boolean).length;
  for (const step of ["first", "second"]) {
    assert.equal(await answers((hook) => hook.start("compact")), 1);
    assert.equal(await answers((hook) => hook.stop()), 1);
    assert.equal(await answers((hook) => hook.stop()), 0);
    assert.equal(await answers((hook) => hook.uses("mcp__stepgate__rewind", {}, { permission_mode: "plan" })), 1);
    await server.report(run, step);
  }
});

test("only the conversation that last drove a run is held", async () => {
  const { project, server, run, driver } = await driving(TWO_STEPS);
  const other = conversation(project, "../other");
  await other.saw("get_run_status", await server.status(run));
  await other.saw("report_step_result", await server.report(run, "second"));
  assert.equal(await other.stop(), undefined);

  await other.saw("report_step_result", await server.report(run, "first"));
  assert.equal(await driver.stop(), undefined);
  assert.match(await other.stop(), /second/);
});

test("a run is tied whichever way the client passes the reply on", async () => {
  const { project, run } = await driving(TWO_STEPS);
  const content = (reply) => [{ type: "text", text: JSON.stringify(reply) }];
  const whole = (reply) => ({ content: content(reply), structuredContent: reply });
  for (const shape of [content, whole]) {
    const each = conversation(project, shape.name);
    await each.saw("start_workflow", run, shape);
    assert.match(await each.stop(), new RegExp(run.run_id));
  }
});

test("the agent may stop on an interactive step, and while a person must act", async () => {
  const steps = [{ id: "talk", skill: "discuss" }, { id: "plan", approval: true }, { id: "build" }];
  const { project, server, run, driver } = await driving({ name: "patient", steps });
  assert.equal(await driver.stop(), undefined);
  await server.report(run, "talk");
  await server.report(run, "plan");
  assert.equal(await driver.stop(), undefined);

  await stepgate(project, "approve", run.run_id, "plan");
  assert.match(await driver.stop(), /Do build/);
});

test("a compacted or resumed conversation gets its position, instructions and earlier outputs", async () => {
  const { server, run, driver } = await driving(TWO_STEPS);
  await server.report(run, "first", { output: "The cause is in cart.js" });
  for (const source of ["compact", "resume"]) {
    const brief = await driver.start(source);
    for (const part of [run.run_id, "Do the second thing", "The cause is in cart.js"]) assert.ok(brief.includes(part));
  }
});

test("a brief does not hand out again the steps that subagents may have", async () => {
  const { driver } = await driving({ name: "group", steps: ["a", "b"].map((id) => ({ id, group: "both" })) });
  assert.match(await driver.start("compact"), /do not start the step again.*no subagent has yet may be delegated/s);
});

test("a brief stays under 9,000 characters, and keeps the active step and the latest output", async () => {
  const steps = Array.from({ length: 150 }, (_, at) => ({
    id: `s${at}`,
    instruction: `Task ${at} ${"i".repeat(9000)}`,
  }));
  const { server, run, driver } = await driving({ name: "long", steps });
  for (let at = 0; at < 140; at++) await server.report(run, `s${at}`, { output: `Result ${at} ${'"'.repeat(3000)}` });
  const brief = await driver.start("compact");
  assert.ok(brief.length < 9000);
  assert.match(brief, /Task 140.*Result 139/);
  assert.ok((await driver.stop()).length < 9000);
});

test("a new or cleared conversation gets one line for each unfinished run of its folder", async (t) => {
  const { project, server, run, driver } = await driving(
    TWO_STEPS,
    { title: "Two\nlines", cwd: "sub" },
    await serve(t),
  );
  await server.report(await server.start({ name: "over", steps: [{ id: "only" }] }), "only");
  const fresh = conversation(project, "fresh");

  for (const text of [await fresh.start("startup"), await driver.start("clear")]) {
    const [, ...lines] = text.split("\n");
    assert.equal(lines.length, 1);
    assert.match(lines[0], new RegExp(`${run.run_id}.*pair.*0 of 2`));
    assert.doesNotMatch(text, /Do the first thing/);
  }
  assert.equal(await fresh.start("startup", { cwd: scratchFolder() }), undefined);
  assert.equal(await fresh.stop(), undefined);
});

test("a damaged run holds nobody, and does not hide the conversation's other run", async (t) => {
  const { project, server, run, driver } = await driving(TWO_STEPS, {}, await serve(t));
  const second = await server.start(TWO_STEPS);
  await driver.saw("start_workflow", second);
  await server.close();
  writeFileSync(join(project.runsDir, `${run.run_id}.jsonl`), "not a history\n");
  const reason = await driver.stop();
  assert.ok(reason.includes(second.run_id) && !reason.includes(run.run_id));
});

test("a shell command that is for a person is denied, and any other is left to the client", async () => {
  const agent = withBuiltHook(scratchProject(), "agent");
  assert.equal(await agent.runs(`node "${dist("cli.js")}" waive r s`), "deny");
  assert.equal((await agent.uses("PowerShell", { command: "& stepgate token" })).permissionDecision, "deny");
  assert.equal(await agent.runs('git commit -m "explain stepgate approve here"'), undefined);
});

test("an agent that Stepgate started is not briefed, tied or held, but keeps to its run's rules", async (t) => {
  const project = scratchProject({ files: { "tests/a": "strict" } });
  const server = await startServer(t, project);
  const run = await server.start({ name: "guarded", steps: [{ id: "fix", protect: "tests" }] });
  const driver = conversation(project, "driver");
  await driver.saw("start_workflow", run);
  const env = { ...project.env, STEPGATE_AGENT: `${run.run_id}/fix` };
  const started = conversation({ ...project, env }, "started");

  assert.equal(await started.start("startup"), undefined);
  await started.saw("report_step_result", run);
  assert.equal(await started.stop(), undefined);
  assert.equal(await conversation({ ...project, env }, "driver").stop(), undefined);
  assert.match(await driver.stop(), /not finished/);

  assert.equal(await started.runs("stepgate budget r --usd 9"), "deny");
  assert.match((await started.uses("Write", { file_path: "tests/a" })).permissionDecisionReason, /protects "tests"/);
  assert.equal(await started.uses("Write", { file_path: "code" }), undefined);
});

test("the step that Stepgate started an agent for protects its files from that agent's edit tool", async () => {
  const event = {
    session_id: "a",
    hook_event_name: "PreToolUse",
    tool_name: "Write",
    tool_input: { file_path: "tests/a" },
  };
  const agent = `const hook = [${JSON.stringify(dist("cli.js"))}, "hook"];
    const answer = child_process.execFileSync(process.execPath, hook, { input: '${JSON.stringify(event)}' });
    fs.writeFileSync("answer", answer);
    console.log("Done");`;
  const project = scratchProject({
    files: {
      "tests/a": "strict",
      "stepgate.yaml": JSON.stringify({ agents: { mine: { command: [process.execPath, "-e", agent] } } }),
      "flow.yaml": JSON.stringify({ name: "guarded", steps: [{ id: "fix", protect: "tests" }] }),
    },
  });
  const { code, stderr } = await stepgate(project, "run", "flow.yaml", "--agent", "mine");
  assert.equal(code, 0, stderr);
  assert.match(readFileSync(join(project.cwd, "answer"), "utf8"), /"deny".*protects/);
});

test("bad input, a bad setting and input that never ends all let the agent stop, and say why", async () => {
  const stop = JSON.stringify({ session_id: "a", hook_event_name: "Stop" });
  const cases = [
    [{}, "not JSON", /Expected a hook event/],
    [{ WORKFLOWS_PORT: "many" }, stop, /WORKFLOWS_PORT/],
    [{}, undefined, /Gave up/],
  ];
  for (const [env, input, reason] of cases) {
    const { code, stdout, stderr } = await runHook(scratchProject({ env }), input);
    assert.deepEqual({ code, stdout }, { code: 0, stdout: "" });
    assert.match(stderr, reason);
  }
});
