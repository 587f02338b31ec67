import assert from "node:assert/strict";
import { test } from "node:test";
import { outputOf } from "../../src/engine/loops.ts";
import { idsOf } from "../../src/engine/run.ts";
import { progressOf } from "../../src/engine/summary.ts";
import {
  approve,
  at,
  begin,
  checksFail,
  checksPass,
  doesWhatIsDue,
  ends,
  failure,
  given,
  jump,
  lists,
  loopOf,
  PERSON,
  planOf,
  refuses,
  rewind,
  statuses,
  stepOf,
  success,
  VERIFY,
  waive,
} from "./story.js";

const around = (body, source = "plan") => [source, loopOf("tasks", "plan", body), "ship"];
const inLoop = (body, ...commands) => given(around(body), lists("plan", ["x", "y"]), ...commands);
const all = (run) => idsOf(run.steps).join(" ");
const over = (list, body = ["code"]) => ({ id: "tasks", forEach: { list, steps: planOf(body).steps } });

test("items run in order, and their steps are named from 1", () => {
  let run = inLoop(["test", "code"]);
  const order = ["tasks[1].test", "tasks[1].code", "tasks[2].test", "tasks[2].code", "ship"];
  refuses(run, success("tasks[2].test"), "step_not_active", /Do and report "tasks\[1\].test"/);
  for (const id of order) {
    assert.equal(at(run), id);
    run = given(run, success(id));
  }
  assert.equal(run.phase, "completed");
});

test("an output may be text that holds the list", () => {
  assert.equal(at(given(around(["code"]), success("plan", { output: '{"list": [1]}' }))), "tasks[1].code");
});

test("a source with no list is refused before any check or approval, and costs no attempt", () => {
  const run = given(around(["code"], { id: "plan", verify: VERIFY, approval: true }));
  refuses(run, success("plan"), "invalid_output", /"list" in the output of "plan", which is missing/);
  refuses(run, lists("plan", "x, y"), "invalid_output", /is not a list.*No attempt was used/s);
});

test("a list may have 200 items", () => {
  const [run, items] = [given(around(["code"])), (length) => Array.from({ length }, (_, index) => index)];
  assert.equal(given(run, lists("plan", items(200))).steps.length, 203);
  refuses(run, lists("plan", items(201)), "invalid_output", /201 items and may have 200/);
});

test("with no items the loop completes at once, even at either end of a run", () => {
  assert.equal(at(given(around(["code"]), lists("plan", []))), "ship");
  assert.equal(given([loopOf("tasks", "none", ["code"])]).phase, "completed");
});

test("an input that was left out has no items, and one that holds no list is never taken for empty", () => {
  const phaseFor = (keys, inputs) => begin(planOf([over({ from: "input", name: "work", keys })]), { inputs }).run.phase;
  assert.deepEqual([phaseFor([], {}), phaseFor(["tasks"], {})], ["completed", "completed"]);
  assert.deepEqual([phaseFor([], { work: false }), phaseFor(["tasks"], { work: {} })], ["failed", "failed"]);
});

test("a server's step that gives no list has failed its attempt", () => {
  const source = { id: "plan", task: { type: "Shell", inputs: {} }, maxAttempts: 2 };
  const run = given(around(["code"], source), doesWhatIsDue, ends("plan"));
  assert.match(stepOf(run, "plan").feedback, /which is missing/);
});

test("a loop whose source was waived fails, until a person waives it too", () => {
  const run = given(around(["code"]), waive("plan"));
  assert.deepEqual([run.phase, statuses(run)], ["failed", "completed failed pending"]);
  assert.equal(at(given(run, waive("tasks"))), "ship");
});

test("the item is filled into instruction and args, and never into a command", () => {
  const verify = { ...VERIFY, commands: ["echo {{item.title}}"] };
  const body = [{ id: "code", instruction: "Do {{item.title}}", args: "{{item}}", verify }];
  const { plan } = stepOf(given(around(body), lists("plan", [{ title: "{{inputs.one}}" }])), "tasks[1].code");
  assert.deepEqual([plan.instruction, plan.args], ["Do {{inputs.one}}", '{"title":"{{inputs.one}}"}']);
  assert.deepEqual(plan.verify, verify);
});

test("each item meets every gate anew", () => {
  const passes = (id) => [success(id), checksPass(id)];
  const waiting = inLoop([{ id: "code", verify: VERIFY, approval: true }], ...passes("tasks[1].code"));
  assert.equal(statuses(waiting), "completed completed waiting pending pending");
  const second = given(waiting, approve("tasks[1].code"), success("tasks[2].code"), checksFail("tasks[2].code"));
  assert.equal(second.phase, "failed");
});

test("inside, a plain id means this item's step, before an outer one of that name", () => {
  const body = ["plan", { id: "code", uses: ["plan"], next: ["plan"] }];
  const run = inLoop(body, ...["tasks[1].plan", "tasks[1].code", "tasks[2].plan"].map((id) => success(id)));
  assert.deepEqual(stepOf(run, "tasks[2].code").plan.uses, ["tasks[2].plan"]);
  assert.equal(at(given(run, jump("tasks[2].code", "plan"))), "tasks[2].plan");
  assert.equal(at(given(run, rewind("plan"))), "tasks[2].plan");
});

