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
 * The plan's steps, with the body of each loop that has no list yet, as `tasks[].test`.
 * @param {Plan} plan
 * @param {StepState[]} states
 */
export function withBodies({ steps }, states) {
  const opened = new Set(states.flatMap(({ id, items }) => (items === undefined ? [] : id)));
  return steps.flatMap((step) => (step.forEach && !opened.has(step.id) ? [step, ...bodyOf(step)] : step));
}

/**
 * @param {PlanStep} loop
 * @returns {PlanStep[]}
 */
function bodyOf({ id: loop, stage, forEach }) {
  const body = forEach?.steps ?? [];
  const own = new Set(body.flatMap(({ id, group }) => [id, group]));
  const rename = (/** @type {string} */ name) => (own.has(name) ? `${loop}[].${name}` : name);
  return body.map(({ id, group, uses, next, route, onFailure, ...step }) => ({
    ...step,
    id: rename(id),
    // Between the loop's stage and the next.
    stage: stage + (step.stage + 1) / (body.length + 1),
    group: group && rename(group),
    uses: uses?.map(rename),
    next: next?.map(rename),
    route: route && { ...route, to: Object.fromEntries(Object.entries(route.to).map(([on, to]) => [on, rename(to)])) },
    onFailure: onFailure && rename(onFailure),
    ofItem: { loop, number: 0, label: "", plainId: id },
  }));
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
  return { done: (run.items.get(loop) ?? []).filter((item) => isDone(run, item)).length, failed: 0, total };
}

/**
 * The step to show for them all: a failure first, then work under way. A loop only repeats the state of its items.
 * @param {StepState[]} states
 */
export function mostTelling(states) {
  const steps = states.filter(({ items }) => !items);
  return (
    steps.find(({ status }) => status === "failed") ??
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
