import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { startListener } from "../http/support.js";
import { activeIds, dist } from "../support/server.js";
import { CLIENTS, converse, workplace } from "./support/agent.js";

const yaml = "{name: pair, steps: [{id: write}, {id: review}]}";

/** A program that embeds the gateway, and lives until its input closes. */
async function embed(t, { cwd, env }) {
  const program = `import { getMcpServerConfig } from "${pathToFileURL(dist("index.js"))}";
    console.log(JSON.stringify(await getMcpServerConfig("workflow")));
    process.stdin.resume();`;
  const options = { cwd, env: { ...env, WORKFLOWS_TOKEN: "agent-token" }, stdio: ["pipe", "pipe", "inherit"] };
  const child = spawn(process.execPath, ["--input-type=module", "--eval", program], options);
  t.after(() => child.stdin.end());
  return JSON.parse(await once(child.stdout, "data"));
}

for (const client of CLIENTS) {
  const options = { client, approve: client === "claude" };

  test(`${client} finishes a workflow over HTTP with the config that getMcpServerConfig returns`, async (t) => {
    const place = workplace();
    const config = await embed(t, place);
    // Codex has its own name for the headers.
    const server = client === "codex" ? { ...config, http_headers: config.headers } : config;
    await converse(place, { ...options, server }, async (agent) => {
      const { run_id } = await agent.call("start_workflow", { yaml });
      const report = (step_id) => agent.call("report_step_result", { run_id, step_id, output: "Done" });
      assert.equal((await report("review")).refused.code, "step_not_active");
      assert.deepEqual(activeIds(await report("write")), ["review"]);
      assert.equal((await report("review")).status, "completed");
    });
  });

  test(`${client} carries on after the gateway has restarted and forgotten its session`, async (t) => {
    const place = workplace();
    const serve = (port) => startListener(t, place, ["cli.js", "serve", "--port", port]);
    const first = await serve("0");
    await converse(place, { ...options, server: { url: `${first.url}/mcp/workflow` } }, async (agent) => {
      const { run_id } = await agent.call("start_workflow", { yaml });
      await first.stop();
      await serve(first.port);
      const position = await agent.call("report_step_result", { run_id, step_id: "write", output: "Done" });
      assert.deepEqual(activeIds(position), ["review"]);
    });
  });
}