test("attempts and visits count per item", () => {
  const useUp = (id) => [rewind(id), failure(id)];
  const first = inLoop([{ id: "code", maxAttempts: 2, maxVisits: 2 }], ...useUp("tasks[1].code"));
  refuses(first, rewind("code"), "jump_not_allowed", /max_visits/);
  assert.equal(at(given(first, success("tasks[1].code"), ...useUp("tasks[2].code"))), "tasks[2].code");
});

test("each item seals its own protected files, and while they differ the loop cannot be restarted", () => {
  const seals = { type: "sealFiles", step: "tasks[1].code", seals: { covers: {} } };
  const run = inLoop([{ id: "code", protect: ["test/**"] }], seals);
  const breaches = new Map([["tasks[1].code", { reason: "test/a.js" }]]);
  refuses(run, rewind("tasks", undefined, { breaches }), "jump_not_allowed", /test\/a.js/);
  assert.equal(
    stepOf(given(run, success("tasks[1].code"), checksPass("tasks[1].code")), "tasks[2].code").seals,
    undefined,
  );
});

test("outside, the loop's output is every item's outputs", () => {
  const run = inLoop(["code"], success("tasks[1].code"), success("tasks[2].code"));
  assert.deepEqual(outputOf(run, stepOf(run, "tasks")), [
    { item: "x", outputs: { code: "success of tasks[1].code" } },
    { item: "y", outputs: { code: "success of tasks[2].code" } },
  ]);
});

test("an agent cannot jump over an item, or forwards out of the loop, but may within its item", () => {
  const run = inLoop(["test", "code", "tidy"]);
  for (const name of ["tasks[2].test", "tasks[2]", "ship"])
    refuses(run, jump("tasks[1].test", name), "jump_not_allowed", /Every item of "tasks" must be done/);
  assert.equal(at(given(run, jump("tasks[1].test", "tidy"))), "tasks[1].tidy");
});

test("an agent cannot jump over a loop or its source", () => {
  const run = given(["scope", ...around(["code"])]);
  refuses(run, jump("scope", "tasks"), "jump_not_allowed", /would pass "plan"/);
  refuses(given(run, success("scope")), success("plan", { output: { list: [] }, next: "ship" }), "jump_not_allowed");
});

test("an agent cannot restart a skipped loop whose source was skipped, which would only fail the run", () => {
  const run = given([{ id: "scope", next: ["ship"] }, ...around(["code"])], jump("scope", "ship"));
  refuses(run, rewind("tasks"), "jump_not_allowed", /comes after "plan"/);
  assert.equal(at(given(run, rewind("plan"))), "plan");
});

test("restarting anything before the loop drops its steps, and the list is read again", () => {
  const run = inLoop(["code"], success("tasks[1].code"), rewind("plan"));
  assert.equal(all(run), "plan tasks ship");
  assert.equal(all(given(run, lists("plan", ["z"]))), "plan tasks tasks[1].code ship");
});

test("restarting the loop begins again with its first item, which is told why", () => {
  const before = inLoop(["code"], success("tasks[1].code"));
  const run = given(before, rewind("tasks", PERSON, { reason: "Use the new API" }));
  assert.deepEqual([at(run), stepOf(run, "tasks[1].code").feedback], ["tasks[1].code", "Use the new API"]);
  const { ticket } = stepOf(inLoop(["code"]), "tasks[1].code");
  refuses(run, success("tasks[1].code", { ticket }), "stale_ticket");
});

test("going back to an earlier item keeps the list, and does the later items again", () => {
  const run = inLoop(["code"], success("tasks[1].code"), success("tasks[2].code"), jump("ship", "tasks[1].code"));
  assert.equal(statuses(run), "completed completed running pending pending");
});

test("max_visits on a loop limits its restarts", () => {
  const run = given([loopOf("tasks", "two", ["code"], { maxVisits: 2 })], rewind("tasks"));
  refuses(run, rewind("tasks"), "jump_not_allowed", /max_visits of 2/);
});

test("restarting a loop does not let the server act twice on one approval", () => {
  const stages = around([{ id: "deploy", task: { type: "Shell", inputs: {} } }], { id: "plan", approval: true });
  const run = given(stages, lists("plan", ["x", "y"]), approve("plan"), doesWhatIsDue, ends("tasks[1].deploy"));
  refuses(run, rewind("tasks"), "jump_not_allowed", /approval of "plan"/);
});

test("progress counts the items' steps, and the loop's own", () => {
  const countOf = ({ done, steps }) => `${done} of ${steps.length}`;
  const run = inLoop(["test", "code"], success("tasks[1].test"));
  assert.deepEqual([run, given(run, rewind("plan"))].map(countOf), ["3 of 7", "0 of 3"]);
  // What people are shown leaves the loop's own step open until its items are done.
  assert.deepEqual(progressOf(run), { done: 2, total: 7 });
});
