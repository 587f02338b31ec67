// The loops of a step workflow: their items, and the body that stands in for those until the list has been read.

/**
 * @typedef {object} LoopItem
 * @property {string} id  What the ids of its steps begin with.
 * @property {string} loop
 * @property {number} number  From 1. The body that stands in has 0.
 * @property {string} label
 * @property {PlanStep[]} steps
 */

/**
 * The plan's steps, with the body of each loop that has no list yet.
 * @param {Plan} plan
 * @param {PlanStep[]} bodies
 */
export function withBodies({ steps }, bodies) {
  const byLoop = Map.groupBy(bodies, ({ ofItem }) => ofItem?.loop);
  return steps.flatMap((step) => [step, ...(byLoop.get(step.id) ?? [])]);
}

/**
 * @param {PlanStep[]} steps
 * @returns {Map<string, LoopItem[]>} By loop.
 */
export function itemsByLoop(steps) {
  /** @type {Map<string, LoopItem>} */
  const items = new Map();
  for (const step of steps) {
    if (!step.ofItem) continue;
    const { loop, number, label } = step.ofItem;
    const id = `${loop}[${number || ""}]`;
    if (!items.get(id)?.steps.push(step)) items.set(id, { id, loop, number, label, steps: [step] });
  }
  return Map.groupBy(items.values(), ({ loop }) => loop);
}

/**
 * @param {OpenRun} run
 * @param {PlanStep[]} steps
 */
export function statesOf(run, steps) {
  return steps.flatMap(({ id }) => run.steps.get(id) ?? []);
}

/**
 * @param {OpenRun} run
 * @param {LoopItem} item
 */
export function isDone(run, { steps }) {
  return statesOf(run, steps).every(({ status }) => status === "completed" || status === "skipped");
}

/**
 * @param {OpenRun} run
 * @param {string} loop
 */
export function loopProgress(run, loop) {
  const total = run.steps.get(loop)?.items;
  if (total === undefined) return undefined;
  return { done: (run.items.get(loop) ?? []).filter((item) => isDone(run, item)).length, failed: 0, skipped: 0, total };
}

/**
 * The step to show for them all: a command that is running, then a failure, then other work under way.
 * A loop only repeats the state of its items.
 * @param {StepState[]} states
 */
export function mostTelling(states) {
  const steps = states.filter(({ items }) => !items);
  return (
    steps.find(({ status, executing, loop }) => executing || (loop && status === "running")) ??
    steps.find(({ status, failing_children, loop }) => status === "failed" || failing_children || loop?.failed) ??
    steps.find(({ status }) => status === "running") ??
    steps.findLast(({ status }) => status !== "pending" && status !== "skipped") ??
    states[0]
  );
}

/**
 * Where a loop reads its list, as the workflow writes it.
 * @param {NonNullable<PlanStep["forEach"]>} forEach
 */
export function sourceOf({ list: { from, name, keys } }) {
  return [from === "step" ? `steps.${name}.output` : `inputs.${name}`, ...keys].join(".");
}
