// What the plan draws, from top to bottom. A long loop is folded, so that the steps around it stay in sight.
import { statesOf } from "../data/loops.js";

const MOST_STEPS_UNFOLDED = 8;
export const MOST_ITEMS_LISTED = 12;
/** The items that are listed on each side of one that matters. */
const NEIGHBOURS = 2;
const SHORTEST_STRETCH = 3;
const AT_HAND = new Set(["running", "waiting", "failed", "cancelled"]);

/**
 * @typedef {{ kind: "stage", id: string, steps: PlanStep[] }} StagePart
 * @typedef {{ kind: "item", id: string, steps: PlanStep[], item: LoopItem, isOpen: boolean, isAtHand: boolean }} ItemPart
 * @typedef {{ kind: "stretch", id: string, steps: PlanStep[], items: LoopItem[] }} StretchPart  Many items in one row.
 * @typedef {StagePart | ItemPart | StretchPart} Part
 */

/**
 * @param {OpenRun} run
 * @param {string} shown  The step in the panel.
 * @returns {Part[]}
 */
export function outline(run, shown) {
  return stagesOf([...run.planned.values()].filter(({ ofItem }) => !ofItem)).flatMap((steps) => [
    { kind: /** @type {const} */ ("stage"), id: steps[0]?.id ?? "", steps },
    ...steps.flatMap(({ id }) => loopParts(run, run.items.get(id) ?? [], shown)),
  ]);
}

/** @param {PlanStep[]} steps */
export function stagesOf(steps) {
  return [...Map.groupBy(steps, ({ stage }) => stage).values()];
}

/**
 * @param {OpenRun} run
 * @param {ItemPart} part
 */
export function toggleItem(run, { item, isOpen }) {
  run.reading.set(keyOf(run, "unfolded", item), !isOpen);
}

/**
 * @param {OpenRun} run
 * @param {StretchPart} part
 */
export function listStretch(run, { items }) {
  for (const item of items) run.reading.set(keyOf(run, "listed", item), true);
}

/**
 * What the reader did to an item does not pass to the one that takes its number in a later list.
 * @param {OpenRun} run
 * @param {"unfolded" | "listed"} choice
 * @param {LoopItem} item
 */
function keyOf(run, choice, { id, loop }) {
  return `${choice} ${id} ${run.steps.get(loop)?.ticket}`;
}

/**
 * @param {OpenRun} run
 * @param {LoopItem[]} items
 * @param {string} shown
 * @returns {Part[]}
 */
function loopParts(run, items, shown) {
  const isShort = items.length === 1 || items.length * (items[0]?.steps.length ?? 0) <= MOST_STEPS_UNFOLDED;
  /** @type {ItemPart[]} */
  const parts = items.map((item) => {
    const { id, number, steps } = item;
    const isAtHand = number === 0 || statesOf(run, steps).some((step) => step.id === shown || AT_HAND.has(step.status));
    const isOpen =
      run.reading.get(keyOf(run, "unfolded", item), /** @type {boolean | null} */ (null)) ?? (isShort || isAtHand);
    return { kind: "item", id, steps, item, isOpen, isAtHand };
  });
  if (parts.length <= MOST_ITEMS_LISTED) return parts;

  /** @type {(ItemPart | ItemPart[])[]} */
  const rows = [];
  for (const [at, part] of parts.entries()) {
    const near = parts.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1);
    const isListed =
      at === 0 ||
      at === parts.length - 1 ||
      part.isOpen ||
      near.some(({ isAtHand }) => isAtHand) ||
      run.reading.get(keyOf(run, "listed", part.item), false);
    const last = rows.at(-1);
    if (isListed) rows.push(part);
    else if (Array.isArray(last)) last.push(part);
    else rows.push([part]);
  }
  return rows.flatMap((row) => (Array.isArray(row) && row.length >= SHORTEST_STRETCH ? stretchOf(row) : row));
}

/**
 * It has the id of its first item, so the keyboard's focus passes to that one when it is listed.
 * @param {ItemPart[]} parts
 * @returns {Part}
 */
function stretchOf(parts) {
  const items = parts.map(({ item }) => item);
  return { kind: "stretch", id: items[0]?.id ?? "", steps: items.flatMap(({ steps }) => steps), items };
}
