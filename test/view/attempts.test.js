import assert from "node:assert/strict";
import { test } from "node:test";
import { Attempts } from "../../src/view/attempts.ts";
import { entryOf } from "../../src/view/history.ts";
import { markdownReport } from "../../src/view/report.ts";
import { Statistics } from "../../src/view/stats.ts";
import { storyOf } from "../../src/view/story.ts";
import { WholeAttempts } from "../../src/view/whole-attempts.ts";
import * as story from "../engine/story.js";

const { approve, ends, failure, lists, reject, rewind, success, waive, OWNER, PERSON } = story;
const UNATTENDED = { repository: { worktree: "/project", gitFolder: "/project/.git" }, unattended: {} };
const claims = (step) => ({ type: "claimTasks", tasks: [{ step }], owner: OWNER });
const isHeld = (step) => [claims(step), ends(step, { kind: "commitHeld", reason: "A merge is in progress." })];
const commits = (step) => [claims(step), ends(step, { kind: "committed", commit: "c" })];
const does = (step) => [claims(step), ends(step, { kind: "reported", status: "success", output: "Done" })];
const allows = (step) => approve(step, { comment: "Merged" });

/** What each reader makes of the history of these commands. */
function after(stages, commands, place) {
  let { run, events: history } = story.begin(story.planOf(stages), place);
  for (const command of commands) {
    const next = story.when(run, command);
    assert.equal(next.refusal, undefined);
    [run, history] = [next.run, [...history, ...next.events]];
  }
  const statistics = new Statistics();
  statistics.add([{ type: "runCreated", plan: story.planOf(stages) }, ...history]);
  return {
    attempts: new WholeAttempts(run.plan, history),
    report: markdownReport(run, history),
    counts: statistics.steps.map((step) => [step.runs, step.passed_first_time, step.rejected, step.waived]),
  };
}

const AGENTS = { id: "a", agent: "mine" };

test("a waiver stands when the held last commit is approved", () => {
  const { report, counts } = after([AGENTS], [waive("a"), ...isHeld("a"), allows("a"), ...commits("a")], UNATTENDED);
  assert.deepEqual(counts, [[1, 0, 0, 1]]);
  assert.match(
    report,
    /1 of 1:\*\* waived by tester \(cli\): I waive it\n\nThen its commit allowed by tester \(cli\): Merged/,
  );
  assert.match(report, /tester \(cli\) allowed the commit of a: Merged/);
  assert.doesNotMatch(report, /approved/);
});

test("a waiver is counted though the held last commit is rejected", () => {
  const commands = [waive("a"), ...isHeld("a"), reject("a"), ...does("a"), ...commits("a")];
  const { report, counts } = after([AGENTS], commands, UNATTENDED);
  assert.deepEqual(counts, [[1, 0, 1, 1]]);
  assert.match(report, /1 of 2:\*\* waived by .*\n\nThen rejected by /);
});

for (const [commit, step, place] of [
  ["its own", { ...AGENTS, commit: true }],
  ["the last", AGENTS, UNATTENDED],
]) {
  const held = [...isHeld("a"), allows("a"), ...commits("a")];

  test(`a step that nobody approved is not approved by letting ${commit} commit go on`, () => {
    const { report, counts } = after([step], [...does("a"), ...held], place);
    assert.deepEqual(counts, [[1, 1, 0, 0]]);
    assert.match(report, /\| a \| completed \| reported by the agent, its commit allowed by tester \|/);
    assert.doesNotMatch(report, /approved/);
  });

  test(`a step's approval stays with whoever gave it when another lets ${commit} commit go on`, () => {
    const approval = approve("a", { by: { ...PERSON, name: "ada" } });
    const { report } = after([{ ...step, approval: true }], [...does("a"), approval, ...held], place);
    assert.match(report, /\| approved by ada, its commit allowed by tester \|/);
    assert.match(report, /1 of 1:\*\* approved by ada \(cli\): I approve it/);
  });
}

test("the time between a failure and its waiver is nobody's work", () => {
  const fails = ends("a", { kind: "reported", status: "failure", output: "No" });
  const [{ spans, state }] = after([AGENTS], [claims("a"), fails, waive("a"), ...commits("a")], UNATTENDED).attempts
    .all;
  assert.deepEqual([state, spans.map(({ kind }) => kind)], ["waived", ["work", "check"]]);
  assert.ok(spans[0].to < spans[1].from);
});

