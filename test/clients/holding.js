// Whom the hooks hold to a run, and whom they let go, in the real clients.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../support/eventually.js";
import { CLIENTS, converse, reporter, stdioServer, workplace } from "./support/agent.js";
import { harness } from "./support/options.js";
import { setUp } from "./support/set-up.js";

const FOUR_STEPS = { workflow: "four-steps" };
const HELD = /not finished/;

const FORK = {
  claude: (options, id) => ({ ...options, resume: id, args: [...options.args, "--fork-session"] }),
  codex: (options, id) => ({ ...options, prompt: "fork", args: [id, "Carry on."] }),
};

const collaboration = (name, args) => ({
  raw: { type: "function_call", namespace: "collaboration", name, arguments: JSON.stringify(args) },
});
const claudeSubagent = (run_in_background) => ({
  raw: { name: "Agent", input: { description: "Help", prompt: "SUBTASK", run_in_background } },
});
const DELEGATE = {
  claude: [claudeSubagent(false)],
  codex: [
    collaboration("spawn_agent", { task_name: "help", message: "SUBTASK", fork_turns: "none" }),
    collaboration("wait_agent", {}),
  ],
};

/** Each of the two agents does its actions and then stops, as often as it is sent back. Gives what each was shown. */
async function withSubagent({ dir }, options, actions) {
  const shown = { main: [], sub: [] };
  const script = (last, { request }) => {
    const isSub = request.messages
      ? JSON.stringify(request.messages[0]).includes("SUBTASK")
      : /parent_thread/.test(request.client_metadata["x-codex-turn-metadata"]);
    const who = isSub ? "sub" : "main";
    const action = actions[who][shown[who].push(last.context) - 1];
    return typeof action === "function" ? action(shown) : action;
  };
  const { code, stderr } = await harness.runAgent({ name: "stepgate", server: stdioServer(), ...options, dir, script });
  assert.equal(code, 0, stderr);
  return shown;
}

/** A conversation that starts a run, and leaves it unfinished. */
async function leaveRun(place, options) {
  let run;
  const { sessionId } = await converse(place, options, async (agent) => {
    run = await agent.call("start_workflow", FOUR_STEPS);
    assert.match(await agent.stop(), HELD);
  });
  return { run, sessionId };
}

for (const client of CLIENTS) {
  test(`${client} is held once, however many notes it saves between stops`, async () => {
    const place = workplace();
    await converse(place, await setUp(place, client), async (agent) => {
      const report = reporter(agent, await agent.call("start_workflow", FOUR_STEPS));
      assert.match(await agent.stop(), HELD);
      await report("understand", { status: "progress", output: "Still waiting." });
      assert.equal(await agent.stop(), undefined);
    });
  });

  test(`${client} is held in a fork of the conversation that drives a run, and not in a fork of another`, async () => {
    const place = workplace();
    const options = await setUp(place, client);
    const driver = await leaveRun(place, options);
    const onlooker = await converse(place, options, (agent) => agent.call("list_runs"));
    await converse(place, FORK[client](options, onlooker.sessionId), async (agent) =>
      assert.equal(await agent.stop(), undefined),
    );
    await converse(place, FORK[client](options, driver.sessionId), async (agent) =>
      assert.match(await agent.stop(), HELD),
    );
  });

  test(`${client} holds a subagent to the run that it started, and then its parent`, async () => {
    const place = workplace();
    const actions = { main: DELEGATE[client], sub: [{ tool: "start_workflow", args: FOUR_STEPS }] };
    const shown = await withSubagent(place, await setUp(place, client), actions);
    for (const texts of [shown.sub, shown.main]) assert.equal(texts.filter((text) => HELD.test(text)).length, 1);
  });

  test(`${client}, when Stepgate started it, is told of no run and may stop, but may not act as a person`, async () => {
    const place = workplace();
    const options = await setUp(place, client);
    const { run } = await leaveRun(place, options);
    const env = { ...options.env, STEPGATE_AGENT: `${run.run_id}/understand` };
    await converse(place, { ...options, env }, async (agent) => {
      assert.doesNotMatch(agent.opening, /unfinished runs/);
      assert.match(await agent.shell("sh -c 'stepgate resume --all'"), /is for a person/);
      assert.equal(await agent.stop(), undefined);
    });
  });
}

if (CLIENTS.includes("claude")) {
  test("Claude Code may stop to wait for a background subagent, and is held once that has ended", async () => {
    const place = workplace();
    const options = await setUp(place, "claude");
    const stopped = join(place.dir, "stopped");
    options.hooks.Stop.push({ hooks: [{ type: "command", command: `touch ${stopped}` }] });
    const { main } = await withSubagent(place, options, {
      main: [{ tool: "start_workflow", args: FOUR_STEPS }, claudeSubagent(true)],
      sub: [() => eventually(() => existsSync(stopped)).then(() => ({ say: "Found it." }))],
    });
    const [woken, held, ...more] = main.slice(3);
    assert.match(woken, /Found it/);
    assert.doesNotMatch(woken, HELD);
    assert.match(held, HELD);
    assert.deepEqual(more, []);
  });

  test("in plan mode Claude Code's agent and user are told what to do, and the agent may stop", async () => {
    const place = workplace();
    const options = await setUp(place, "claude");
    const { run, sessionId } = await leaveRun(place, options);
    const planning = { ...options, resume: sessionId, args: [...options.args, "--permission-mode", "plan"] };
    const { events } = await converse(place, planning, async (agent) => {
      const args = { run_id: run.run_id, step_id: "understand", output: "Read it." };
      const { text, context } = await agent.act({ tool: "report_step_result", args });
      assert.match(text, /plan mode/);
      assert.match(context, /Call ExitPlanMode/);
      assert.equal(await agent.stop(), undefined);
    });
    assert.match(JSON.stringify(events), new RegExp(`Leave plan mode, and tell it to carry on with ${run.run_id}`));
  });
}
