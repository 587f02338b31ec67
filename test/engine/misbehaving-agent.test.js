import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { evolve, newRun } from "../../src/engine/evolve.ts";
import { Audit } from "../../torture/history-rules.js";
import * as story from "./story.js";
import { checkedStep } from "./walk.js";

const SETTINGS = { seed: 20_260_101, numRuns: 600 };
const maybe = (arbitrary) => fc.oneof(fc.constant(undefined), fc.constant(undefined), arbitrary);
const index = fc.nat(11);

const stepKeys = fc.record({
  maxAttempts: fc.integer({ min: 1, max: 3 }),
  verify: maybe(fc.constant(story.VERIFY)),
  approval: maybe(fc.constant(true)),
  maxVisits: maybe(fc.integer({ min: 1, max: 3 })),
  next: maybe(fc.uniqueArray(fc.constantFrom("s0", "s2", "s4", "s6", "g0", "g2"), { maxLength: 3 })),
});
const stagesOf = (keys, maxLength) =>
  fc.array(fc.array(keys, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength });
const plainPlans = fc
  .tuple(stagesOf(stepKeys, 5), fc.constantFrom("any", "any", "back", "none"))
  .map(([stages, jumps]) => {
    let count = 0;
    return story.planOf(
      stages.map((stage) => stage.map((keys) => ({ id: `s${count++}`, ...keys }))),
      jumps,
    );
  });

/** Any step may lead back to the first, and the loop's to the loop or to the start of their item. */
const withWays = (...targets) =>
  fc
    .tuple(stepKeys, maybe(fc.subarray(targets, { minLength: 1 })), maybe(fc.constantFrom(...targets)))
    .map(([keys, to, onFailure]) => ({ ...keys, ...(to && story.routeTo(...to)), onFailure, next: undefined }));
const named = (stages, letter) =>
  stages.map((stage, at) => stage.map((keys, n) => ({ id: `${letter}${at}${n}`, ...keys })));
const loopPlans = fc
  .tuple(stepKeys, stagesOf(withWays("first", "loop", "open"), 2), stagesOf(withWays("first", "loop"), 2))
  .map(([keys, body, after]) => {
    const loop = story.loopOf("loop", "first", [{ id: "open", ...keys, next: undefined }, ...named(body, "b")]);
    return story.planOf(["first", loop, ...named(after, "s")]);
  });
const plans = fc.oneof(plainPlans, loopPlans);

const AGENT_MOVES = ["honest", "honest", "honest", "check", "check", "any", "jump", "jump", "failure", "progress"];
const MORE_MOVES = ["stale", "misfit", "rewind", "cancel", "failedCheck", "interruptedCheck", "approve", "approve"];
const PERSON_MOVES = ["reject", "waive", "personRewinds", "personCancels"];
const stories = (kinds) => fc.array(fc.tuple(fc.constantFrom(...kinds), index, index), { maxLength: 80, size: "max" });

function commandOf(run, [kind, first, second]) {
  const pick = (list, at) => list[at % list.length];
  const idWhere = (matches) => (pick(run.steps.filter(matches), first) ?? pick(run.steps, first)).plan.id;
  const name = pick(
    [...run.plan.steps.flatMap(({ id, group }) => [id, group ?? id]), "__proto__"],
    first * 12 + second,
  );
  const running = idWhere(({ status, claim }) => status === "running" && !claim);
  const waiting = idWhere(({ status }) => status === "waiting");
  const checked = run.steps.find(({ claim }) => claim)?.plan.id;
  const settle = (end) => (checked ? end(checked)(run) : story.success(running));
  const output = pick(story.outputsFor(run, story.stepOf(run, running).plan), second % 4 === 3 ? first : 0);
  return {
    honest: story.success(running, { output }),
    any: story.success(name),
    jump: story.success(running, { output, next: name }),
    failure: story.failure(running, { next: name }),
    progress: story.progress(running),
    stale: story.failure(running, { ticket: second }),
    misfit: story.success(running, { mismatch: "It is no map." }),
    rewind: story.rewind(name),
    cancel: story.cancel(),
    check: settle(story.checksPass),
    failedCheck: settle(story.checksFail),
    interruptedCheck: settle(story.checksInterrupted),
    approve: story.approve(waiting),
    reject: story.reject(waiting),
    waive: story.waive(idWhere(() => true)),
    personRewinds: story.rewind(name, story.PERSON),
    personCancels: story.cancel(story.PERSON),
  }[kind];
}

/** Each command is held to the model and to the rules for histories as it is played. */
function play(plan, moves, afterEach = () => {}) {
  let { run, events: history } = story.begin(plan);
  let audit = new Audit(plan, story.LISTS).read(history);
  for (const move of moves) {
    const next = checkedStep(run, audit, commandOf(run, move));
    afterEach(run, next);
    ({ run, audit } = next);
    history = history.concat(next.events);
  }
  return { run, history };
}

test("whatever an agent and a person do, the rules hold and the stored history replays to the same run", () => {
  const property = fc.property(plans, stories([...AGENT_MOVES, ...MORE_MOVES, ...PERSON_MOVES]), (plan, moves) => {
    const { run, history } = play(plan, moves);
    const { id, inputs, cwd, server, createdAt } = run;
    const replayed = evolve(newRun({ id, plan, inputs, cwd, server }, createdAt), JSON.parse(JSON.stringify(history)));
    assert.deepEqual(JSON.parse(JSON.stringify(replayed)), JSON.parse(JSON.stringify(run)));
  });
  fc.assert(property, SETTINGS);
});

test("an agent never starts a step more often than max_visits, nor completes a gate that it has not passed", () => {
  const property = fc.property(plans, stories([...AGENT_MOVES, ...MORE_MOVES]), (plan, moves) => {
    play(plan, moves, (_, { run }) => {
      for (const { plan, visits, status, verified, verdict } of run.steps) {
        assert.ok(visits <= (plan.maxVisits ?? Infinity), `${plan.id} has started ${visits} times`);
        if (status === "completed") assert.deepEqual([!verified, !verdict], [!plan.verify, !plan.approval]);
      }
    });
  });
  fc.assert(property, SETTINGS);
});

test("deciding never changes the run that it was given", () => {
  const property = fc.property(plans, stories([...AGENT_MOVES, ...MORE_MOVES, ...PERSON_MOVES]), (plan, moves) => {
    play(plan, moves, (_, { run }) => [run, run.steps, ...run.steps].forEach(Object.freeze));
  });
  fc.assert(property, { ...SETTINGS, numRuns: 100 });
});
