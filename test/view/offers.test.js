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
