import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { evolve, newRun } from "../../src/engine/evolve.ts";
import { findStep, hasEnded } from "../../src/engine/run.ts";
import { Audit } from "../../torture/history-rules.js";
import { HONEST, MISCHIEF, MISHAPS } from "./agent-moves.js";
import { World } from "./agent-world.js";
import * as story from "./story.js";

const SETTINGS = { seed: Number(process.env.SEED ?? 20_260_102), numRuns: Number(process.env.RUNS ?? 400) };
const MOVES = { ...HONEST, ...MISHAPS, ...MISCHIEF };
const MOST_ROUNDS = 200;
const maybe = (value) => fc.constantFrom(undefined, undefined, value);

const stepKeys = (more) =>
  fc.record({
    maxAttempts: fc.integer({ min: 1, max: 3 }),
    agent: maybe("fresh"),
    verify: maybe(story.VERIFY),
    approval: maybe(true),
    ...more,
  });
const laterStep = stepKeys({
  route: maybe(story.routeTo("first").route),
  onFailure: maybe("first"),
  maxVisits: maybe(2),
});
const stage = fc.oneof(
  stepKeys({ commit: maybe(true) }).map((step) => [step]),
  fc.array(laterStep, { minLength: 1, maxLength: 2 }),
);
const plans = fc
  .tuple(stepKeys(), fc.option(stepKeys()), fc.array(stage, { maxLength: 2 }), maybe({ tokens: 2 }))
  .map(([first, body, stages, budget]) => {
    const loop = body && story.loopOf("loop", "first", [{ id: "item", ...body }]);
    const rest = stages.map((steps, at) => steps.map((keys, n) => ({ id: `s${at}${n}`, ...keys })));
    return { ...story.planOf([{ id: "first", ...first }, ...(loop ? [loop] : []), ...rest]), budget };
  });

const repository = { worktree: "/p", gitFolder: "/p/.git" };
const inWorktree = { repository, unattended: { agent: "stand-in", worktree: { path: "/p" } } };
const places = fc.constantFrom(inWorktree, inWorktree, { unattended: { agent: "stand-in" } }, { repository });

const storiesOf = (...groups) => {
  const kind = fc.oneof(fc.constant("works"), ...groups.map((group) => fc.constantFrom(...Object.keys(group))));
  return fc.array(fc.tuple(kind, fc.nat(11), fc.nat(11)), { maxLength: 50, size: "max" });
};

/** What no decision may do, beyond the rules for any history. */
function checkDecision(before, command, { events, run, refusal }) {
  const has = (type) => events.some((event) => event.type === type);
  if (command.type === "reportStep" && !refusal && !has("questionAnswered")) {
    assert.equal(findStep(before, command.step).plan.agent, undefined, "only its own agent reports such a step");
    assert.equal(before.carrier, undefined, "nobody else reports a run that is being carried");
    assert.ok(!before.unattended || run.isAttended, "a report takes the run over");
  }
  for (const { type, step, claim, key } of events) {
    if (type === "workClaimed" && claim.agentSince) {
      assert.ok(!before.isUnprepared, "no agent starts before the set-up");
      assert.equal(findStep(before, step).claim, undefined, "no step has two agents");
      assert.deepEqual(run.carrier ?? claim.owner, claim.owner, "only its carrier starts a run's agents");
    }
    if (type === "noticeClaimed") {
      assert.notEqual(before.senders?.[key], null, "a notice that was sent is not sent again");
      assert.notDeepEqual(before.senders?.[key], command.owner, "a notice that is being sent is not sent again");
    }
  }
  for (const { plan, status, verified, verdict, corrections = 0 } of run.steps) {
    assert.ok(corrections <= 2, `${plan.id} was corrected ${corrections} times`);
    if (status === "completed" && verdict?.kind !== "waived")
      assert.ok((verified || !plan.verify) && (verdict || !plan.approval), `${plan.id} has not passed its gates`);
  }
  if (has("runEnded") && run.phase === "completed" && run.unattended && run.repository && !run.isUnprepared)
    assert.ok(before.isWrappingUp, "an unattended run ends with its last commit");
}

/** Plays the story, and then has everyone do their duty until the run has ended. */
function play(plan, place, moves) {
  const world = new World(plan, place, checkDecision);
  for (const [kind, first, second] of moves) MOVES[kind](world, first, second);
  for (let round = 0; !hasEnded(world.run.phase); round++) {
    const { changeCount } = world.run;
    world.adopt();
    world.submit(undefined, "reader");
    for (const move of Object.values(HONEST)) move(world, 0, 0);
    assert.ok(world.run.changeCount > changeCount, `nothing can move the run on from ${story.at(world.run)}`);
    assert.ok(round < MOST_ROUNDS, "the run goes round for ever");
  }
  return world;
}

test("whatever befalls started agents, no gate is passed wrongly, the run can end, and its history replays", () => {
  const seen = new Set();
  const property = fc.property(plans, places, storiesOf(HONEST, MISHAPS, MISCHIEF), (plan, place, moves) => {
    const { run, history, origin } = play(plan, place, moves);
    assert.deepEqual(new Audit(plan, story.LISTS).read(history).faults, []);
    assert.equal(run.spent?.tokens ?? 0, history.filter(({ type }) => type === "agentRan").length);
    const stored = (value) => JSON.parse(JSON.stringify(value));
    assert.deepEqual(stored(evolve(newRun(origin, run.createdAt), stored(history))), stored(run));
    for (const { type } of history) seen.add(type);
  });
  fc.assert(property, SETTINGS);
  const wanted = "agentCorrected workHeld holdLifted budgetSet runTakenOver folderPrepared wrapUpBegan noticeEnded";
  assert.deepEqual(
    wanted.split(" ").filter((type) => !seen.has(type)),
    [],
  );
});

test("no rate limit, sign-in, budget, question or lost process costs an honest agent an attempt", () => {
  const isFewDeaths = (moves) => moves.filter(([kind]) => kind === "dies").length < 10;
  const property = fc.property(plans, places, storiesOf(HONEST, MISHAPS).filter(isFewDeaths), (plan, place, moves) => {
    const { run, history } = play(
      plan,
      place,
      moves.map(([kind, first]) => [kind, first, 0]),
    );
    assert.deepEqual([run.phase, history.filter(({ type }) => type === "stepFailed")], ["completed", []]);
  });
  fc.assert(property, { ...SETTINGS, numRuns: SETTINGS.numRuns / 2 });
});
