// An unattended run's set-up is more work for its first step, and its last commit for the last step that did any.
import assert from "node:assert/strict";
import { test } from "node:test";
import { statusOf } from "../../src/engine/run.ts";
import * as story from "./story.js";

const { at, ends, given, OWNER, PERSON, refuses, rewind, statuses, takeOver } = story;
const claims = (step) => ({ type: "claimTasks", tasks: [{ step }], owner: OWNER });
const does = (step, output) => [claims(step), ends(step, { kind: "reported", status: "success", output })];
const losses = (step, count) => Array.from({ length: count }, () => [claims(step), takeOver(step)]).flat();

function unattended(stages, worktree) {
  const repository = { worktree: "/project", gitFolder: "/project/.git" };
  return story.begin(story.planOf(stages), { repository, unattended: { worktree } }).run;
}

const PLAN = { id: "plan", agent: "mine", maxAttempts: 2 };
const beforeEmptyLoop = () =>
  given(unattended([PLAN, story.loopOf("l", "plan", ["a"])]), ...does("plan", { list: [] }));

test("a rewind cannot pass over it", () => {
  refuses(beforeEmptyLoop(), rewind("l", PERSON), "step_not_reached", /last commit/);
});

test("when a hook sends its step back to work, the loop after that is still to do", () => {
  const run = given(beforeEmptyLoop(), claims("plan"), ends("plan", { kind: "failed", reason: "The hook said no." }));
  assert.equal(statuses(run), "running pending");
  assert.equal(at(given(run, ...does("plan", { list: ["x"] }))), "l[1].a");
});

test("the processes lost in the set-up, the step and the commit are counted apart", () => {
  const prepared = given(
    unattended([PLAN], {}),
    ...losses("plan", 9),
    claims("plan"),
    ends("plan", { kind: "prepared" }),
  );
  const committing = given(prepared, ...losses("plan", 9), ...does("plan", "Done"), ...losses("plan", 9));
  assert.equal(given(committing, claims("plan"), ends("plan", { kind: "committed" })).phase, "completed");
});

test("a set-up that is held holds a whole group, so that the run waits and gives up its turn", () => {
  const obstacle = { cause: "cannot_test", reason: "There is no pytest." };
  const begun = unattended([[PLAN, { ...PLAN, id: "read" }]], {});
  const held = given(begun, claims("plan"), ends("plan", { kind: "blocked", obstacle }));
  assert.equal(statusOf(held), "waiting");
  const run = given(held, { type: "retry", by: PERSON }, claims("plan"), ends("plan", { kind: "prepared" }));
  assert.equal(given(run, ...does("plan", "Done"), ...does("read", "Done")).isWrappingUp, true);
});

test("approving it does not turn a waiver of its step into a pass", () => {
  const waived = given(unattended([{ ...PLAN, verify: story.VERIFY }]), story.waive("plan"));
  const held = given(waived, claims("plan"), ends("plan", { kind: "commitHeld", reason: "A merge is in progress." }));
  const run = given(held, story.approve("plan"), claims("plan"), ends("plan", { kind: "committed" }));
  assert.deepEqual([run.phase, story.stepOf(run, "plan").verdict.kind], ["completed", "waived"]);
});
