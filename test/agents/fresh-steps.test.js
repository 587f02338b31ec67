// Steps and blocks that name an agent, in runs that a person's own agent drives.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { activeIds, startServer } from "../support/server.js";
import { agentProject, allEnded } from "./support.js";

const REVIEWED = [
  { id: "build" },
  { id: "logic", group: "reviews", agent: "claude", instruction: "Find faults", uses: "build", read_only: true },
  { id: "style", group: "reviews", agent: "scripted", read_only: true },
  { id: "ship" },
];

async function trusted(t, options) {
  const project = agentProject(options);
  await project.cli("trust", "flow.yaml");
  return { project, server: await startServer(t, project) };
}

test("the steps of a group start together, and nobody else can report or skip them", async (t) => {
  const script = { logic: { until: "go" }, style: { until: "go" } };
  const { project, server } = await trusted(t, { workflow: { steps: REVIEWED }, script });
  const run = await server.call("start_workflow", { path: "flow.yaml" });
  assert.equal((await server.report(run, "build", { next_step_id: "ship" })).refused.code, "jump_not_allowed");
  const reported = server.report(run, "build");
  await project.started(2);
  const { refused, active } = await server.report(run, "logic", { output: "Looks good" });
  assert.match(refused.message, /starts a fresh agent for "logic"/);
  assert.deepEqual([active[0].agent, active[0].instruction], ["claude", undefined]);
  project.release("go");
  assert.deepEqual(activeIds(await reported), ["ship"]);
  const { args, prompt } = project.starts().find(({ step }) => step === "logic");
  assert.match(prompt, /Find faults[\s\S]*did build[\s\S]*No file may change/);
  assert.ok(args.includes("dontAsk"));
});

test("a brief wait has what a fresh agent reported meanwhile", async (t) => {
  const workflow = { steps: [{ id: "own" }, { id: "fresh", agent: "scripted" }, { id: "end" }] };
  const options = { workflow, script: { fresh: { until: "go" } }, env: { WORKFLOWS_REPLIES: "brief" } };
  const { project, server } = await trusted(t, options);
  const run = await server.call("start_workflow", { path: "flow.yaml" });
  const reported = server.report(run, "own");
  await project.started(1);
  const other = await startServer(t, project);
  await other.status(run);
  project.release("go");
  await reported;
  const { steps } = await other.status(run, { wait_seconds: 60 });
  assert.deepEqual(
    steps.map(({ output }) => output !== undefined),
    [false, true, false],
  );
});

test("a reply links to the dashboard while an agent is held up for a person", async (t) => {
  const workflow = { steps: [{ id: "own" }, { id: "fresh", agent: "claude" }] };
  const env = { WORKFLOWS_DASHBOARD: "on", WORKFLOWS_PORT: "0" };
  const { server } = await trusted(t, { workflow, script: { fresh: { error: 401 } }, env });
  const run = await server.call("start_workflow", { path: "flow.yaml" });
  const { status, dashboard } = await server.report(run, "own");
  assert.equal(status, "waiting");
  assert.ok(dashboard?.endsWith(`/#/runs/${run.run_id}`));
});

test("after a crash the old agent is gone and the step runs again, on the same attempt", async (t) => {
  const workflow = { steps: [{ id: "own" }, { id: "fresh", agent: "scripted" }] };
  const { project, server } = await trusted(t, { workflow, script: { fresh: [{ until: "never", child: true }, {}] } });
  const run = await server.call("start_workflow", { path: "flow.yaml" });
  server.report(run, "own").catch(() => {});
  const { pids } = await project.started(1);
  await server.kill();
  await allEnded(pids);
  await startServer(t, project);
  await eventually(async () => (await project.show(run.run_id)).status === "completed");
  assert.equal((await project.show(run.run_id)).steps[1].attempt, 1);
});

test("trust covers the profiles that a workflow names, and no others", async (t) => {
  const project = agentProject({ workflow: { steps: [{ id: "own" }, { id: "review", agent: "judge" }] } });
  const server = await startServer(t, project);
  const refusalWith = async (agents) => {
    writeFiles(project.cwd, { "stepgate.yaml": JSON.stringify({ agents }) });
    return (await server.call("start_workflow", { path: "flow.yaml" })).refused?.code;
  };
  const judge = { client: "claude", allowed_tools: ["Read"] };
  assert.equal(await refusalWith({}), "invalid_workflow");
  assert.equal(await refusalWith({ judge }), "untrusted_commands");
  assert.match(
    (await project.cli("trust", "flow.yaml")).stdout,
    /the agent "judge"\s+\$ claude[\s\S]*may use \["Read"\]/,
  );
  assert.equal(await refusalWith({ judge, other: { client: "codex" } }), undefined);
  assert.equal(await refusalWith({ judge: { command: ["true"] } }), "untrusted_commands");
});

test("review-change needs no trust until the project names a reviewer, who then does the reviews", async (t) => {
  const project = agentProject({ script: { "*": { output: { findings: [] } } } });
  const server = await startServer(t, project);
  const start = () => server.call("start_workflow", { workflow: "review-change" });
  assert.equal(activeIds(await server.report(await start(), "scope")).length, 4);

  writeFiles(project.cwd, { "stepgate.yaml": "agents:\n  reviewer: { client: claude, read_only: true }\n" });
  assert.equal((await start()).refused.code, "untrusted_commands");
  await project.cli("trust", "review-change");
  assert.deepEqual(activeIds(await server.report(await start(), "scope")), ["confirm"]);
  assert.equal(project.starts().filter(({ args }) => args.includes("dontAsk")).length, 4);
});

