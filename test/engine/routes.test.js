import assert from "node:assert/strict";
import { test } from "node:test";
import {
  approve,
  at,
  cancel,
  checksFail,
  checksPass,
  doesWhatIsDue,
  ends,
  failure,
  given,
  jump,
  loopOf,
  PERSON,
  planOf,
  refuses,
  reject,
  rewind,
  routeTo,
  says,
  statuses,
  stepOf,
  success,
  takeOver,
  VERIFY,
  waive,
} from "./story.js";

const review = (more) => ({ id: "review", ...routeTo("mend"), ...more });
const smoke = (more) => ({ id: "smoke", onFailure: "mend", ...more });
const deploy = { id: "deploy", task: { type: "Shell", inputs: {} } };
const deploys = (id = "deploy") => [doesWhatIsDue, ends(id)];
const sealing = (step) => ({ type: "sealFiles", step, seals: { protect: { patterns: [], hashes: {} }, covers: {} } });
const times = (count, ...commands) => Array.from({ length: count }, () => commands).flat();
const lap = (prefix = "") => [success(`${prefix}mend`), says(`${prefix}review`, "mend")];

test("a value in pass goes on, and one in to jumps with the output as feedback", () => {
  const run = given(["mend", review(), "ship"], success("mend"));
  assert.equal(at(given(run, says("review", "ok"))), "ship");
  const back = given(run, success("review", { output: '{"verdict": "mend", "why": "It leaks"}' }));
  assert.equal(statuses(back), "running pending pending");
  assert.match(stepOf(back, "mend").feedback, /"review" reported: .*It leaks/);
});

test("any other value, or none, is refused before any check and costs no attempt", () => {
  const run = given(["mend", review({ verify: VERIFY })], success("mend"));
  refuses(run, says("review", "fine"), "invalid_output", /"ok" or "mend", not "fine"/);
  for (const output of ["ok", {}, { verdict: "constructor" }, { verdict: ["ok"] }])
    refuses(run, success("review", { output }), "invalid_output", /No attempt was used/);
});

test("a next_step_id that disagrees is refused", () => {
  const run = given(["mend", review(), "ship"], success("mend"));
  refuses(run, says("review", "mend", { next: "ship" }), "jump_not_allowed", /leads to "mend"/);
  refuses(run, says("review", "ok", { next: "mend" }), "jump_not_allowed", /leads onwards/);
  assert.equal(at(given(run, says("review", "mend", { next: "mend" }))), "mend");
  assert.equal(at(given(run, says("review", "ok", { next: "ship" }))), "ship");
});

test("the server's own step is routed by its output, and fails if that chooses nothing", () => {
  const run = given(["mend", review({ task: deploy.task })], success("mend"), doesWhatIsDue);
  assert.equal(at(given(run, ends("review", { kind: "succeeded", output: { verdict: "mend" } }))), "mend");
  assert.equal(given(run, ends("review")).phase, "failed");
});

test("a route waits for its step's checks and approval, and a rejection forgets it", () => {
  const run = given(["mend", review({ verify: VERIFY, approval: true })], ...lap(), checksPass("review"));
  assert.equal(statuses(run), "completed waiting");
  assert.equal(at(given(run, approve("review"))), "mend");
  const again = given(run, reject("review"), says("review", "ok"), checksPass("review"), approve("review"));
  assert.equal(again.phase, "completed");
});

test("a route forwards may pass a gate", () => {
  const run = given([review(), { id: "plan", approval: true }, "mend"], says("review", "mend"));
  assert.equal(statuses(run), "completed skipped running");
});

test("on_failure goes back when the last attempt fails, with the failure as feedback", () => {
  const failsCheck = [success("smoke"), checksFail("smoke")];
  const run = given(["mend", smoke({ verify: VERIFY, maxAttempts: 2 })], success("mend"), ...failsCheck);
  assert.equal(at(run), "smoke");
  const back = given(run, ...failsCheck);
  assert.deepEqual([back.phase, at(back)], ["running", "mend"]);
  assert.match(stepOf(back, "mend").feedback, /"smoke" failed: the check said no/);
});

test("on_failure does not go back while protected files differ, and the agent may first put them back", () => {
  const run = given(["mend", [smoke({ protect: ["a"] }), { id: "docs", protect: ["b"] }]], success("mend"));
  for (const id of ["smoke", "docs"])
    refuses(
      run,
      failure("smoke", { breaches: new Map([[id, { reason: "x.js" }]]) }),
      "jump_not_allowed",
      /x.js.*again/s,
    );
  const tampered = (now) => ({ ...checksFail("smoke")(now), breaches: new Map([["smoke", { reason: "x.js" }]]) });
  assert.match(given(run, success("smoke"), tampered).ending.reason, /protects have changed/);
});

