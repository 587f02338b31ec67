import assert from "node:assert/strict";
import { test } from "node:test";
import { hasEndedWell, keptBranchOf, rewindToRetry } from "../../src/engine/ended.ts";
import { cancel, failure, given, success } from "./story.js";

test("only a completed run has ended well, and one of blocks only if none failed", () => {
  const done = given(["a"], success("a"));
  assert.deepEqual([done, given(["a"]), given(["a"], cancel())].map(hasEndedWell), [true, false, false]);
  const steps = done.steps.map((step) => ({ ...step, status: "failed" }));
  assert.equal(hasEndedWell({ ...done, plan: { ...done.plan, kind: "blocks" }, steps }), false);
});

test("a cancelled run has no branch, unless it has a commit or revises another run", () => {
  const run = { phase: "running", unattended: { worktree: { branch: "b", base: "base" } } };
  const cancelled = { ...run, phase: "cancelled" };
  const committed = { ...cancelled, code: { links: [{ to: { branch: "b", head: "later" } }] } };
  const following = ["revision", "mend"].map((kind) => ({ ...cancelled, follows: { kind } }));
  assert.deepEqual([run, cancelled, committed, ...following].map(keptBranchOf), ["b", undefined, "b", "b", undefined]);
});

test("a failed step is tried again with its files put back if it guards some", () => {
  const failed = given(["a", { id: "b", maxAttempts: 1 }], success("a"), failure("b"));
  assert.deepEqual(rewindToRetry(failed), { to: "b", files: false });
  const steps = failed.steps.map((step) => ({ ...step, start: 1, plan: { ...step.plan, readOnly: true } }));
  assert.deepEqual(rewindToRetry({ ...failed, steps }), { to: "b", files: true });
});
