// What the hooks do for a run's files, in the real clients.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeRepository, shellIn } from "../support/git.js";
import { stepgate } from "../support/server.js";
import { CLIENTS, converse, reporter, workplace } from "./support/agent.js";
import { setUp } from "./support/set-up.js";

const FLOW = { name: "flow", steps: [{ id: "fix", verify: "grep -q good code", protect: "test" }] };
const WRITES = {
  claude: (file_path) => ({ name: "Write", input: { file_path, content: "lax\n" } }),
  codex: (file) => {
    const patch = `*** Begin Patch\n*** Add File: ${file}\n+lax\n*** End Patch\n`;
    return {
      type: "custom_tool_call",
      name: "exec",
      input: `text(await tools.apply_patch(${JSON.stringify(patch)}));`,
    };
  },
};

async function prepare(client) {
  const place = workplace({ code: "good\n", "test/a": "strict\n", ".workflows/flow.yaml": JSON.stringify(FLOW) });
  const options = await setUp(place, client);
  makeRepository(place);
  await stepgate(place, "trust", "flow");
  if (client === "claude") options.args.push("Write", "EnterWorktree");
  else options.config.sandbox_mode = "danger-full-access";
  return { place, options };
}

for (const client of CLIENTS) {
  test(`${client}'s edit tool is refused on a protected file, and a run works beside other worktrees`, async () => {
    const { place, options } = await prepare(client);
    shellIn(place)("git worktree add -q ../other");
    await converse(place, options, async (agent) => {
      const report = reporter(agent, await agent.call("start_workflow", { workflow: "flow" }));
      const write = async (name) => (await agent.act({ raw: WRITES[client](join(place.cwd, name)) })).text;
      assert.match(await write("test/b"), /"fix".*protects "test"/);
      await write("notes");
      assert.equal(readFileSync(join(place.cwd, "notes"), "utf8"), "lax\n");
      assert.equal((await report("fix")).status, "completed");
    });
  });
}

if (CLIENTS.includes("claude")) {
  test("code that Claude Code breaks in a worktree fails its check, and a new run starts there", async () => {
    const { place, options } = await prepare("claude");
    const there = join(place.cwd, ".claude/worktrees/x");
    await converse(place, options, async (agent) => {
      const report = reporter(agent, await agent.call("start_workflow", { workflow: "flow" }));
      await agent.act({ raw: { name: "EnterWorktree", input: { name: "x" } } });
      await agent.shell("echo broken > code");
      assert.equal((await report("fix")).refused.code, "wrong_checkout");
      assert.match((await report("fix", { cwd: there })).active[0].feedback, /exited with 1/);
      await agent.shell("echo good > code");
      assert.equal((await report("fix")).status, "completed");

      const second = await agent.call("start_workflow", { workflow: "flow" });
      assert.equal(second.cwd, there);
      await reporter(agent, second)("fix");
    });
  });
}
