import assert from "node:assert/strict";
import { test } from "node:test";
import { statusOf } from "../../src/engine/run.ts";
import {
  AGENT,
  approve,
  cancel,
  checksFail,
  checksInterrupted,
  checksPass,
  failure,
  given,
  jump,
  PERSON,
  planOf,
  refuses,
  reject,
  rewind,
  statuses,
  stepOf,
  success,
  VERIFY,
  waive,
  when,
} from "./story.js";

const checked = { id: "fix", verify: VERIFY, maxAttempts: 2 };
const approved = { id: "plan", approval: true };

test("a success counts only once its checks have passed", () => {
  const run = given([checked, "b"], success("fix"));
  assert.equal(statuses(run), "running pending");
  refuses(run, success("fix"), "check_running", /wait_seconds/);
  assert.equal(stepOf(given(run, checksPass("fix")), "fix").verified, true);
});

test("a failed check is a failed attempt, and the jump that came with it is forgotten", () => {
  const run = given([checked, "b", "c"], jump("fix", "c"), checksFail("fix"));
  assert.deepEqual([stepOf(run, "fix").attempt, stepOf(run, "fix").feedback], [2, "the check said no"]);
  assert.equal(statuses(given(run, success("fix"), checksPass("fix"))), "completed running pending");
});

test("an interrupted check costs no attempt, and its report is never taken for accepted", () => {
  const { run, refusal } = when(given([checked], success("fix")), checksInterrupted("fix"));
  assert.match(refusal.message, /interrupted.*report "fix" again/);
  assert.equal(stepOf(run, "fix").attempt, 1);
  assert.equal(given(run, success("fix", { ticket: 1 }), checksPass("fix")).phase, "completed");
});

test("the history notes a report that a recheck refused", () => {
  const run = given([checked], success("fix"));
  const broken = { ...checksFail("fix")(run), outcome: { kind: "unmet", gate: "recheck", reason: "It broke." } };
  const { type, code, step, by } = when(run, broken).events.at(-1);
  assert.deepEqual([type, code, step, by], ["commandRefused", "check_failed", "fix", AGENT]);
});

test("a check's result is dropped once the step has restarted", () => {
  const run = given([checked], success("fix"));
  refuses(given(run, rewind("fix"), success("fix")), checksPass("fix")(run), "stale_ticket");
});

test("an output that misses its schema costs no attempt", () => {
  refuses(given(["a"]), success("a", { mismatch: "verdict is required." }), "invalid_output", /verdict is required/);
});

test("a step waits for approval, and so does its jump", () => {
  const run = given(["a", approved], success("a"), jump("plan", "a"));
  assert.deepEqual([statuses(run), statusOf(run)], ["completed waiting", "waiting"]);
  refuses(run, success("plan"), "awaiting_approval");
  refuses(run, failure("plan"), "awaiting_approval");
  assert.match(stepOf(given(run, approve("plan", { comment: "yes, redo" })), "a").feedback, /yes, redo/);
});

test("a run is not waiting while a sibling can still be done", () => {
  assert.equal(statusOf(given([[approved, "b"]], success("plan"))), "running");
});

test("an approval's comment reaches every step of the next stage", () => {
  const run = given([approved, ["b", "c"]], success("plan"), approve("plan", { comment: "keep it small" }));
  assert.deepEqual([stepOf(run, "b").feedback, stepOf(run, "c").feedback], ["keep it small", "keep it small"]);
});

test("a rejection needs a comment, restarts the step with it, and costs no attempt", () => {
  const run = given([approved], success("plan"));
  refuses(run, reject("plan", { comment: " " }), "invalid_arguments");
  const step = stepOf(given(run, reject("plan", { comment: "too big" })), "plan");
  assert.deepEqual([step.status, step.attempt, step.feedback], ["running", 1, "too big"]);
});

test("nobody approves an output that has been replaced since they saw it", () => {
  const run = given([approved], success("plan"), rewind("plan"), success("plan"));
  refuses(run, approve("plan", { ticket: 1 }), "stale_ticket");
  refuses(given([approved]), approve("plan"), "step_not_active");
});

for (const [key, value] of Object.entries({
  verify: VERIFY,
  protect: ["test/**"],
  outputSchema: {},
  approval: true,
  task: { type: "Shell", inputs: {} },
})) {
  test(`a jump never passes a step with ${key}, unless next names the target`, () => {
    const gate = { id: "gate", [key]: value };
    refuses(given(["a", gate, "c"]), jump("a", "c"), "jump_not_allowed", /would pass "gate"/);
    assert.equal(statuses(given([{ id: "a", next: ["c"] }, gate, "c"], jump("a", "c"))), "completed skipped running");
  });
}

