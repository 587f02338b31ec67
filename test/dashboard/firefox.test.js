import assert from "node:assert/strict";
import { test } from "node:test";
import { ifFirefox, openInFirefox } from "../support/firefox.js";
import { startDashboard, steps } from "./support.js";

test("in Firefox, a person rejects, sees what changed, approves, reads each view and rewinds", ifFirefox, async (t) => {
  const gated = { name: "gated", steps: [{ id: "plan", approval: true, verify: "echo proved" }, ...steps("build")] };
  const { agent, begin, viewer } = await startDashboard(t, [gated]);
  const run = await begin("gated");
  const { shows, click, type } = await openInFirefox(t, viewer.url);
  await click(".row", "gated");
  await shows(".node", /plan.*Running/s);
  await agent.report(run, "plan", { output: "**First** draft" });
  await shows(".decision", /First draft.*echo proved.*No agent is waiting/s);

  await click(".decision button", "Reject");
  await shows(".reply", /Say what should change/);
  await type("Too vague");
  await click(".decision button", "Reject");
  await shows(".notices", /Tell the agent to continue/);
  assert.equal((await agent.status(run)).active[0].feedback, "Too vague");

  await agent.report(run, "plan", { output: "Second draft" });
  const waiting = agent.status(run, { wait_seconds: 60 });
  await shows(".decision", /Second draft.*The agent is waiting/s);
  await click(".decision button", "Approve");
  assert.equal((await waiting).active[0].id, "build");

  await click(".node button", "Verified · Visit 2");
  await click(".panel summary", "What changed");
  await shows("del, ins", /− \*\*First\*\* draft\n\+ Second draft/);
  await click(".tabs button", "Timeline");
  await shows(".timeline", /plan.*Visit 2.*build/s);
  await click(".tabs button", "History");
  await shows(".history", /ada \(dashboard\) approved “plan”/);
  await click(".step-actions button", "Rewind to here");
  await click("dialog button", "Rewind");
  await shows(".run-facts", /0 of 2 steps/);
});
