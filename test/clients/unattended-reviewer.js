// A person's own Claude Code drives the run, and its Stepgate server starts a fresh agent for the review.
import assert from "node:assert/strict";
import { test } from "node:test";
import { dist } from "../support/server.js";
import { forEachClient, report, unattendedProject } from "./support/model-project.js";
import { CLIENTS } from "./support/options.js";

const calls = (tool, args) => ({ mcp: ["stepgate", tool, args] });
const OWN_SERVER = JSON.stringify({
  mcpServers: { stepgate: { command: process.execPath, args: [dist("server.js")] } },
});

forEachClient("a reviewer", (user) => {
  test("is started from inside a Claude Code conversation", { skip: !CLIENTS.includes("claude") }, async (t) => {
    let run_id;
    function drive({ results }) {
      if (results.length === 0) return calls("start_workflow", { path: "flow.yaml" });
      const reply = JSON.parse(results.at(-1).split("\n")[0]);
      assert.equal(reply.refused, undefined);
      run_id ??= reply.run_id;
      if (results.length === 1) return calls("report_step_result", { run_id, step_id: "build", output: "Built it" });
      if (reply.status === "completed") return { say: "Done." };
      assert.ok(results.length < 10, results.at(-1));
      return calls("get_run_status", { run_id, wait_seconds: 30 });
    }
    const project = await unattendedProject(t, user, {
      steps: [{ id: "build" }, { id: "review", agent: user.client, uses: "build", read_only: true, max_attempts: 2 }],
      script: { outside: drive, review: [report("Not yet", "failure"), report("It is sound")] },
    });
    await project.cli("trust", "flow.yaml");
    const server = user.afterInit ? [] : ["--mcp-config", OWN_SERVER, "--allowedTools", "mcp__stepgate"];
    const outer = await project.start("claude", "-p", "My private plan", "--output-format", "json", ...server);
    assert.deepEqual([outer.code, outer.result], [0, "Done."], outer.stderr);

    const [first, second] = project.turnsOf("review");
    assert.deepEqual([first.client, project.turnsOf("review").length], [user.client, 2]);
    assert.match(first.prompt, /Built it/);
    assert.doesNotMatch(JSON.stringify(first.body), /My private plan|report_step_result/);
    assert.ok(second.messages.length > first.messages.length, "Its conversation was kept.");
    assert.equal((await project.show(run_id)).steps[1].output, "It is sound");
    const [{ call }] = await project.events(run_id, "agentRan");
    assert.notEqual(call.session, outer.session_id);
  });
});
