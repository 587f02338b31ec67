import assert from "node:assert/strict";
import { test } from "node:test";
import { progressOf } from "../../src/engine/summary.ts";
import {
  AGENT,
  approve,
  cancel,
  failure,
  given,
  jump,
  PERSON,
  planOf,
  progress,
  refuses,
  rewind,
  statuses,
  stepOf,
  success,
  when,
} from "./story.js";

const LINE = ["a", "b", "c", "d"];
const GROUP = ["a", ["b", "c"], "d", "e"];

test("a run starts with its first stage, and completes after its last", () => {
  assert.equal(statuses(given(GROUP)), "running pending pending pending pending");
  const run = given(GROUP, ...["a", "c", "b", "d", "e"].map((id) => success(id)));
  assert.equal(run.phase, "completed");
  assert.deepEqual(progressOf(run), { done: 5, total: 5 });
});

test("a group waits for its last step", () => {
  assert.equal(statuses(given(GROUP, success("a"), success("c"))), "completed running completed pending pending");
});

test("only an active step can be reported, and the refusal says which is", () => {
  const run = given(["plan", "build", "ship"], success("plan"));
  refuses(run, success("ship"), "step_not_active", /"ship" has not started\. Do and report "build" now/);
  refuses(run, success("plan"), "step_not_active", /"plan" is already completed/);
  refuses(run, success("biuld"), "unknown_step", /Did you mean "build"\?/);
  refuses(run, jump("build", "nowhere"), "unknown_step");
  refuses(given(["a"], success("a")), success("a"), "run_ended", /completed/);
});

test("a failure starts the next attempt, with the failure as feedback", () => {
  const step = stepOf(given([{ id: "a", maxAttempts: 2 }], failure("a", { output: "no network" })), "a");
  assert.deepEqual([step.status, step.attempt, step.feedback], ["running", 2, "no network"]);
});

test("the last failure fails the run and cancels the active siblings", () => {
  const run = given([["a", "b", "c"], "d"], success("a"), failure("b"));
  assert.equal(statuses(run), "completed failed cancelled pending");
  assert.equal(run.phase, "failed");
});

test("a failure's jump is ignored, and the agent is told", () => {
  const { run, remarks } = when(given([{ id: "a", maxAttempts: 2 }, "b", "c"]), failure("a", { next: "c" }));
  assert.equal(statuses(run), "running pending pending");
  assert.match(remarks[0], /next_step_id was ignored/);
});

test("progress keeps a note and moves nothing", () => {
  const step = stepOf(given(LINE, progress("a"), progress("a", { output: { read: 2 } })), "a");
  assert.deepEqual([step.status, step.attempt, step.ticket, step.note], ["running", 1, 1, { read: 2 }]);
});

test("a resent failure, or a report from before a rewind, does not count twice", () => {
  const first = failure("a", { ticket: 1 });
  refuses(given([{ id: "a", maxAttempts: 3 }], first), first, "stale_ticket", /now has ticket 2/);
  refuses(given(LINE, rewind("a")), success("a", { ticket: 1 }), "stale_ticket");
});

test("a jump forward skips the stages between and starts the whole target stage", () => {
  const run = given(["a", "b", ["c", "d"]], jump("a", "d"));
  assert.equal(statuses(run), "completed skipped running running");
  assert.equal(progressOf(run).done, 2);
});

test("a jump back restarts at attempt 1, and later stages lose their outputs", () => {
  const plan = ["a", { id: "b", maxAttempts: 2 }, "c", "d"];
  const run = given(plan, success("a"), failure("b"), success("b"), success("c"), jump("d", "b"));
  assert.equal(statuses(run), "completed running pending pending");
  assert.equal(stepOf(run, "b").attempt, 1);
  assert.deepEqual(
    run.steps.map(({ output }) => output),
    ["success of a", undefined, undefined, undefined],
  );
});

test("a jump back carries the reports of the whole stage that jumped", () => {
  const run = given(GROUP, success("a"), success("b", { output: "fine" }), success("c", { next: "a", output: "redo" }));
  assert.equal(stepOf(run, "a").feedback, '"c" reported: redo\n\n"b" reported: fine');
});

test("a jump back into a group leaves its completed siblings alone, unless it names the group", () => {
  const run = given(GROUP, success("a"), success("b"), success("c"));
  assert.equal(statuses(given(run, jump("d", "b"))), "completed running completed pending pending");
  assert.equal(statuses(given(run, jump("d", "g1"))), "completed running running pending pending");
});

