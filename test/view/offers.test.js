import assert from "node:assert/strict";
import { test } from "node:test";
import { runChanges, runDetail } from "../../src/view/detail.ts";
import { previewRewind } from "../../src/view/previews.ts";
import { cancel, failure, given, PERSON, success } from "../engine/story.js";

const pageOf = (...types) => ({ history: types.map((type) => ({ type })), history_revision: 0 });
const waivable = ({ steps }) => steps.filter(({ may_waive }) => may_waive).map(({ id }) => id);
const detailOf = (run) => runDetail(run, pageOf(), () => true);
const failed = given(["a", { id: "b", maxAttempts: 1 }, "c"], success("a"), failure("b"));

test("the page offers a waiver only where the engine would take it", () => {
  assert.deepEqual(waivable(detailOf(given(["a", "b"]))), ["a"]);
  assert.deepEqual(waivable(detailOf(failed)), ["b"]);
  // A block may fail, and its run go on to fail in a later stage.
  const steps = failed.steps.with(0, { ...failed.steps[0], status: "failed" });
  assert.deepEqual(waivable(detailOf({ ...failed, steps })), ["b"]);
});

test("the page is told why each step counts as completed", () => {
  const run = given(["a", "b", "c", "d", "e", "f"], ...["a", "b", "c", "d", "e"].map((id) => success(id)));
  const more = [{}, { verified: true }, { verdict: { kind: "approved" } }, { verdict: { kind: "waived" } }];
  const broken = { verified: true, lastChecks: [{ exitCode: 1 }] };
  const steps = run.steps.map((step, at) => ({ ...step, ...[...more, broken][at] }));
  assert.deepEqual(
    detailOf({ ...run, steps }).steps.map(({ basis }) => basis),
    ["reported", "verified", "approved", "waived", "reported", undefined],
  );
});

test("giving a failed run up withdraws what was offered", () => {
  assert.equal(detailOf(failed).may_cancel, true);
  const { may_cancel, steps } = runChanges(given(failed, cancel(PERSON)), pageOf("runEnded"), () => true);
  assert.deepEqual([may_cancel, steps.map(({ id, may_waive }) => [id, may_waive])], [false, [["b", undefined]]]);
});

test("a rewind's preview names the steps whose guarded files it would accept", () => {
  const run = given([{ id: "a", readOnly: true }, "b"]);
  assert.deepEqual(previewRewind(run, "a", PERSON).guarding, ["a"]);
  assert.equal(previewRewind(failed, "b", PERSON).guarding, undefined);
});

test("the page names a cancelled run's branch only if it was kept", () => {
  const run = { ...given(["a"], cancel(PERSON)), unattended: { worktree: { branch: "b", base: "1" } } };
  const branchOf = (more) => runChanges({ ...run, ...more }, pageOf(), () => true).branch;
  const endsAt = (head) => ({ code: { links: [{ to: { branch: "b", head } }] } });
  assert.deepEqual(
    [{}, endsAt("1"), endsAt("2"), { follows: { kind: "mend" } }, { follows: { kind: "revision" } }].map(branchOf),
    [undefined, undefined, "b", undefined, "b"],
  );
});
