import assert from "node:assert/strict";
import { test } from "node:test";
import { jumpAhead } from "../../src/engine/foresight.ts";
import {
  at,
  cancel,
  checksPass,
  given,
  jump,
  loopOf,
  PERSON,
  refuses,
  rewind,
  routeTo,
  says,
  stepOf,
  success,
  VERIFY,
  when,
} from "./story.js";

const gate = (id, more) => ({ id, approval: true, ...more });
const ahead = (run, id) => jumpAhead(run, stepOf(run, id));

test("an approval's jump is foreseen, whichever step of the group holds it and whatever comes between", () => {
  const skipping = { to: ["ship"], skipped: ["build"], reset: [] };
  assert.deepEqual(ahead(given([gate("plan"), "build", "ship"], jump("plan", "ship")), "plan"), skipping);
  const committing = given([gate("plan", { commit: true }), "build", "ship"], jump("plan", "ship"));
  assert.deepEqual(ahead(committing, "plan"), skipping);
  const group = given([[gate("plan"), "b", "c"], "build", "ship"], success("plan"), jump("b", "ship"));
  assert.deepEqual(ahead(group, "plan"), skipping);
  const routed = given(["a", "b", gate("review", routeTo("a"))], success("a"), success("b"), says("review", "a"));
  assert.deepEqual(ahead(routed, "review"), { to: ["a"], skipped: [], reset: ["b", "review"] });
});

test("going on to the next stage is no jump", () => {
  assert.equal(ahead(given([gate("plan"), "build"], success("plan")), "plan"), undefined);
  assert.equal(ahead(given([gate("plan"), "build"], jump("plan", "build")), "plan"), undefined);
});

test("of several jumps, the history says whose were taken", () => {
  const run = given([["a", "b", "c"], "d", "e", "f"], jump("a", "e"), jump("b", "f"));
  const { granted } = when(run, jump("c", "e")).events.find(({ type }) => type === "jumpTaken");
  assert.deepEqual(granted, [
    { from: "a", to: "e" },
    { from: "c", to: "e" },
  ]);
});

test("a rewind undoes no step that the person was not shown", () => {
  const run = given(["a", "b", "c"], success("a"), success("b"));
  refuses(run, rewind("a", PERSON, { shown: ["a", "b"] }), "stale_ticket", /would now also undo "c"/);
  assert.equal(at(given(run, rewind("a", PERSON, { shown: ["a", "b", "c"] }))), "a");
  const looping = given(["a", loopOf("tasks", "two", ["code"])], success("a"), success("tasks[1].code"));
  assert.equal(at(given(looping, rewind("a", PERSON, { shown: ["a", "tasks"] }))), "a");
});

test("checks that pass just as the run is cancelled still leave the report and their output", () => {
  const checking = given([{ id: "fix", verify: VERIFY }], success("fix"));
  const [kept] = when(given(checking, cancel(PERSON)), checksPass("fix")(checking)).events;
  assert.deepEqual([kept.type, kept.output, kept.evidence.length], ["workCutShort", "success of fix", 1]);
});
