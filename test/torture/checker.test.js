import assert from "node:assert/strict";
import { test } from "node:test";
import { campaign } from "../../torture/campaign.js";
import { Audit } from "../../torture/history-rules.js";
import { begin, planOf, success, VERIFY, when } from "../engine/story.js";

const LINUX = { skip: process.platform !== "linux" && "the campaign needs /proc and prlimit" };
const NODE_OPTIONS = `--import=${new URL("planted-fault.js", import.meta.url)}`;

for (const [PLANTED_FAULT, rule] of [
  ["acknowledges a report that it did not store", "lost"],
  ["passes a gate without running its check", "gate"],
  ["runs a block twice", "rerun"],
  ["leaves a command's children running", "leftover"],
]) {
  test(`the checker catches a server that ${PLANTED_FAULT}`, LINUX, async () => {
    const { faults } = await campaign({ seed: "planted", kills: 2, env: { NODE_OPTIONS, PLANTED_FAULT } });
    assert.deepEqual([...new Set(faults.map((fault) => fault.rule))], [rule]);
  });
}

test("the checker catches a history with a step out of order, counted twice or unproved", () => {
  const plan = planOf(["a", { id: "b", verify: VERIFY }]);
  const start = begin(plan);
  const [succeeded, started] = when(start.run, success("a")).events;
  const brokenBy = (...events) => new Audit(plan).read([...start.events, ...events]).faults.map(({ rule }) => rule);
  assert.deepEqual(brokenBy(succeeded, started), []);
  assert.deepEqual(brokenBy(started, succeeded), ["order"]);
  assert.deepEqual(brokenBy(succeeded, succeeded), ["once"]);
  assert.deepEqual(brokenBy(succeeded, started, { ...succeeded, step: "b" }), ["gate"]);
});
