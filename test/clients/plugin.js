// The repository as a marketplace, added to the real Claude Code from a local path.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { eventually } from "../support/eventually.js";
import { lendPackages, unbuiltCopy } from "../support/plugin.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { converse, reporter, workplace } from "./support/agent.js";
import { report, unattendedProject } from "./support/model-project.js";
import { CLIENTS } from "./support/options.js";

const SERVER = "plugin_stepgate_stepgate";
const STEPS = ["understand", "plan", "build", "sum-up"];
/** Nothing is given to the client, and nothing allowed, but what the plugin brings. */
const PLUGIN_ALONE = {
  client: "claude",
  server: undefined,
  approve: false,
  name: SERVER,
  env: { WORKFLOWS_PORT: "0" },
};
const WITH_SHELL = { ...PLUGIN_ALONE, args: ["--allowedTools", "Bash,Write"] };

const claude = ({ cwd, env }, ...args) =>
  execFileSync(process.env.CLAUDE_BIN, args, {
    cwd,
    env: { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    encoding: "utf8",
    stdio: "pipe",
  });

function install(place, marketplace) {
  // The client tries to install packages in a copy that it then does not use. There is no network to wait for.
  writeFiles(place.home, { ".npmrc": "offline=true" });
  claude(place, "plugin", "marketplace", "add", marketplace);
  claude(place, "plugin", "install", "stepgate@stepgate");
  return place;
}

const count = (text, pattern) => text.match(new RegExp(pattern, "g"))?.length ?? 0;
const startOf = ({ events }) => events.find(({ subtype }) => subtype === "init");
const ours = (names) => names.filter((name) => name.includes("stepgate")).sort();

describe("the plugin", { skip: !CLIENTS.includes("claude") }, () => {
  const marketplace = unbuiltCopy();
  lendPackages(marketplace);

  test("is valid", () => assert.match(claude(workplace(), "plugin", "validate", marketplace), /Validation passed/));

  // The client does not wait long for a server, so the tools may come some turns late.
  test("builds itself on its first start", async () => {
    const place = install(workplace(), marketplace);
    assert.ok(!existsSync(join(marketplace, "dist")));
    await converse(place, PLUGIN_ALONE, (agent) => eventually(async () => (await agent.call("list_runs")).total === 0));
  });

  test("starts a workflow from a command, and holds the agent until the run completes", async () => {
    const place = install(workplace({ ".workflows/mine.yaml": "name: mine\nsteps: [{id: a}]" }), marketplace);
    const options = { ...PLUGIN_ALONE, prompt: "/stepgate:four-steps tidy the cart's total" };
    const session = await converse(place, options, async (agent) => {
      assert.match(agent.opening, /My request: tidy the cart's total/);
      const run = await agent.call(
        "start_workflow",
        JSON.parse(/start_workflow with (\{.*?\})/.exec(agent.opening)[1]),
      );
      assert.match(await agent.stop(), /not finished.*Read the code/s);
      for (const step of STEPS) await reporter(agent, run)(step);
      assert.equal((await agent.call("get_run_status", { run_id: run.run_id })).status, "completed");
    });

    const { tools, slash_commands } = startOf(session);
    const shipped = readdirSync(join(marketplace, "plugin/commands")).map((file) => `stepgate:${file.slice(0, -3)}`);
    assert.equal(ours(tools).length, 6);
    assert.deepEqual(ours(slash_commands), [`mcp__${SERVER}__mine`, ...shipped].sort());
    const { code, stdout } = await stepgate(place, "doctor");
    assert.equal(code, 0, stdout);
    assert.match(stdout, /plugin: The server starts, with 6 tools, and the hook runs/);
  });

  test("gives the agent's shell a stepgate, denies it a person's commands, and guards a step's files", async () => {
    const flow = { name: "flow", steps: [{ id: "look", read_only: true, approval: true }] };
    const place = install(workplace({ "flow.yaml": JSON.stringify(flow), "kept.txt": "" }), marketplace);
    await converse(place, WITH_SHELL, async (agent) => {
      const run = await agent.call("start_workflow", { path: "flow.yaml" });
      const edit = { name: "Write", input: { file_path: join(place.cwd, "new.txt"), content: "x" } };
      assert.match((await agent.act({ raw: edit })).text, /must change no file/);
      await reporter(agent, run)("look");
      assert.match(await agent.shell("stepgate runs"), new RegExp(run.run_id));
      for (const program of ["stepgate", `"${marketplace}/bin/stepgate"`, `node "${marketplace}/dist/cli.js"`])
        assert.match(await agent.shell(`${program} approve ${run.run_id}`), /for a person/);
      assert.equal((await agent.call("get_run_status", { run_id: run.run_id })).status, "waiting");
    });
  });

  test("does not allow a tool about which the user has a rule", async () => {
    const permissions = { ask: [`mcp__${SERVER}__start_workflow`] };
    const place = install(workplace({ ".claude/settings.json": JSON.stringify({ permissions }) }), marketplace);
    await converse(place, PLUGIN_ALONE, async (agent) => {
      assert.ok((await agent.act({ tool: "start_workflow", args: { workflow: "four-steps" } })).isError);
      assert.equal((await agent.call("list_runs")).total, 0);
    });
  });

  test("beside init, leaves one set of tools, one hold and one brief", async () => {
    const place = install(workplace(), marketplace);
    await stepgate(place, "init", "--client", "claude");
    const options = { ...PLUGIN_ALONE, name: "stepgate" };
    const session = await converse(place, options, async (agent) => {
      await agent.call("start_workflow", { workflow: "four-steps" });
      assert.equal(count(await agent.stop(), "Stop hook feedback"), 1);
    });
    assert.deepEqual(
      ours(startOf(session).tools).map((tool) => tool.split("__")[1]),
      Array(6).fill("stepgate"),
    );
    await converse(place, { ...options, resume: session.sessionId }, async ({ opening }) =>
      assert.equal(count(opening, "this conversation is driving"), 1),
    );
    const { code, stdout } = await stepgate(place, "doctor", "--json");
    assert.equal(code, 0, stdout);
  });

  test("gives one set of tools to a teammate who has nothing else, in a project that names `stepgate`", async () => {
    const place = install(workplace(), marketplace);
    execFileSync("git", ["init", "--quiet"], { cwd: place.cwd, env: place.env });
    await stepgate(place, "init", "--project", "--client", "claude");
    const session = await converse(place, PLUGIN_ALONE, async (agent) => {
      const run = await agent.call("start_workflow", { workflow: "four-steps" });
      assert.equal(count(await agent.stop(), "Stop hook feedback"), 1);
      await agent.call("cancel_run", { run_id: run.run_id });
    });
    assert.equal(ours(startOf(session).tools).length, 6);
  });

  test("gives an agent that Stepgate starts no tools and no commands, and does not hold it", async (t) => {
    const script = { work: [{ shell: "stepgate approve any" }, report("Did it")] };
    const project = await unattendedProject(t, { client: "claude" }, { steps: [{ id: "work" }], script });
    install(project, marketplace);
    const { code, stderr } = await project.run("flow.yaml");
    assert.equal(code, 0, stderr);
    const [first, second, ...more] = project.turnsOf("work");
    assert.doesNotMatch(JSON.stringify(first.body), /start_workflow|stepgate:fix-bug/);
    assert.match(second.results[0], /for a person/);
    assert.deepEqual(more, []);
  });
});
