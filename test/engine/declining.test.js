import assert from "node:assert/strict";
import { test } from "node:test";
import { summarize } from "../../src/engine/summary.ts";
import { testimonyOf } from "../../src/engine/testimony.ts";
import {
  at,
  cancel,
  doesWhatIsDue,
  ends,
  failure,
  given,
  PERSON,
  refuses,
  rewind,
  statuses,
  success,
  VERIFY,
} from "./story.js";

const declines = (step, more) => success(step, { status: "declined", output: " It is by design. ", ...more });
const LOOK = { id: "look", mayEnd: true };

test("a decline cancels the run with its reason, and passes no gate", () => {
  const run = given(
    [[LOOK, { id: "beside", approval: true }], { id: "fix", verify: VERIFY }],
    declines("look", { next: "fix" }),
  );
  const { status, declined, reason } = summarize(run);
  assert.deepEqual([status, declined, reason], ["cancelled", true, "It is by design."]);
  assert.equal(statuses(run), "cancelled cancelled pending");
  assert.deepEqual(testimonyOf(run, "").gaps, [{ kind: "unfinished", status: "cancelled" }]);

  const reopened = given(run, rewind("look", PERSON));
  assert.deepEqual([at(reopened), summarize(reopened).declined], ["look beside", undefined]);
});

test("it needs may_end, a reason, and the protected files of every unfinished step as they were", () => {
  refuses(given([LOOK, "fix"], success("look")), declines("fix"), "invalid_arguments", /"fix" has no may_end/);
  const run = given([[LOOK, "beside"]]);
  for (const output of [" \n", null]) refuses(run, declines("look", { output }), "invalid_output", /give the reason/);
  const breaches = new Map([["beside", { reason: "a.txt (changed)" }]]);
  refuses(run, declines("look", { breaches }), "files_changed", /a\.txt \(changed\)[\s\S]*report "look" again/);
});

test("a run that has committed or completed cannot be declined, even after a rewind", () => {
  const committed = [success("fix"), doesWhatIsDue, ends("fix", { kind: "committed", commit: "abc" })];
  const run = given([LOOK, { id: "fix", commit: true }, "last"], success("look"), ...committed, rewind("look"));
  refuses(run, declines("look"), "invalid_arguments", /has work to keep/);
  refuses({ ...given([LOOK]), completions: [given([LOOK], success("look"))] }, declines("look"), "invalid_arguments");
});

test("a person can give a failed run up, and an agent cannot", () => {
  const run = given(["only"], failure("only"));
  refuses(run, cancel(), "run_ended");
  const { phase, ending } = given(run, cancel(PERSON));
  assert.deepEqual([phase, ending.reason], ["cancelled", 'dropped\nIt had failed. "only" failed on attempt 1 of 1.']);
});
