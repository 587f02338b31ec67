// Tries every command in every reachable state of a plan, against the model and the rules for histories.
import assert from "node:assert/strict";
import { due, needsServer, nextDueAt } from "../../src/engine/due.ts";
import { activeWork, isServerWork } from "../../src/engine/run.ts";
import { later } from "../../src/engine/time.ts";
import { Audit } from "../../torture/history-rules.js";
import { describe, stateOf } from "./model.js";
import { predict } from "./route-model.js";
import { predictDue } from "./server-model.js";
import * as story from "./story.js";

const { AGENT, PERSON, VERIFY, begin, carryOut, planOf } = story;
const GATES = [{}, { verify: VERIFY }, { approval: true }];

/** With or without a retry, and with no gate, a check or an approval. */
export const RETRIES_AND_GATES = GATES.flatMap((gate) => [gate, { ...gate, maxAttempts: 2 }]);
/** What limits a jump. */
export const JUMP_LIMITS = [{}, { maxVisits: 2 }, { approval: true }, { next: ["a", "c"] }];

const task = (more) => ({ task: { type: "Shell", inputs: {}, ...more } });
const loop = (more) => ({ loop: { over: [], sequential: false, maxParallel: 2, continueOnError: false, ...more } });
const ASKS = task({ type: "Prompt" });
const BACKS_OFF = { ...task({ retryDelaySeconds: 1, rerun: false }), maxAttempts: 2 };
/** What the server does in a step workflow, among what the agent does. */
export const SERVER_STEPS = [
  {},
  { approval: true },
  task(),
  ASKS,
  BACKS_OFF,
  { commit: true, approval: true, maxAttempts: 2 },
];
const BLOCKS = [
  ...[task(), ASKS, BACKS_OFF, task({ condition: "{{maybe}}" })],
  ...[task(loop()), task({ ...loop({ sequential: true, continueOnError: true }), type: "Prompt" })],
  { ...task({ ...loop(), retryDelaySeconds: 1, rerun: false }), maxAttempts: 2 },
];
/** A block plan is walked as a job. Its time limit is far longer than all the back-offs of one walk. */
const JOB = { timeoutSeconds: 10_000 };

/** Each block of a later wave needs the first block. */
export function* blockPlansOf(size) {
  for (const { steps, ...plan } of plansOf(size, BLOCKS)) {
    const needs = ({ stage }) => (stage > 0 ? [{ step: "a", required: stage === 1 }] : undefined);
    yield { ...plan, kind: "blocks", steps: steps.map((step) => ({ ...step, group: undefined, needs: needs(step) })) };
  }
}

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

/**
 * Throws at the first difference, naming the state and the command. Gives how much it has covered.
 * Each count of laps multiplies the states by four, so with `oneLapEach` a first lap uses up all three.
 */
export function walk(plan, { oneLapEach } = {}) {
  const first = begin(plan, { job: plan.kind === "blocks" ? JOB : undefined });
  const [queue, seen] = [[], new Set()];
  const reach = (run, audit, now, state = describe(stateOf(run, now))) => {
    if (!seen.has(state)) queue.push({ run, audit, now });
    seen.add(state);
  };
  // With its share of refusals recorded already, a refusal has no event to replay, which saves much of the time.
  reach({ ...first.run, refusals: 100 }, new Audit(plan, story.LISTS).read(first.events), first.run.updatedAt);
  let commands = 0;
  for (const { run, audit, now } of queue) {
    for (const command of [...checkedDue(run, now), ...requestsFor(run), ...endingsFor(run)]) {
      commands += 1;
      const next = checkedStep(run, audit, command, now);
      if (oneLapEach && next.run.laps !== run.laps) reach(withLapsSpent(next.run), next.audit, now);
      else reach(next.run, next.audit, now, next.state);
    }
    for (const seconds of run.job ? [2, JOB.timeoutSeconds] : [2]) reach(run, audit, later(now, seconds));
  }
  return { states: seen.size, commands };
}

