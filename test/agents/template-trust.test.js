// Which agents a block's template can choose, and so what its trust covers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agentProject } from "./support.js";

test("a template chooses among claude, codex and the project's own, so a new ready profile undoes no trust", async () => {
  const blocks = [{ id: "ask", type: "Agent", inputs: { agent: "{{ 'gem' ~ 'ini' }}", prompt: "Read it" } }];
  const outcomeWith = async (agents) => {
    const project = agentProject({ workflow: { description: "Blocks", blocks }, settings: { agents } });
    await project.cli("run", "flow.yaml", "--no-wait");
    const [{ run_id }] = await project.runs();
    return (await project.cli("show", run_id)).stdout;
  };
  assert.match(await outcomeWith({}), /no agent "gemini", only "?claude"?, "?codex"? and "?scripted/);
  assert.match(await outcomeWith({ gemini: {} }), /The program "gemini" was not found/);
});
