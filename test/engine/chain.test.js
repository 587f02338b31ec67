// What the engine makes of a run's checkpoints.

import assert from "node:assert/strict";
import { test } from "node:test";
import { checkpointOf } from "../../src/engine/code.ts";
import { due } from "../../src/engine/due.ts";
import { idsOf } from "../../src/engine/run.ts";
import { reviewsIn, stepTestimonyOf, testimonyOf } from "../../src/engine/testimony.ts";
import { revisionPlan } from "../../src/workflow/follow-up-plan.ts";
import * as story from "./story.js";

const { checksPass, ends, given, jump, OWNER, rewind, says, stepOf, success } = story;

/** Records the checkpoint that is due, with the files as this tree. */
const files = (tree) => (run) => ({
  type: "recordCheckpoint",
  checkpoint: { tree },
  author: run.code.author,
  reviews: [],
  attempts: run.code.unlisted.flatMap(({ step, ticket, from: number }) => {
    if (!number) return [];
    const from = checkpointOf(run.code, number)?.tree ?? tree;
    return { step, ticket, from, to: tree, files: from === tree ? [] : [{ path: "a.js", status: "modified" }] };
  }),
});

function inRepository(stages, more) {
  const repository = { worktree: "/project", gitFolder: "/project/.git" };
  return given(story.begin(story.planOf(stages), { repository, ...more }).run, files("old"));
}

const does = (step, tree) => [success(step), files(tree)];
const reviews = (verdict, tree) => [says("review", verdict), checksPass("review"), files(tree)];
const reviewOf = (step) => ({ id: "review", readOnly: true, ...story.routeTo(step) });

const WAYS_TO_BUILD_TWICE = {
  "the review sends it back": [...does("build", "new"), ...reviews("build", "new")],
  "it jumps to itself": [jump("build", "build"), files("new")],
  "it jumps to an earlier step": [jump("build", "plan"), files("new"), ...does("plan", "new")],
};

for (const [way, commands] of Object.entries(WAYS_TO_BUILD_TWICE)) {
  test(`a review is still one of code when a step changes nothing more after ${way}`, () => {
    const first = given(inRepository(["plan", "build", reviewOf("build"), "sum-up"]), ...does("plan", "old"));
    const run = given(first, ...commands, ...does("build", "new"), ...reviews("ok", "new"), ...does("sum-up", "newer"));
    assert.deepEqual(idsOf(reviewsIn(run)), ["review"]);
    const { steps } = revisionPlan(run, { patch: "", messages: [] }, "Rename it.");
    assert.deepEqual(
      steps.map(({ id }) => id),
      ["revise", "review"],
    );
  });
}

test("the review of a plan does not become one of code when the run goes back to the plan", () => {
  const plans = (tree) => [...does("plan", tree), ...reviews("ok", tree)];
  const built = given(inRepository(["plan", reviewOf("plan"), "build"]), ...plans("old"), ...does("build", "new"));
  const run = given(built, rewind("plan"), files("new"), ...plans("new"), ...does("build", "newer"));
  assert.deepEqual(reviewsIn(run), []);
});

test("a step cannot hide its edit by being done again, until the step before it has seen the files", () => {
  const hasChanged = (run) => stepTestimonyOf(run, stepOf(run, "extra")).changed_files;
  const edited = given(inRepository(["gate", "extra"]), ...does("gate", "old"), ...does("extra", "new"));
  const again = (from, ...steps) =>
    given(edited, rewind(from), files("new"), ...steps.flatMap((id) => does(id, "new")));
  assert.equal(hasChanged(again("extra", "extra")), true);
  assert.equal(hasChanged(again("gate", "gate", "extra")), undefined);
});

const PAUSES = {
  "an answer": { kind: "paused", question: { text: "Which?" } },
  "a budget": { kind: "blocked", obstacle: { cause: "budget", reason: "It is spent." } },
  "a rate limit": { kind: "blocked", obstacle: { cause: "rate_limit", reason: "Slow down." } },
};

for (const [cause, outcome] of Object.entries(PAUSES)) {
  test(`an agent's work so far is recorded before its clone waits for ${cause}`, () => {
    const claim = { type: "claimTasks", tasks: [{ step: "build" }], owner: OWNER };
    const begun = inRepository([{ id: "build", agent: "mine" }], { unattended: { worktree: {} } });
    const run = given(begun, claim, ends("build", { kind: "prepared" }), claim, ends("build", outcome));
    assert.deepEqual(due(run, run.updatedAt), [{ kind: "takeCheckpoint" }]);
  });
}

const MISS = { type: "missCheckpoint", reason: "Git failed." };
const misses = (step) => [success(step), MISS];
const personRewinds = (to, acceptsEdits) => ({ type: "rewind", by: { kind: "person", name: "Ann" }, to, acceptsEdits });

test("a missed checkpoint that no gate needed is forgotten at the next one", () => {
  const run = given(inRepository(["build", "sum-up"]), ...misses("build"), ...does("sum-up", "new"));
  assert.deepEqual([run.code.missed, run.code.blindSpot], [undefined, undefined]);
});

for (const gate of [{ protect: ["test"] }, { readOnly: true }, { tests: "red" }]) {
  test(`a step with ${Object.keys(gate)} that starts at a missed checkpoint needs a person's acceptance`, () => {
    const run = given(inRepository(["build", { id: "gated", ...gate }]), ...misses("build"));
    const after = (command, next = files("new")) => given(run, command, next).code;
    assert.equal(after(rewind("build")).blindSpot, MISS.reason);
    assert.equal(after(personRewinds("build")).blindSpot, MISS.reason);
    assert.equal(after(personRewinds("gated", true), MISS).blindSpot, MISS.reason);
    const { blindSpot, acceptedEdits } = after(personRewinds("gated", true));
    assert.deepEqual([blindSpot, acceptedEdits.length], [undefined, 1]);
  });
}

test("an approval that has no diff to show leaves a blind spot", () => {
  assert.equal(given(inRepository([{ id: "a", approval: true }]), ...misses("a")).code.blindSpot, MISS.reason);
});

test("a run that missed its last checkpoint may end again by itself only on the files that were last seen", () => {
  const ended = given(inRepository(["build", "sum-up"]), ...does("build", "new"), ...misses("sum-up"));
  assert.deepEqual(testimonyOf(ended, "").gaps, [{ kind: "missedCheckpoint", run: ended.id, cause: MISS.reason }]);
  assert.equal(given(ended, rewind("sum-up"), files("new")).code.blindSpot, undefined);
  assert.equal(given(ended, rewind("sum-up"), files("newer")).code.blindSpot, MISS.reason);
});

test("a missed checkpoint hides no step's edits, and invents none", () => {
  const judged = reviewOf("build");
  const reviewed = (tree) =>
    given(inRepository(["build", "tidy", judged]), ...misses("build"), ...does("tidy", tree), ...reviews("ok", tree));
  assert.deepEqual([idsOf(reviewsIn(reviewed("new"))), reviewsIn(reviewed("old"))], [["review"], []]);

  const hasChanged = (...commands) => {
    const run = given(inRepository(["gate", "extra", "last"]), ...commands);
    return stepTestimonyOf(run, stepOf(run, "extra")).changed_files;
  };
  assert.equal(hasChanged(...misses("gate"), ...does("extra", "new")), true);
  assert.equal(hasChanged(...misses("gate"), ...does("extra", "old")), undefined);
  assert.equal(hasChanged(...does("gate", "old"), ...misses("extra"), ...does("last", "new")), true);
});