function withLapsSpent(run) {
  return { ...run, laps: Object.fromEntries(Object.keys(run.laps).map((lap) => [lap, 3])) };
}

export function checkedStep(before, auditSoFar, command, now = before.updatedAt) {
  const { run, events, refusal } = carryOut(before, command, now);
  const expected = stateOf(before, now);
  const code = predict(expected, command);
  const state = describe(stateOf(run, now));
  const audit = events.length > 0 ? auditSoFar.fork().read(events) : auditSoFar;
  if (code !== refusal?.code || state !== describe(expected) || audit.faults.length > 0) {
    assert.deepEqual(
      { code: refusal?.code, state, faults: audit.faults },
      { code, state: describe(expected), faults: [] },
      [
        `plan: ${JSON.stringify(before.plan)}`,
        `given: ${describe(stateOf(before, now))}`,
        `when: ${JSON.stringify(command)}`,
        `expected: ${code ?? "accepted"}, ${describe(expected)}`,
        `found: ${refusal?.code ?? "accepted"}, ${state} ${JSON.stringify(audit.faults)}`,
      ].join("\n"),
    );
  }
  return { run, audit, state, events, refusal };
}

/** Holds `due` to the model, and gives the commands that carry it out. */
function checkedDue(run, now) {
  const [list, state] = [due(run, now), stateOf(run, now)];
  const nameOf = ({ address: { step, item } }) => (item === undefined ? step : `${step}[${item}]`);
  const words = list.flatMap(({ kind, tasks }) => tasks?.map((work) => `claim ${nameOf(work)}`) ?? kind);
  assert.deepEqual(words, predictDue(state), describe(state));
  // Otherwise no process would come back to it.
  assert.ok(list.length === 0 || needsServer(run), describe(state));
  const wakesAt = nextDueAt(run, now);
  for (const { retry } of activeWork(run)) assert.ok(!(retry?.at > now) || wakesAt <= retry.at, describe(state));
  return list.map(story.carryingOut);
}

/** What an agent or a person may send, sensible or not. */
export function* requestsFor(run) {
  const names = new Set(run.plan.steps.flatMap(({ id, group, ofItem }) => [id, group ?? id, ofItem?.plainId ?? id]));
  for (const by of [AGENT, PERSON]) {
    yield story.cancel(by);
    for (const name of names) yield story.rewind(name, by);
  }
  for (const { plan, status, claim } of run.steps) {
    const { id } = plan;
    yield story.success(id);
    if (plan.task) yield story.answer(id);
    if (run.plan.kind === "blocks") continue;
    yield* [story.waive(id), story.approve(id)];
    if (status === "waiting") yield story.reject(id);
    if (claim || status !== "running") continue;
    yield story.failure(id);
    for (const output of story.outputsFor(run, plan))
      yield* [undefined, ...names].map((next) => story.success(id, { output, next }));
  }
}

/** Each way in which what is claimed can end. */
export function* endingsFor(run) {
  for (const work of activeWork(run).filter(({ claim }) => claim)) {
    const { step, item } = work.address;
    yield story.takeOver(step, item)(run);
    if (isServerWork(work)) yield* [...outcomesOf(run, work)].map((outcome) => story.ends(step, outcome, item)(run));
    else yield* [story.checksPass, story.checksFail, story.checksInterrupted].map((end) => end(step)(run));
  }
}

function* outcomesOf(run, { plan, address, duty }) {
  const { task } = plan;
  const item = (key) => ({ key, value: key });
  yield* [{ kind: "failed", reason: "no" }, { kind: "interrupted" }];
  if (duty === "commit") return yield* [{ kind: "committed" }, { kind: "commitHeld", reason: "a merge" }];
  if (task.loop && address.item === undefined)
    return yield* [[], ["x", "y"]].map((keys) => ({ kind: "expanded", items: keys.map(item) }));
  yield* [null, ...story.outputsFor(run, plan)].map((output) => ({ kind: "succeeded", output }));
  if (task.condition) yield { kind: "skipped", reason: "false" };
  if (task.type === "Prompt") yield { kind: "paused", question: { text: "Well?" } };
}
