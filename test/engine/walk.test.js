import assert from "node:assert/strict";
import { test } from "node:test";
import { randomFrom } from "../../torture/random.js";
import { PROCESS_FAMILIES } from "./process-plans.js";
import { blockPlansOf, JUMP_LIMITS, plansOf, RETRIES_AND_GATES, SERVER_STEPS, walk } from "./walk.js";

// `npm run torture` walks them all. Here every plan of one or two steps is walked, and a share of the larger ones.
const everyNth = (plans, nth) => [...plans].filter((_, index) => index % nth === 0);
const statesOf = (plans, options) => plans.reduce((total, plan) => total + walk(plan, options).states, 0);

test("the plans are every mix of group, retry and gate", () => {
  const counts = [1, 2, 3, 4].map((size) => [...plansOf(size, RETRIES_AND_GATES)].length);
  assert.deepEqual(counts, [6, 57, 524, 4803]);
});

for (const [size, nth] of [
  [1, 1],
  [2, 1],
  [3, 11],
  [4, 601],
]) {
  test(`every reachable state of plans with ${size} step(s) follows the rules`, () => {
    const plans = everyNth(plansOf(size, RETRIES_AND_GATES), nth);
    assert.ok(statesOf(plans) > plans.length * size);
  });
}

for (const jumps of ["any", "back", "none"]) {
  test(`every reachable state follows the rules under next, max_visits and jumps: ${jumps}`, () => {
    const plans = everyNth(plansOf(3, JUMP_LIMITS, jumps), 7);
    assert.ok(statesOf(plans) > plans.length * 3);
  });
}

for (const [name, plansOfSize, nth] of [
  ["server steps, questions and commits", (size) => plansOf(size, SERVER_STEPS), 41],
  ["blocks, loops, back-offs and time limits", blockPlansOf, 311],
]) {
  test(`every reachable state of plans with ${name} follows the rules, and so does what is due`, () => {
    const plans = [...plansOfSize(1), ...everyNth(plansOfSize(2), 3), ...everyNth(plansOfSize(3), nth)];
    assert.ok(statesOf(plans) > plans.length * 10);
  });
}

for (const { name, plans, oneLapEach } of PROCESS_FAMILIES) {
  test(`every reachable state of plans with ${name} follows the rules`, () => {
    const { pick } = randomFrom(name);
    assert.ok(statesOf([pick(plans), pick(plans)], { oneLapEach }) > 20);
  });
}