test("a profile's mistakes are named where they stand", async () => {
  const project = agentProject({});
  for (const [profile, said] of [
    ["{ client: codex, allowed_tools: [Read] }", /2:\d+.*allowed_tools/],
    ["{ command: [x], denied_tools: [Bash] }", /denied_tools/],
    ["{ client: claude, command: [x] }", /client must be acp or left out/],
    ["{ command: node agent.mjs }", /write it as a list/],
    ["{ client: claude, mcp_servers: [workflow] }", /no step tools/],
    ["{ client: claude, timeuot: 9 }", /Did you mean "timeout"/],
  ]) {
    writeFiles(project.cwd, { "stepgate.yaml": `agents:\n  mine: ${profile}\n` });
    const { code, stdout, stderr } = await project.cli("validate", "stepgate.yaml");
    assert.equal(code, 1);
    assert.match(stdout + stderr, said);
  }
});

test("the server that a started agent loads from the user's settings has no tools for runs", async (t) => {
  const { client } = await startServer(t, agentProject({}), { STEPGATE_AGENT: "run_0123456789ab/fix" });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(
    names.filter((name) => /workflow|run|step|job|rewind/.test(name)),
    [],
  );
});

const blocks = (list, more) => ({ description: "Blocks", blocks: list, ...more });

test("an Agent block gives its reply, session and cost, and a later one continues the conversation", async () => {
  const output_schema = { type: "object", required: ["count"] };
  const project = agentProject({
    workflow: blocks(
      [
        { id: "read", type: "Agent", inputs: { agent: "claude", prompt: "Read it" } },
        {
          id: "count",
          type: "Agent",
          depends_on: ["read"],
          inputs: {
            agent: "{{ 'cla' ~ 'ude' }}",
            prompt: "Count",
            output_schema,
            session: "{{blocks.read.outputs.session}}",
          },
        },
      ],
      {
        outputs: {
          count: { value: "{{blocks.count.outputs.reply.count}}", type: "num" },
          usd: { value: "{{blocks.count.outputs.cost.usd}}", type: "num" },
        },
      },
    ),
    script: {
      read: { words: "Read.", usd: 1 },
      count: [
        { words: "Three", usd: 0.25 },
        { words: '{"count": 3}', usd: 0.25 },
      ],
    },
  });
  assert.deepEqual(JSON.parse((await project.cli("run", "flow.yaml")).stdout).outputs, { count: 3, usd: 0.5 });
  const [first, ...later] = project.starts();
  assert.deepEqual(
    later.map(({ resumed }) => resumed),
    [first.session, first.session],
  );
});

test("the agents of a child workflow draw on its parent's budget", async (t) => {
  const ask = (id, more) => ({ id, type: "Agent", inputs: { agent: "claude", prompt: "Go" }, ...more });
  const child = { name: "child", ...blocks([ask("one"), ask("two", { depends_on: ["one"] })]) };
  const project = agentProject({
    workflow: blocks([{ id: "call", type: "Workflow", inputs: { workflow: "child" } }], { budget: { usd: 1 } }),
    script: { "*": { words: "Done.", usd: 1.5 } },
    files: { ".workflows/child.yaml": JSON.stringify(child) },
  });
  const { status, job_id, message } = JSON.parse((await project.cli("run", "flow.yaml")).stdout);
  assert.deepEqual([status, project.starts().length], ["paused", 1]);
  assert.match(message, new RegExp(`stepgate budget ${job_id} --usd`));
  await startServer(t, project);
  await project.cli("budget", job_id, "--usd", "5");
  await eventually(async () => (await project.show(job_id)).status === "completed");
});

function withChild(script, { parent, child }) {
  const ask = { id: "ask", type: "Agent", inputs: { agent: "claude", prompt: "Go" } };
  return agentProject({
    workflow: blocks([{ id: "call", type: "Workflow", inputs: { workflow: "child" } }], parent),
    script: { ask: script },
    files: { ".workflows/child.yaml": JSON.stringify({ name: "child", ...blocks([ask], child) }) },
  });
}

test("a child's agent is stopped in mid-block once it has used up its parent's minutes", async () => {
  const project = withChild({ until: "never" }, { parent: { budget: { minutes: 0.02 } } });
  const { status, job_id, message } = JSON.parse((await project.cli("run", "flow.yaml")).stdout);
  assert.equal(status, "paused");
  assert.match(message, new RegExp(`stepgate budget ${job_id} --minutes`));
});

test("a child's own budget is raised with the command that its parent shows", async (t) => {
  const turns = [{ subtype: "error_max_budget_usd", words: "", usd: 2, exit: 1 }, { words: "Done." }];
  const project = withChild(turns, { child: { budget: { usd: 1 } } });
  const { job_id, message } = JSON.parse((await project.cli("run", "flow.yaml")).stdout);
  const [, child] = /stepgate budget (\w+) --usd/.exec(message);
  assert.equal((await project.cli("budget", child, "--usd", "5")).code, 0);
  await startServer(t, project);
  await eventually(async () => (await project.show(job_id)).status === "completed");
});
