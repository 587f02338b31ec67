// What the walk leaves out: who does what is due, and what only many steps would reach.
import assert from "node:assert/strict";
import { test } from "node:test";
import { due } from "../../src/engine/due.ts";
import { gatesAfter, gatesBeforeActing } from "../../src/engine/gates.ts";
import { abandonedWork, shareOf } from "../../src/engine/ownership.ts";
import { later } from "../../src/engine/time.ts";
import * as story from "./story.js";

const { OWNER, VERIFY, approve, doesWhatIsDue, ends, given, jump, refuses, statuses, stepOf, success, takeOver } =
  story;
const shell = (id, more) => ({ id, task: { type: "Shell", inputs: {}, ...more } });
const other = (more) => ({
  ...{ owner: { ...OWNER, worker: "other" }, cwd: "/project", mayWork: true, inTeam: false, keepsJobs: true },
  isAlive: () => true,
  ...more,
});
const shareFor = (run, self, errand, now = run.updatedAt) =>
  shareOf(due(run, now), run, self, errand, now).map(({ kind }) => kind);

test("a task falls to whoever drives the run, and otherwise to a server of the run's own folder", () => {
  const run = given([shell("a")]);
  assert.deepEqual(shareFor(run, other(), "bystander"), ["claimTasks"]);
  assert.deepEqual(shareFor(run, other({ cwd: "/elsewhere" }), "bystander"), []);
  assert.deepEqual(shareFor(run, other({ cwd: "/elsewhere" }), "driver"), ["claimTasks"]);
  assert.deepEqual(shareFor(run, other({ mayWork: false }), "driver"), []);
});

test("a retry is left for a while to the living process that made the attempt before", () => {
  const plan = [{ ...shell("a", { retryDelaySeconds: 2 }), maxAttempts: 2 }];
  const run = given(plan, doesWhatIsDue, ends("a", { kind: "failed", reason: "no" }));
  const after = (seconds, self) => shareFor(run, self, "bystander", later(run.updatedAt, seconds));
  assert.deepEqual(after(1, other({ owner: OWNER })), []);
  assert.deepEqual(after(2, other({ owner: OWNER })), ["claimTasks"]);
  assert.deepEqual(after(2, other()), []);
  assert.deepEqual(after(2, other({ isAlive: () => false })), ["claimTasks"]);
  assert.deepEqual(after(7, other()), ["claimTasks"]);
});

test("a claim is abandoned once its owner is dead, or has lost track of it", () => {
  const run = given([shell("a")], doesWhatIsDue);
  const count = (self, isUnderWay) => abandonedWork(run, self, () => isUnderWay).length;
  assert.deepEqual([count(other(), false), count(other({ isAlive: () => false }), false)], [0, 1]);
  assert.deepEqual([count(other({ owner: OWNER }), true), count(other({ owner: OWNER }), false)], [0, 1]);
});

test("a task that has lost its process ten times fails", () => {
  const losses = (count) => Array.from({ length: count }, () => [doesWhatIsDue, takeOver("a")]).flat();
  assert.equal(statuses(given([shell("a")], ...losses(9))), "running");
  assert.match(given([shell("a")], ...losses(10)).ending.reason, /lost 10 times/);
});

test("a child is due to be cancelled once its parent stops waiting for it, until that is done", () => {
  const waiting = given([shell("a")], doesWhatIsDue, story.startsChild("a", "run_child"));
  assert.deepEqual(given(waiting, ends("a")).orphans, []);
  const cancelled = given(waiting, story.cancel());
  assert.deepEqual(due(cancelled, cancelled.updatedAt), [
    { kind: "cancelOrphans", orphans: [{ child: "run_child", by: story.AGENT }] },
  ]);
  const tidied = given(cancelled, { type: "forgetOrphans", children: ["run_child"] });
  assert.deepEqual(due(tidied, tidied.updatedAt), []);
});

test("a declared way back may repeat a server step that follows the agent's work, and not one that follows an approval", () => {
  const approved = [success("review"), approve("review")];
  const review = { id: "review", approval: true };
  const tested = [success("build"), doesWhatIsDue, ends("test")];
  const lap = given([review, "build", shell("test"), { id: "judge", next: ["build"] }], ...approved, ...tested);
  assert.equal(statuses(given(lap, jump("judge", "build"))), "completed running pending pending");

  const shipped = given(
    [review, shell("ship"), { id: "judge", next: ["ship"] }],
    ...approved,
    doesWhatIsDue,
    ends("ship"),
  );
  refuses(shipped, jump("judge", "ship"), "jump_not_allowed", /Go back to "review"/);
});

test("only what the server really did uses an approval, and only work that was done lies between the two", () => {
  const review = { id: "review", approval: true, next: ["ship", "judge"] };
  const stages = [review, "build", shell("ship"), { id: "judge", next: ["build"] }];
  const shipped = given(stages, jump("review", "ship"), approve("review"), doesWhatIsDue, ends("ship"));
  refuses(shipped, jump("judge", "build"), "jump_not_allowed", /Go back to "review"/);
  const skipped = given(
    [review, "build", { id: "ask", task: { type: "Prompt" } }],
    success("review"),
    approve("review"),
  );
  const asking = given(
    skipped,
    success("build"),
    doesWhatIsDue,
    ends("ask", { kind: "paused", question: { text: "?" } }),
  );
  assert.equal(statuses(given(asking, story.rewind("build"))), "completed running pending");
});

test("a task under which the store fails ten times is not run again", () => {
  const laps = Array.from({ length: 10 }, () => [doesWhatIsDue, ends("a", { kind: "lost" })]).flat();
  assert.deepEqual(
    [given([shell("a")], ...laps.slice(0, -2)).phase, given([shell("a")], ...laps).phase],
    ["running", "failed"],
  );
});

test("an agent's step and a server's meet their gates in one order", () => {
  const gates = { outputSchema: {}, protect: ["test"], verify: VERIFY };
  for (const step of [
    { id: "b", ...gates },
    { ...shell("b"), ...gates },
  ]) {
    const run = given([{ id: "a", verify: VERIFY, recheck: ["src"] }, step], success("a"), story.checksPass("a"));
    const names = (list) => list.map((gate) => `${gate.kind} ${gate.step.plan.id}`);
    assert.deepEqual(names(gatesAfter(run, stepOf(run, "b"))), [
      "schema b",
      "protect b",
      "verify b",
      "recheck a",
      "protect b",
    ]);
    assert.deepEqual(names(gatesBeforeActing(run, stepOf(run, "b"))), ["recheck a"]);
  }
});
