// The rules for agents are held to a real campaign's evidence, and to that evidence with one fault put in.
import assert from "node:assert/strict";
import { test } from "node:test";
import { check } from "../../torture/checker.js";
import { unattendedCampaign } from "../../torture/unattended-campaign.js";

const LINUX = { skip: process.platform !== "linux" && "the campaign needs /proc and flock" };

test("the checker passes a killed batch, and catches each promise that is broken in it", LINUX, async () => {
  const { faults, evidence } = await unattendedCampaign({ seed: "rules", kills: 1, batch: 1 });
  assert.deepEqual(faults, []);
  const [id] = evidence.histories.keys();
  const lastOf = (lines, kind) => lines.findLast((line) => line.step === "plan" && line.kind === kind);

  const BREAKS = [
    ["crowd", ({ agents }) => agents.unshift({ ...lastOf(agents, "start"), kind: "crowded" })],
    ["rerun", ({ agents }) => agents.push({ ...lastOf(agents, "start"), token: "again" })],
    ["gate", ({ agents }) => agents.splice(agents.indexOf(lastOf(agents, "end")), 1)],
    [
      "attempt",
      (_, events) =>
        Object.assign(
          events.find(({ type }) => type === "stepFailed"),
          { output: null },
        ),
    ],
    ["stuck", (_, events) => events.splice(events.findIndex(({ type }) => type === "runEnded"))],
    ["commit", ({ branches }) => branches[id].commits.push("another")],
    ["lost", ({ branches }) => delete branches[id].files["plan.txt"]],
    ["proof", ({ branches }) => Object.assign(branches[id], { unproved: "Not proved" })],
    ["checkout", ({ checkout }) => Object.assign(checkout, { after: "" })],
  ];
  for (const [rule, breakIt] of BREAKS) {
    const broken = structuredClone(evidence);
    breakIt(broken, broken.histories.get(id));
    assert.deepEqual([...new Set(check(broken).map((fault) => fault.rule))], [rule]);
  }
});