test("a step's id wins over a group of the same name", () => {
  const run = given([["a", "g0"], "c"], success("a"), success("g0"), jump("c", "g0"));
  assert.equal(statuses(run), "completed running pending");
});

test("a group name that comes back means its latest use so far", () => {
  const pair = (first, second) => [first, second].map((id) => ({ id, group: "review" }));
  const run = given([pair("a", "b"), "c", pair("d", "e"), "f"], success("a"), success("b"));
  assert.equal(statuses(given(run, jump("c", "review"))), "running running pending pending pending pending");
  const later = given(run, success("c"), success("d"), success("e"), jump("f", "review"));
  assert.equal(statuses(later), "completed completed completed running running pending");
});

test("within a stage, a finished step restarts at once and an active one makes a plain success", () => {
  const run = given([["a", "b", "c"], "d"], success("a"));
  assert.equal(statuses(given(run, jump("b", "a"))), "running completed running pending");
  assert.equal(stepOf(given(run, jump("b", "b")), "b").visits, 2);
  assert.equal(statuses(given(run, jump("b", "c"), success("c"))), "completed completed completed running");
});

test("a jump out of a group is held until the group completes, and the agent is told", () => {
  const { run, remarks } = when(given(GROUP, success("a")), jump("b", "e"));
  assert.match(remarks[0], /held until the group completes, which waits for "c"/);
  assert.equal(statuses(given(run, success("c"))), "completed completed completed skipped running");
});

test("of several held jumps, all those to the earliest stage are taken", () => {
  const run = given([["a", "b", "c"], "d", ["e", "f", "g"]], ...["a", "b", "c", "d"].map((id) => success(id)));
  const back = given(run, jump("e", "d"), jump("f", "a"), jump("g", "c"));
  assert.equal(statuses(back), "running completed running pending pending pending pending");
});

test("a step that restarts drops the jump that it held", () => {
  const run = given(GROUP, success("a"), jump("b", "e"), rewind("b"), success("b"), success("c"));
  assert.equal(statuses(run), "completed completed completed running pending");
});

test("a rewind never moves forward", () => {
  for (const by of [AGENT, PERSON]) refuses(given(LINE), rewind("b", by), "step_not_reached");
});

test("a rewind reopens an ended run, with the siblings that had not completed", () => {
  const run = given([["a", "b", "c"], "d"], success("a"), failure("b"), rewind("b", AGENT, { reason: "mended" }));
  assert.equal(statuses(run), "completed running running pending");
  assert.deepEqual([run.phase, run.ending, stepOf(run, "b").feedback], ["running", undefined, "mended"]);
});

test("a rewind lets an active sibling carry on with its ticket", () => {
  const run = given([["a", "b"]], success("a"), rewind("a"));
  assert.equal(stepOf(run, "b").ticket, 2);
});

test("only a person can reopen a run that a person cancelled", () => {
  assert.equal(given(LINE, cancel(AGENT), rewind("a")).phase, "running");
  refuses(given(LINE, cancel(PERSON)), rewind("a"), "run_ended", /only a person/);
  assert.equal(given(LINE, cancel(PERSON), rewind("a", PERSON)).phase, "running");
});

test("a refusal is no change, and the history records a run's first 100", () => {
  const first = given(LINE);
  let [run, recorded] = [first, 0];
  for (let count = 0; count < 120; count++) {
    const refused = when(run, success("d"));
    assert.equal(refused.refusal.code, "step_not_active");
    [run, recorded] = [refused.run, recorded + refused.events.length];
  }
  assert.deepEqual([recorded, run.changeCount, run.updatedAt], [100, first.changeCount, first.updatedAt]);
});

test("a person is told where the run is, not what an agent should do", () => {
  refuses(given(LINE), rewind("c", PERSON), "step_not_reached", /The run is at "a"\.$/);
  refuses(given(LINE), approve("z"), "unknown_step", /The run is at "a"\.$/);
  refuses(given(LINE, failure("a")), approve("a"), "run_ended", /it is failed\. A rewind can reopen it\.$/);
});

test("a long reason is not stored whole for each step of a large group", () => {
  const group = Array.from({ length: 2000 }, (_, index) => `s${index}`);
  const { events } = when(given(planOf([group])), rewind("g0", AGENT, { reason: "x".repeat(100_000) }));
  assert.ok(JSON.stringify(events).length < 3_000_000);
});