test("nor does it go back after a lost process, unless the protected files were found unchanged", () => {
  const once = smoke({ task: { ...deploy.task, rerun: false } });
  const run = given(["mend", { ...once, protect: ["a"] }], success("mend"), sealing("smoke"), doesWhatIsDue);
  assert.match(given(run, takeOver("smoke")).ending.reason, /"smoke" protects could not be compared/);
  for (const kind of ["lost", "interrupted"]) {
    const finding = (changed) => (now) => ({ ...ends("smoke", { kind })(now), breaches: new Map(changed) });
    assert.match(given(run, finding([["smoke", { reason: "x.js" }]])).ending.reason, /protects have changed/);
    assert.equal(at(given(run, finding([]))), "mend");
  }
  assert.equal(at(given(["mend", once], success("mend"), doesWhatIsDue, takeOver("smoke"))), "mend");
});

test("a failure that could not go back anyway is taken, whatever the protected files are like", () => {
  const run = given([{ id: "mend", maxVisits: 1 }, smoke({ protect: ["a"] })], success("mend"));
  assert.equal(given(run, failure("smoke", { breaches: new Map([["smoke", { reason: "x.js" }]]) })).phase, "failed");
});

for (const [key, step, report] of [
  ["route", review(), says("review", "mend")],
  ["on_failure", smoke(), failure("smoke")],
]) {
  const laps = (count) => times(count, success("mend"), report);

  test(`${key} is a gate, and is allowed whatever jumps says`, () => {
    refuses(given(["mend", step, "ship"]), jump("mend", "ship"), "jump_not_allowed", /has a gate/);
    assert.equal(at(given(planOf(["mend", step], "none"), ...laps(1))), "mend");
  });

  test(`${key} sends a run back three times, and then its step fails and only a person can go on`, () => {
    const run = given(["mend", step, "ship"], ...laps(4));
    assert.deepEqual([run.phase, statuses(run)], ["failed", "completed failed pending"]);
    assert.match(run.ending.reason, /3 times, which is the limit/);
    refuses(run, rewind("mend"), "jump_not_allowed");
    assert.equal(at(given(run, waive(step.id))), "ship");
  });

  test(`max_visits on the target of ${key} is the limit instead`, () => {
    for (const maxVisits of [2, 6]) {
      const run = given([{ id: "mend", maxVisits }, step], ...laps(maxVisits - 1));
      assert.deepEqual([run.phase, given(run, ...laps(1)).phase], ["running", "failed"]);
    }
  });

  test(`${key} cannot repeat an approved action without its approval`, () => {
    const approved = [success("notes"), approve("notes")];
    const notes = { id: "notes", approval: true };
    const straight = given([notes, { ...deploy, id: "mend" }, step], ...approved, ...deploys("mend"), report);
    assert.match(straight.ending.reason, /again on an approval of "notes"/);
    const afterWork = given([notes, "mend", deploy, step], ...approved, success("mend"), ...deploys(), report);
    assert.equal(at(afterWork), "mend");
  });

  test(`${key} cannot lead to an action whose approval was skipped`, () => {
    const past = (mend) => [{ id: "triage", next: [step.id] }, { id: "notes", approval: true }, mend, step];
    for (const mend of [{ ...deploy, id: "mend" }, loopOf("mend", "two", [deploy])])
      assert.match(given(past(mend), jump("triage", step.id), report).ending.reason, /without the approval of "notes"/);
    assert.equal(at(given(past("mend"), jump("triage", step.id), report)), "mend");
  });

  test(`a group name that recurs leads ${key} to the earlier group, and never to its own`, () => {
    const grouped = (...steps) => steps.map((keys) => ({ ...keys, group: "mend" }));
    const stages = [grouped({ id: "a" }, { id: "b" }), "between", grouped(step, { id: "c" })];
    const run = given(stages, success("a"), success("b"), success("between"), success("c"), report);
    assert.equal(at(run), "a b");
  });
}

test("a route past its limit fails without asking a person, and then follows on_failure", () => {
  const approvedLap = [...lap(), approve("review")];
  const stages = ["plan", "mend", review({ approval: true, onFailure: "plan", maxAttempts: 2 })];
  assert.equal(at(given(stages, success("plan"), ...times(3, ...approvedLap), ...lap())), "plan");
});

test("in a group a route is held, and the earliest target wins with every report as feedback", () => {
  const stages = ["plan", "mend", [review(), { id: "audit", ...routeTo("plan") }]];
  const held = given(stages, success("plan"), ...lap());
  assert.equal(at(held), "audit");
  assert.equal(at(given(held, says("audit", "ok"))), "mend");
  assert.equal(at(given(held, waive("audit"))), "mend");
  assert.match(stepOf(given(held, says("audit", "plan")), "plan").feedback, /"review" reported.*"audit" reported/s);
});

test("an agent's jump forwards gives way to a route", () => {
  const back = given(["mend", [review(), "docs"], "pack", "ship"], ...lap(), jump("docs", "ship"));
  const forwards = given([[review(), "docs"], "pack", "mend", "ship"], says("review", "mend"), jump("docs", "ship"));
  assert.deepEqual([at(back), at(forwards)], ["mend", "mend"]);
});

