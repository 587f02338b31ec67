// Tries every command in every reachable state of a plan, against the model and the rules for histories.
import assert from "node:assert/strict";
import { Audit } from "../../torture/history-rules.js";
import { describe, predict, stateOf } from "./model.js";
import * as story from "./story.js";

const { AGENT, PERSON, VERIFY, begin, carryOut, planOf } = story;
const GATES = [{}, { verify: VERIFY }, { approval: true }];

/** With or without a retry, and with no gate, a check or an approval. */
export const RETRIES_AND_GATES = GATES.flatMap((gate) => [gate, { ...gate, maxAttempts: 2 }]);
/** What limits a jump. */
export const JUMP_LIMITS = [{}, { maxVisits: 2 }, { approval: true }, { next: ["a", "c"] }];

/** Every way to put `size` steps of these kinds into stages. Within a group, their order makes no difference. */
export function* plansOf(size, kinds, jumps = "any", stages = [], lastKind = 0) {
  const placed = stages.flat().length;
  if (placed === size) {
    yield planOf(
      stages.map((steps) => (steps.length > 1 ? steps : steps[0])),
      jumps,
    );
    return;
  }
  for (const [kind, keys] of kinds.entries()) {
    const step = { id: "abcd"[placed], ...keys };
    yield* plansOf(size, kinds, jumps, [...stages, [step]], kind);
    if (placed > 0 && kind >= lastKind) {
      yield* plansOf(size, kinds, jumps, [...stages.slice(0, -1), [...stages.at(-1), step]], kind);
    }
  }
}

/** Throws at the first difference, naming the state and the command. Gives how much it has covered. */
export function walk(plan) {
  const first = begin(plan);
  // With its share of refusals recorded already, a refusal has no event to replay, which saves much of the time.
  const queue = [{ run: { ...first.run, refusals: 100 }, audit: new Audit(plan).read(first.events) }];
  const seen = new Set([describe(stateOf(first.run))]);
  let commands = 0;
  for (const { run, audit } of queue) {
    for (const command of commandsFor(run)) {
      commands += 1;
      const next = checkedStep(run, audit, command);
      if (seen.has(next.state)) continue;
      seen.add(next.state);
      queue.push(next);
    }
  }
  return { states: seen.size, commands };
}

export function checkedStep(before, auditSoFar, command) {
  const { run, events, refusal } = carryOut(before, command);
  const expected = stateOf(before);
  const code = predict(expected, command);
  const state = describe(stateOf(run));
  const audit = events.length > 0 ? auditSoFar.fork().read(events) : auditSoFar;
  if (code !== refusal?.code || state !== describe(expected) || audit.faults.length > 0) {
    assert.deepEqual(
      { code: refusal?.code, state, faults: audit.faults },
      { code, state: describe(expected), faults: [] },
      [
        `plan: ${JSON.stringify(before.plan)}`,
        `given: ${describe(stateOf(before))}`,
        `when: ${JSON.stringify(command)}`,
        `expected: ${code ?? "accepted"}, ${describe(expected)}`,
        `found: ${refusal?.code ?? "accepted"}, ${state} ${JSON.stringify(audit.faults)}`,
      ].join("\n"),
    );
  }
  return { run, audit, state, events, refusal };
}

function* commandsFor(run) {
  const names = new Set(run.plan.steps.flatMap(({ id, group }) => [id, group ?? id]));
  for (const by of [AGENT, PERSON]) {
    yield story.cancel(by);
    for (const name of names) yield story.rewind(name, by);
  }
  for (const { plan, status, claim } of run.steps) {
    const { id } = plan;
    yield* [story.success(id), story.waive(id), story.approve(id)];
    if (status === "waiting") yield story.reject(id);
    if (claim) yield* [story.checksPass, story.checksFail, story.checksInterrupted].map((end) => end(id)(run));
    else if (status === "running") yield* [story.failure(id), ...[...names].map((name) => story.jump(id, name))];
  }
}
