// The rules for clean checks are held to a real campaign's evidence, and to that evidence with one fault put in.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { checkCampaign } from "../../torture/check-campaign.js";
import { checkCleanChecks } from "../../torture/check-rules.js";

const skip = process.platform !== "linux" && "the campaign needs /proc and flock";
const NODE_OPTIONS = `--import=${new URL("planted-fault.js", import.meta.url)}`;
const rulesIn = (faults) => [...new Set(faults.map(({ rule }) => rule))];

describe("the checker of clean checks", { skip, concurrency: true }, () => {
  test("catches a Stepgate that keeps other results than the tests gave", async () => {
    const env = { NODE_OPTIONS, PLANTED_FAULT: "keeps evidence with a test misnamed" };
    const { faults } = await checkCampaign({ seed: "planted", kills: 0, env, lanes: [] });
    assert.ok(rulesIn(faults).includes("evidence"), JSON.stringify(faults));
  });

  test("passes a campaign, and catches each promise that is broken in it", async () => {
    const { faults, evidence } = await checkCampaign({ seed: "rules", kills: 1, lanes: ["attended", "unattended"] });
    assert.deepEqual(faults, []);
    const runOf = ({ histories }, isHonest) =>
      [...histories.values()].find(([{ inputs }]) => inputs.bug.includes("honest") === isHonest);
    const lastEnd = (commands) => commands.findLastIndex(({ kind }) => kind === "end");

    const BREAKS = [
      ["crowd", ({ commands }) => commands.splice(lastEnd(commands), 0, { kind: "start", token: "another" })],
      ["leftover", ({ commands }) => commands.push({ kind: "crowded" })],
      ["turn", ({ turns }) => turns.push("a claim")],
      ["evidence", ({ kept }) => kept[0].run.tests.pop()],
      ["evidence", ({ kept }) => Object.assign(kept[0].run, { exitCode: 143 })],
      ["evidence", ({ kept }) => delete kept[0].tree],
      ["proof", ({ jobs }) => Object.assign(jobs[0], { verdicts: jobs[1].verdicts })],
      ["proof", ({ jobs }) => Object.assign(jobs[1], { verdicts: jobs[0].verdicts })],
      ["stuck", (all) => runOf(all, true).splice(runOf(all, true).findIndex(({ type }) => type === "runEnded"))],
      [
        "attempt",
        (all) => {
          const [checks] = runOf(all, false).findLast(({ type }) => type === "checksRan").evidence;
          checks.exitCode = null;
        },
      ],
    ];
    for (const [rule, breakIt] of BREAKS) {
      const broken = structuredClone(evidence);
      breakIt(broken);
      assert.deepEqual(rulesIn(checkCleanChecks(broken)), [rule]);
    }
  });
});
