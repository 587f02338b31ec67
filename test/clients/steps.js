import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { activeIds } from "../support/server.js";
import { CLIENTS, converse, reporter, stdioServer, workplace } from "./support/agent.js";

const path = fileURLToPath(new URL("../../examples/research-and-build.yaml", import.meta.url));

for (const client of CLIENTS) {
  // Codex is given no approval, so the tools' annotations alone must let the calls through.
  const options = { client, approve: client === "claude" };

  test(`${client} runs the parallel example to its end, through a refusal, a retry and a jump`, () =>
    converse(workplace(), options, async (agent) => {
      const run = await agent.call("start_workflow", { path });
      const report = reporter(agent, run);
      assert.deepEqual(activeIds(run), ["scope"]);

      const skipped = await report("build");
      assert.equal(skipped.refused.code, "step_not_active");
      assert.deepEqual(activeIds(skipped), ["scope"]);

      assert.deepEqual(activeIds(await report("scope")), ["read-code", "read-docs"]);
      const retry = await report("read-docs", { status: "failure", output: "The site is down." });
      assert.equal(retry.active[1].attempt, 2);
      await report("read-docs");
      await report("read-code");
      await report("build");

      const back = await report("review", { output: "It needs a test.", next_step_id: "build" });
      assert.match(back.active[0].feedback, /It needs a test/);
      await report("build");
      await report("review");
      assert.equal((await report("wrap-up")).status, "completed");
    }));

  test(`${client} finds a run whose server was killed, and finishes it on a new one`, async () => {
    const place = workplace();
    const pidFile = join(place.dir, "server.pid");
    const { command, args, env } = stdioServer();
    const server = { command: "sh", args: ["-c", 'echo $$ > "$0" && exec "$@"', pidFile, command, ...args], env };
    await converse(place, { ...options, server }, async (agent) => {
      const report = reporter(agent, await agent.call("start_workflow", { path }));
      await report("scope");
      await report("read-code");
      process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
    });

    await converse(place, options, async (agent) => {
      const { runs } = await agent.call("list_runs", { only_incomplete: true });
      assert.deepEqual(
        runs.map(({ progress }) => progress),
        [{ done: 2, total: 6 }],
      );
      const status = await agent.call("get_run_status", { run_id: runs[0].run_id });
      assert.deepEqual(activeIds(status), ["read-docs"]);
      assert.equal(status.steps[1].output, "did read-code");

      const report = reporter(agent, status);
      for (const step of ["read-docs", "build", "review"]) await report(step);
      assert.equal((await report("wrap-up")).status, "completed");
    });
  });
}