test("an agent cannot drop a held route by restarting its step, though a person can", () => {
  const run = given(["mend", [review(), "docs"]], ...lap());
  for (const command of [jump("docs", "review"), jump("docs", "g1"), rewind("review"), rewind("mend")])
    refuses(run, command, "jump_not_allowed", /its route is still to be taken/);
  assert.equal(at(given(run, failure("docs"), rewind("docs"), success("docs"))), "mend");
  assert.equal(at(given(run, rewind("review", PERSON))), "review docs");
});

test("an agent cannot take back a verdict that waits for a person by ending the run and reopening it", () => {
  const run = given(["mend", [review({ approval: true }), "docs"]], ...lap());
  for (const ending of [cancel(), failure("docs")])
    refuses(given(run, ending), rewind("docs"), "jump_not_allowed", /its route is still to be taken/);
});

test("a sibling's on_failure takes a held route along", () => {
  const stages = ["mend", "pack", [review(), smoke({ onFailure: "pack" })]];
  const run = given(stages, success("mend"), success("pack"), says("review", "mend"), failure("smoke"));
  assert.match(stepOf(run, "mend").feedback, /"smoke" failed.*"review" reported/s);
});

test("a held route whose way has been shut in the meantime fails its step, and is not dropped", () => {
  const stages = ["mend", [review(), { id: "docs", maxVisits: 2 }], "ship"];
  const run = given(stages, ...lap(), jump("docs", "docs"), success("docs"));
  assert.deepEqual([run.phase, statuses(run)], ["failed", "completed failed completed pending"]);
});

test("such a step follows its on_failure even if it protects files, since it has passed that gate", () => {
  const guarded = review({ protect: ["a"], onFailure: "pack" });
  const stages = ["mend", "pack", [guarded, { id: "audit", ...routeTo("pack") }]];
  const held = given(stages, success("mend"), success("pack"), sealing("review"), says("review", "mend"));
  const spent = { ...given(held, checksPass("review")), laps: { "route review": 3 } };
  assert.equal(at(given(spent, says("audit", "ok"))), "pack");
});

const [FIRST, SECOND] = ["tasks[1].", "tasks[2]."];
const passes = (prefix) => [success(`${prefix}mend`), says(`${prefix}review`, "ok")];

test("in a loop a route leads to this item's step, and each item has its three laps", () => {
  const stages = [loopOf("tasks", "two", ["mend", review()])];
  const run = given(stages, ...times(3, ...lap(FIRST)), ...passes(FIRST), ...times(3, ...lap(SECOND)));
  assert.equal(at(run), "tasks[2].mend");
});

test("the count of laps outlives a restart of the loop", () => {
  const run = given([loopOf("tasks", "two", ["mend", review()])], ...times(3, ...lap(FIRST)), rewind("tasks"));
  assert.equal(given(run, ...lap(FIRST)).phase, "failed");
});

test("restarting the loop is no way round max_visits on the target either", () => {
  const stages = [loopOf("tasks", "two", [{ id: "mend", maxVisits: 2 }, review()])];
  assert.equal(given(stages, ...times(2, ...lap(FIRST), rewind("tasks")), ...lap(FIRST)).phase, "failed");
});

test("a route has three laps in all, whether they stay in the item or leave it", () => {
  const stages = [loopOf("tasks", "two", ["mend", review(routeTo("mend", "tasks"))])];
  const leaves = (prefix) => [success(`${prefix}mend`), says(`${prefix}review`, "tasks")];
  assert.equal(given(stages, ...times(3, ...lap(FIRST)), ...leaves(FIRST)).phase, "failed");
  assert.equal(given(stages, ...times(3, ...leaves(FIRST)), ...passes(FIRST), ...leaves(SECOND)).phase, "failed");
});

test("a later item cannot repeat an action on the approval before the loop, any more than the first", () => {
  const stages = [{ id: "plan", approval: true }, loopOf("tasks", "two", [deploy, smoke({ onFailure: "deploy" })])];
  const first = [success("plan"), approve("plan"), ...deploys("tasks[1].deploy"), success("tasks[1].smoke")];
  const run = given(stages, ...first, ...deploys("tasks[2].deploy"), failure("tasks[2].smoke"));
  assert.match(run.ending.reason, /again on an approval of "plan"/);
});

test("the approval at the end of one item does not shut a way back in the next", () => {
  const stages = [loopOf("tasks", "two", [deploy, smoke({ onFailure: "deploy", approval: true })])];
  const first = [...deploys("tasks[1].deploy"), success("tasks[1].smoke"), approve("tasks[1].smoke")];
  assert.equal(
    at(given(stages, ...first, ...deploys("tasks[2].deploy"), failure("tasks[2].smoke"))),
    "tasks[2].deploy",
  );
});
