// The gateway's servers, and the Agent block.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startListener } from "../http/support.js";
import { dist } from "../support/server.js";
import { forEachClient, unattendedProject } from "./support/model-project.js";

forEachClient("a started agent", (user) => {
  const { client } = user;

  test("calls the gateway's server that its profile names, with a token that its commands cannot see", async (t) => {
    const server = client === "codex" ? "gateway_notes" : "notes";
    const project = await unattendedProject(t, user, {
      steps: [{ id: "note", agent: "writer", read_only: true }],
      agents: { writer: { client, mcp_servers: ["notes"] } },
      commands: { env: "env" },
      script: { note: [{ mcp: [server, "add_note", { text: "Hello" }] }, { shell: "env" }] },
    });
    project.env.WORKFLOWS_TOKEN = "the-gateway-token";
    const serve = ["cli.js", "serve", "--port", "0", "--mcps", dist("../examples/mcps")];
    project.env.WORKFLOWS_GATEWAY_URL = (await startListener(t, project, serve)).url;
    const { code, stderr } = await project.run("flow.yaml", "--no-wait");
    assert.equal(code, 0, stderr);
    const [saved, env] = project.turnsOf("note").at(-1).results;
    assert.match(saved, /Saved as note 1/);
    assert.match(env, /STEP_ID=note/);
    assert.doesNotMatch(env, /the-gateway-token/);
  });

  test("answers an Agent block in its shape, and a second block continues the conversation", async (t) => {
    const asks = (id, inputs) => ({
      id,
      type: "Agent",
      inputs: { agent: client, prompt: `Give the ${id}`, ...inputs },
    });
    const sum = { session: "{{ blocks.list.session }}", output_schema: { type: "object", required: ["sum"] } };
    const project = await unattendedProject(t, user, {
      description: "Adds up",
      blocks: [asks("list", { output_schema: { type: "array" } }), { ...asks("sum", sum), depends_on: ["list"] }],
      outputs: { said: { value: "{{ blocks.list.reply[0] }} and so on make {{ blocks.sum.reply.sum }}" } },
      script: { outside: [{ say: "[2, 3]" }, { report: { sum: 5 } }] },
    });
    assert.match(await project.cli("run", "flow.yaml"), /2 and so on make 5/);
    assert.ok(project.turnsOf("outside")[1].messages.some(({ text }) => text.includes("[2, 3]")));
  });
});
