import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { node, press, shows, steps, useBrowser } from "../dashboard/support.js";
import { ask, startListener } from "../http/support.js";
import { needsChromium } from "../support/browser.js";
import { needsPostgres } from "../support/postgres.js";
import { writeFiles } from "../support/scratch.js";
import { activeIds, startServer } from "../support/server.js";
import { newTeam, until } from "./team.js";

const GATED = { name: "gated", steps: [{ id: "plan", approval: true }, ...steps("build")] };

describe("a team's dashboards", { ...needsPostgres, ...needsChromium }, () => {
  const open = useBrowser();
  const viewerOf = (t, { machine }, name) => startListener(t, machine(name, { WORKFLOWS_USER: name }), ["viewer.js"]);

  test("two people on two machines see each other's decisions", async (t) => {
    const team = await newTeam();
    const agent = await startServer(t, team.machine("agent"));
    const run = await agent.start(GATED);
    const pageOf = async (name) => open(t, { viewer: await viewerOf(t, team, name) }, run);
    const [ann, bob] = [await pageOf("ann"), await pageOf("bob")];
    await agent.report(run, "plan", { output: "First draft" });
    await shows(ann.locator(".decision"), /First draft/);
    await ann.getByLabel("Comment").fill("Too vague");
    await press(ann, "Reject");
    await shows(node(ann, "plan"), /Running/);
    assert.equal((await agent.status(run)).active[0].feedback, "Too vague");

    await agent.report(run, "plan", { output: "Second draft" });
    const waiting = agent.status(run, { wait_seconds: 60 });
    await bob.reload();
    await shows(bob.locator(".decision"), /Second draft[\s\S]*The agent is waiting/);
    await press(bob, "Approve");
    assert.deepEqual(activeIds(await waiting), ["build"]);
    await press(ann, "History");
    await shows(ann.locator(".history"), /ann \(dashboard\) rejected[\s\S]*bob \(dashboard\) approved/);
  });

  test("of two decisions at once on two machines, exactly one counts", async (t) => {
    const team = await newTeam();
    const agent = await startServer(t, team.machine("agent"));
    const [ann, bob] = await Promise.all(["ann", "bob"].map((name) => viewerOf(t, team, name)));
    for (let round = 0; round < 10; round++) {
      const run = await agent.start(GATED);
      await agent.report(run, "plan");
      const decide = ({ url }, verb) =>
        ask(`${url}/api/runs/${run.run_id}/${verb}`, { json: { step_id: "plan", comment: "Because" } });
      const [approval, rejection] = await Promise.all([decide(ann, "approve"), decide(bob, "reject")]);
      assert.deepEqual([approval.status, rejection.status].sort(), [200, 409]);
      assert.deepEqual(activeIds(await agent.status(run)), [approval.status === 200 ? "build" : "plan"]);
    }
  });

  test("a check's output streams, masked, to a dashboard on another machine", async (t) => {
    const verify = `cat $SHARED/token; ${until("more")}; echo later; ${until("end")}`;
    const team = await newTeam([JSON.stringify({ name: "slow", steps: [{ id: "check", verify }] })]);
    writeFiles(team.shared, { token: "token hunter2-hunter2\n" });
    const env = { WORKFLOWS_TEMPLATE_PATHS: ".workflows", WORKFLOW_SECRET_TOKEN: "hunter2-hunter2" };
    const agent = await startServer(t, team.machine("agent", env));
    const run = await agent.call("start_workflow", { workflow: "slow" });
    const page = await open(t, { viewer: await viewerOf(t, team, "ann") }, run);
    const reporting = agent.report(run, "check");
    await shows(page.locator(".live"), /token \*\*\*REDACTED\*\*\*$/);
    writeFiles(team.shared, { more: "" });
    await shows(page.locator(".live"), /\nlater$/);
    writeFiles(team.shared, { end: "" });
    assert.equal((await reporting).status, "completed");
    await shows(node(page, "check"), /Verified/);
  });
});
