// A team's repository, set up by `stepgate init --project`, in a second clone with another home.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { parse, stringify } from "smol-toml";
import { makeRepository, shellIn } from "../support/git.js";
import { commandFolder, installIn } from "../support/init.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { CLIENTS, converse, reporter, workplace } from "./support/agent.js";

const FLOW = { name: "flow", steps: [{ id: "plan" }, { id: "fix", verify: "grep -q good code" }] };
const FILES = {
  code: "bad\n",
  "api/a": "",
  ".gitignore": "node_modules\n",
  ".workflows/flow.yaml": JSON.stringify(FLOW),
};

async function cloneWith(way) {
  const isDependency = way === "a dev dependency";
  const author = workplace({
    ...FILES,
    ...(isDependency && { "package.json": '{"devDependencies": {"stepgate": "*"}}' }),
  });
  assert.match((await stepgate(author, "init", "--project")).stdout, /Commit these files/);
  makeRepository(author);
  const place = workplace();
  shellIn(place)(`git clone -q "${author.cwd}" .`);
  if (isDependency) installIn(place.cwd);
  else place.env.PATH = `${commandFolder()}:${place.env.PATH}`;
  assert.equal((await stepgate(place, "trust", "--all")).code, 0);
  return place;
}

/** Says yes to what each client asks of a person in a new project, and gives the options for a conversation there. */
async function agree(place, client, account = {}) {
  const options = { client, server: undefined, approve: false, env: { PATH: place.env.PATH, WORKFLOWS_PORT: "0" } };
  if (client === "claude") {
    const projects = { [place.cwd]: { hasTrustDialogAccepted: true } };
    writeFiles(place.home, { ".claude.json": JSON.stringify({ ...account, projects }) });
    return options;
  }
  const config = { ...account, projects: { [place.cwd]: { trust_level: "trusted" } } };
  writeFiles(place.home, { ".codex/config.toml": stringify(config) });
  const hooks = await codexHooks(place);
  config.hooks = {
    state: Object.fromEntries(hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }])),
  };
  writeFiles(place.home, { ".codex/config.toml": stringify(config) });
  return { ...options, config };
}

/** What Codex shows under /hooks. */
async function codexHooks({ cwd, env }) {
  const child = spawn(process.env.CODEX_BIN, ["app-server"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
  let hooks;
  for await (const line of createInterface(child.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    hooks = result.data[0].hooks;
    child.stdin.end();
  }
  return hooks;
}

async function assertHealthy(place, client, setUps) {
  const { stdout, stderr } = await stepgate(place, "doctor", "--client", client);
  assert.equal(count(stdout, "the hook runs"), setUps, stdout + stderr);
  assert.doesNotMatch(stdout, /^(problem|warning)/m);
}

/** Claude Code repeats a hook's reason by itself, so its heading is counted. */
const HELD_BY = { claude: "Stop hook feedback", codex: "not finished" };
const count = (text, pattern) => text.match(new RegExp(pattern, "g"))?.length ?? 0;

for (const client of CLIENTS) {
  for (const way of ["a dev dependency", "on PATH"]) {
    test(`${client} has the tools, the gates and the hooks in a teammate's clone, with Stepgate ${way}`, async () => {
      const place = await cloneWith(way);
      const options = await agree(place, client);
      await assertHealthy(place, client, 1);
      // Claude Code reads a project's settings from the folder that it starts in, and Codex from any above.
      await converse(place, { ...options, folder: client === "codex" ? "api" : "" }, async (agent) => {
        const report = reporter(agent, await agent.call("start_workflow", { workflow: "flow", cwd: place.cwd }));
        await agent.shell("cd api");
        assert.match(await agent.shell("A=1 stepgate trust flow 2>&1"), /has been denied|is for a person/);
        assert.match(await agent.stop(), /not finished/);
        await report("plan");
        assert.match((await report("fix")).active[0].feedback, /exited with 1/);
        writeFiles(place.cwd, { code: "good\n" });
        assert.equal((await report("fix")).status, "completed");
      });
    });
  }

  test(`${client} is told everything once when the account is set up as well`, async () => {
    const place = await cloneWith("a dev dependency");
    await stepgate(place, "init", "--client", client);
    const read = (file) => readFileSync(join(place.home, file), "utf8");
    const account = client === "claude" ? JSON.parse(read(".claude.json")) : parse(read(".codex/config.toml"));
    const options = await agree(place, client, account);
    await assertHealthy(place, client, 2);

    let run;
    const { sessionId } = await converse(place, options, async (agent) => {
      run = await agent.call("start_workflow", { workflow: "flow" });
      assert.equal(count(await agent.shell("sh -c 'stepgate token'"), "is for a person"), 1);
      assert.equal(count(await agent.stop(), HELD_BY[client]), 1);
    });
    await converse(place, { ...options, resume: sessionId }, async (agent) => {
      assert.equal(count(agent.opening, "driving a workflow"), 1);
      assert.equal((await agent.call("list_runs")).total, 1);
      await reporter(agent, run)("plan");
      assert.equal(count(await agent.stop(), HELD_BY[client]), 1);
    });
  });
}