test("jumps limits the direction, and next overrules it both ways", () => {
  const at = (jumps, next) => given(planOf(["a", { id: "b", next }, "c", "d"], jumps), success("a"));
  refuses(at("back"), jump("b", "d"), "jump_not_allowed", /only jumps back/);
  refuses(at("none"), jump("b", "a"), "jump_not_allowed", /no jumps/);
  refuses(at("any", ["d"]), jump("b", "a"), "jump_not_allowed", /only to "d"/);
  assert.equal(statuses(given(at("back"), jump("b", "a"))), "running pending pending pending");
  assert.equal(statuses(given(at("none", ["d"]), jump("b", "d"))), "completed completed skipped running");
});

test("naming the stage that comes next anyway is always allowed", () => {
  assert.equal(statuses(given(planOf([{ id: "a", next: [] }, "b"], "none"), jump("a", "b"))), "completed running");
});

test("an agent cannot restart a skipped step that lies behind a skipped gate", () => {
  const run = given([{ id: "a", next: ["end"] }, approved, "deploy", "end"], jump("a", "end"));
  refuses(run, rewind("deploy"), "jump_not_allowed", /comes after "plan"/);
  refuses(run, jump("end", "deploy"), "jump_not_allowed");
  assert.equal(statuses(given(run, rewind("plan"))), "completed running pending pending");
  assert.equal(statuses(given(run, rewind("deploy", PERSON))), "completed skipped running pending");
});

test("an agent's rewind obeys jumps: none, and ends with a gate's last attempt", () => {
  refuses(given(planOf(["a", "b"], "none"), success("a")), rewind("a"), "jump_not_allowed");
  const spent = given(["a", checked], success("a"), failure("fix"), success("fix"), checksFail("fix"));
  for (const to of ["a", "fix"]) refuses(spent, rewind(to), "jump_not_allowed", /used all its attempts/);
  assert.equal(given(spent, rewind("fix", PERSON)).phase, "running");
});

test("max_visits counts the first start and no retry, for the target and for what is reset", () => {
  const limited = { id: "b", maxVisits: 2, maxAttempts: 3 };
  const run = given(["a", limited, "c"], success("a"), failure("b"), success("b"), jump("c", "b"), success("b"));
  for (const command of [jump("c", "b"), jump("c", "a"), rewind("b"), rewind("a")]) {
    refuses(run, command, "jump_not_allowed", /max_visits of 2/);
  }
  assert.equal(stepOf(given(run, rewind("b", PERSON)), "b").visits, 3);
});

test("a held jump is dropped if a step has used up its visits in the meantime", () => {
  const run = given(["a", ["b", { id: "c", maxVisits: 2 }], "d"], success("a"), jump("b", "a"), jump("c", "c"));
  const { run: after, remarks } = when(run, success("c"));
  assert.equal(statuses(after), "completed completed completed running");
  assert.match(remarks[0], /jump to "a" was dropped.*max_visits of 2/);
});

test("protected hashes outlive a retry, a rejection, a cancel and an agent's restart, but not a person's", () => {
  const seal = {
    type: "sealFiles",
    step: "fix",
    seals: { protect: { patterns: [], hashes: { "a.test.js": "1" } }, covers: {} },
  };
  const run = given([{ ...checked, protect: ["*.test.js"], approval: true }], seal);
  const kept = [failure("fix"), success("fix"), checksPass("fix"), reject("fix"), cancel(), rewind("fix")];
  assert.deepEqual(stepOf(given(run, ...kept), "fix").seals.protect, seal.seals.protect);
  assert.equal(stepOf(given(run, rewind("fix", PERSON)), "fix").seals, undefined);
});

test("while protected files differ, an agent cannot restart an earlier step", () => {
  const run = given(["a", { id: "fix", protect: ["test/**"] }], success("a"));
  const breaches = new Map([["fix", { reason: "test/a.js (changed)" }]]);
  refuses(run, rewind("a", AGENT, { breaches }), "jump_not_allowed", /test\/a\.js/);
  refuses(run, success("fix", { next: "a", breaches }), "jump_not_allowed");
  assert.equal(statuses(given(run, rewind("fix", AGENT, { breaches }))), "completed running");
});

test("a waived step is completed but never verified, and a waiver reopens a failed run", () => {
  const failed = given([[checked, "b"], "c"], failure("fix"), failure("fix"));
  refuses(failed, waive("fix", { comment: undefined }), "invalid_arguments");
  refuses(failed, waive("c"), "step_not_active");
  const run = given(failed, waive("fix"));
  assert.equal(statuses(run), "completed running pending");
  assert.deepEqual([stepOf(run, "fix").verified, stepOf(run, "fix").verdict.kind], [false, "waived"]);
});