test("a step that sends the run back has not passed first time, and one that jumps ahead has", () => {
  const lap = (verdict) => [story.jump("mend", "review"), story.says("review", verdict)];
  const { counts } = after(
    ["mend", "idle", { id: "review", ...story.routeTo("mend") }],
    [...lap("mend"), ...lap("ok")],
  );
  assert.deepEqual(counts, [
    [2, 2, 0, 0],
    [0, 0, 0, 0],
    [2, 1, 0, 0],
  ]);
});

test("why a step is done again outlasts a retry and a rewind, until it is accepted", () => {
  const whyAfter = (...commands) => {
    const { rejection, comeback } = after([{ id: "a", approval: true, maxAttempts: 2 }], commands).attempts.whyAgain(
      "a",
    );
    return [rejection?.text, comeback?.text];
  };
  const [rejected, rewinds] = [[success("a"), reject("a")], rewind("a", PERSON, { reason: "Once more" })];
  assert.deepEqual(whyAfter(success("a")), [undefined, undefined]);
  assert.deepEqual(whyAfter(...rejected, failure("a")), ["I reject it", undefined]);
  assert.deepEqual(whyAfter(...rejected, rewinds, failure("a")), ["I reject it", "Once more"]);
  assert.deepEqual(whyAfter(...rejected, success("a"), approve("a"), rewinds), [undefined, "Once more"]);
});

test("the rejection of a dropped item is not held against the item that takes its id", () => {
  const [item, loop] = ["l[1].a", story.loopOf("l", "plan", [{ id: "a", approval: true }])];
  const pass = (task) => [lists("plan", [task]), success(item)];
  const { attempts } = after(["plan", loop], [...pass("Sum"), reject(item), rewind("plan"), ...pass("Docs")]);
  assert.deepEqual(attempts.whyAgain(item), { rejection: undefined, comeback: undefined });
  assert.deepEqual(
    attempts.of(item).map(({ ofItem, visit }) => [ofItem.label, visit]),
    [["Docs", 1]],
  );
});

test("a story tells a step's changes before its end, and says nothing of a last commit that was empty", () => {
  const plan = story.planOf(["a", "b"]);
  const files = [{ path: "x" }];
  const records = [
    [{ type: "stepStarted", step: "a", ticket: 1, attempt: 1 }],
    [
      { type: "stepSucceeded", step: "a" },
      { type: "stepStarted", step: "b", ticket: 2, attempt: 1 },
      { type: "filesChanged", step: "a", ticket: 1, files },
    ],
    [
      { type: "stepCommitted", step: "b", commit: "c" },
      { type: "wrapUpBegan", step: "b" },
    ],
    [{ type: "stepCommitted", step: "b" }],
  ];
  const attempts = new Attempts(plan);
  const history = records.flatMap((events, at) => events.map((event, index) => entryOf(event, at + 1, index)));
  for (const entry of history) attempts.add(entry);
  assert.deepEqual(
    storyOf(history, plan, attempts.ofEntry).map(({ type, step }) => `${step} ${type}`),
    ["a stepStarted", "a filesChanged", "a stepSucceeded", "b stepStarted", "b stepCommitted"],
  );
});

test("the report has every progress note, and the files that each attempt changed", () => {
  const { run, events } = story.begin(story.planOf(["a"]));
  const files = [
    { path: "src/*.js", status: "modified", added: 2, removed: 1 },
    { path: "new", status: "renamed", renamed_from: "old" },
  ];
  const report = markdownReport(run, [
    ...events,
    ...["Read it", "Half way"].map((note) => ({ type: "stepNoted", step: "a", note, at: "noon" })),
    { type: "filesChanged", step: "a", ticket: run.steps[0].ticket, files, more: 3 },
  ]);
  assert.match(report, /Progress note, noon:\s+```text\nRead it.*Half way/s);
  assert.ok(report.includes("- src/\\*.js, +2 -1\n- new (renamed from old)\n- and 3 more"), report);
});

test("what was handed back, and what arrives after the next start, stay with their own attempt", () => {
  const [first, second] = new WholeAttempts(story.planOf(["a"]), [
    { type: "stepStarted", step: "a", ticket: 1, attempt: 1 },
    { type: "agentCorrected", step: "a", reason: "No such step", output: "Hasty" },
    { type: "stepStarted", step: "a", ticket: 2, attempt: 1, cause: "rewind" },
    { type: "workCutShort", step: "a", ticket: 1, output: "Half done", evidence: [{ command: "slow" }] },
  ]).all;
  const factsOf = ({ state, corrections, remains, checks }) => [
    state,
    corrections.length,
    remains?.index,
    checks.length,
  ];
  assert.deepEqual(factsOf(first), ["cancelled", 1, 3, 1]);
  assert.deepEqual(factsOf(second), ["running", 0, undefined, 0]);
});
