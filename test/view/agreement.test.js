// The engine keeps each step's latest attempt, and the view reads all of them from the history. The two must agree.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { due } from "../../src/engine/due.ts";
import { activeWork, firstFeedbackOf } from "../../src/engine/run.ts";
import { WholeAttempts } from "../../src/view/whole-attempts.ts";
import { HONEST, MISCHIEF, MISHAPS } from "../engine/agent-moves.js";
import { World } from "../engine/agent-world.js";
import { PROCESS_FAMILIES } from "../engine/process-plans.js";
import * as story from "../engine/story.js";
import { blockPlansOf, endingsFor, plansOf, RETRIES_AND_GATES, requestsFor, SERVER_STEPS } from "../engine/walk.js";

const SETTINGS = { seed: Number(process.env.SEED ?? 20_260_103), numRuns: Number(process.env.RUNS ?? 300) };
const VERDICTS = { stepApproved: "approved", stepWaived: "waived" };
const nameOf = ({ step, item }) => `${step}/${item}`;

function assertAgreement(run, history) {
  const attempts = new WholeAttempts(run.plan, history);
  const eventOf = (entry) => history[entry?.index];
  for (const step of run.steps) {
    const { id } = step.plan;
    for (const work of [step, ...(step.loop?.items ?? [])]) {
      const { address, status, attempt: number, ticket, verdict, plan } = work;
      const attempt = work === step ? attempts.current(id) : attempts.latest(address);
      const name = nameOf(address);
      assert.equal(attempt !== undefined, number > 0, name);
      if (!attempt) continue;
      const { state, start, result, remains } = attempt;
      assert.deepEqual(
        {
          status: state === "waived" ? "completed" : state,
          attempt: start.attempt,
          ticket: attempt.ticket,
          verdict: VERDICTS[attempt.verdict?.type],
          output: eventOf(result ?? (state === "cancelled" ? remains : undefined))?.output,
          isTask: attempt.isTask,
          executing: attempt.executing,
        },
        {
          status,
          attempt: number,
          ticket,
          verdict: verdict?.kind,
          output: work.output,
          isTask: plan.task !== undefined,
          executing: work.claim !== undefined,
        },
        name,
      );
      if (state === "completed") assert.equal(attempt.verdict !== undefined, plan.approval === true, name);
    }
    if (step.status !== "waiting") continue;
    const { rejection, comeback } = attempts.whyAgain(id);
    const kept = run.comments.find((each) => each.step === id && each.kind === "rejected");
    assert.equal(eventOf(rejection)?.comment, step.rejectedWith ?? kept?.text, id);
    assert.equal(
      eventOf(comeback)?.feedback,
      (step.visits > 1 && !step.rejectedWith && firstFeedbackOf(step)) || undefined,
      id,
    );
  }
  const waiting = activeWork(run).filter(({ status, obstacle }) => status === "waiting" && !obstacle);
  assert.deepEqual(
    [...attempts.waits.open].map(({ start }) => nameOf(start)).sort(),
    waiting.map(({ address }) => nameOf(address)).sort(),
  );
  return attempts;
}

test("the latest attempts agree with the run, whatever an agent, a person and the server do", () => {
  const families = [plansOf(3, RETRIES_AND_GATES), plansOf(3, SERVER_STEPS), blockPlansOf(2)];
  const plans = [...families, ...PROCESS_FAMILIES.map(({ plans }) => plans)].map((all) => fc.constantFrom(...all));
  const choices = fc.array(fc.tuple(fc.nat(3), fc.nat(999)), { maxLength: 30, size: "max" });
  const states = new Set();
  const property = fc.property(fc.oneof(...plans), choices, (plan, moves) => {
    let { run, events: history } = story.begin(plan);
    for (const [kind, at] of moves) {
      const [requests, endings] = [[...requestsFor(run)], [...endingsFor(run)]];
      const onwards = [...due(run, run.updatedAt).map(story.carryingOut), ...endings];
      const likely =
        onwards.length > 0 ? onwards : requests.filter(({ type }) => type !== "rewind" && type !== "cancel");
      const commands = kind > 0 && likely.length > 0 ? likely : requests;
      const next = story.when(run, commands[at % commands.length]);
      [run, history] = [next.run, [...history, ...next.events]];
      for (const { state } of assertAgreement(run, history).all) states.add(state);
    }
  });
  fc.assert(property, SETTINGS);
  assert.equal([...states].sort().join(" "), "cancelled completed failed rejected running skipped waiting waived");
});

test("they agree too with started agents, lost processes and held commits", () => {
  const moves = { ...HONEST, ...MISHAPS, ...MISCHIEF };
  const maybe = (value) => fc.constantFrom(undefined, value);
  const keys = { maxAttempts: fc.constantFrom(1, 2), verify: maybe(story.VERIFY), approval: maybe(true) };
  const step = fc.record({ ...keys, commit: maybe(true) });
  const plans = fc
    .tuple(step, maybe(story.loopOf("loop", "first", ["item"])), fc.option(step))
    .map(([first, loop, last]) =>
      story.planOf([{ id: "first", ...first }, loop, last && { id: "last", ...last }].filter(Boolean)),
    );
  const place = {
    repository: { worktree: "/p", gitFolder: "/p/.git" },
    unattended: { agent: "stand-in", worktree: { path: "/p" } },
  };
  const kind = fc.oneof(
    fc.constant("works"),
    fc.constantFrom("commitHeld", "approves", "waives"),
    fc.constantFrom(...Object.keys(moves)),
  );
  const stories = fc.array(fc.tuple(kind, fc.nat(11), fc.nat(11)), { maxLength: 50, size: "max" });
  const beforeConsents = new Set();
  const property = fc.property(plans, stories, (plan, chosen) => {
    const world = new World(plan, place, () => {});
    for (const [name, first, second] of chosen) {
      const { changeCount } = world.run;
      moves[name](world, first, second);
      if (world.run.changeCount === changeCount) continue;
      for (const { consents, verdict } of assertAgreement(world.run, world.history).all)
        if (consents.length > 0) beforeConsents.add(verdict?.type);
    }
  });
  fc.assert(property, SETTINGS);
  for (const verdict of [undefined, "stepApproved", "stepWaived"]) assert.ok(beforeConsents.has(verdict), verdict);
});
