import assert from "node:assert/strict";
import { test } from "node:test";
import { campaign } from "../../torture/campaign.js";
import { Audit } from "../../torture/history-rules.js";
import { begin, failure, LISTS, loopOf, planOf, routeTo, says, success, VERIFY, when } from "../engine/story.js";

const LINUX = { skip: process.platform !== "linux" && "the campaign needs /proc and prlimit" };
const NODE_OPTIONS = `--import=${new URL("planted-fault.js", import.meta.url)}`;

for (const [PLANTED_FAULT, rule] of [
  ["acknowledges a report that it did not store", "lost"],
  ["passes a gate without running its check", "gate"],
  ["runs a block twice", "rerun"],
  ["goes on where a route leads back", "route"],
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

/** The rules that a story's history breaks once `change` has been made to each of its events. */
function brokenIn(stages, commands, change = (event) => event) {
  let { run, events: history } = begin(planOf(stages));
  for (const command of commands) {
    // An engine that forgot its laps would let the story go on.
    const next = when({ ...run, laps: {} }, command);
    [run, history] = [next.run, [...history, ...next.events]];
  }
  const { faults } = new Audit(planOf(stages), LISTS).read(history.flatMap(change));
  return [...new Set(faults.map(({ rule }) => rule))];
}

test("the checker catches a loop that leaves out an item, or does one out of turn", () => {
  const story = [[loopOf("l", "two", ["a"])], [success("l[1].a"), success("l[2].a")]];
  const withoutSecond = ({ list, steps, ...event }) =>
    event.step === "l[2].a" ? [] : { ...event, list: list?.slice(0, 1), steps: steps?.slice(0, 1) };
  const swapped = (event) => ({ ...event, step: event.step?.replace(/\d/, (number) => 3 - number) });
  assert.deepEqual(brokenIn(...story), []);
  assert.deepEqual(brokenIn(...story, withoutSecond), ["items", "order"]);
  assert.deepEqual(brokenIn(...story, swapped), ["order"]);
});

test("the checker catches a route that is dropped, and a lap too many", () => {
  const stages = ["a", { id: "b", ...routeTo("a"), onFailure: "a" }];
  const saidOtherwise = (event) => (event.output?.verdict ? { ...event, output: { verdict: "a" } } : event);
  assert.deepEqual(brokenIn(stages, [success("a"), says("b", "ok")], saidOtherwise), ["route"]);
  const endsInstead = (event) => (event.type === "jumpTaken" ? { type: "runEnded", status: "failed" } : event);
  assert.deepEqual(brokenIn(stages, [success("a"), failure("b")], endsInstead), ["route"]);
  for (const report of [says("b", "a"), failure("b")]) {
    const laps = (length) => Array.from({ length }, () => [success("a"), report]).flat();
    assert.deepEqual([brokenIn(stages, laps(3)), brokenIn(stages, laps(4))], [[], ["laps"]]);
  }
});
