// The lists that loops have read, and which item a step was inserted for.

/**
 * @typedef {object} List  What a loop read when it started, and the work on it.
 * @property {string} loop
 * @property {HistoryEntry} entry
 * @property {number} ticket  The ticket of the loop's start.
 * @property {string[]} labels
 * @property {Attempt[]} attempts
 * @property {boolean} [isDropped]
 */

const ITEM_STEP = /^\[(\d+)\]\.(.*)$/s;

export class ItemLists {
  /** @type {Map<string, List>} By loop. */
  #present = new Map();

  /**
   * @param {Attempt} attempt  That of the loop's own step.
   * @param {HistoryEntry} entry
   */
  add({ step: loop, ticket }, entry) {
    /** @type {List} */
    const list = { loop, entry, ticket, labels: entry.labels ?? [], attempts: [] };
    this.#present.set(loop, list);
    return list;
  }

  /** @param {string} loop */
  drop(loop) {
    const list = this.#present.get(loop);
    this.#present.delete(loop);
    return list && Object.assign(list, { isDropped: true });
  }

  /** @param {string} step */
  itemOf(step) {
    return [...this.#present.values()].map((list) => itemIn(list, step)).find(Boolean);
  }
}

/**
 * Read from the id, since the plan that had this step may be long gone.
 * @param {List} list
 * @param {string} step
 * @returns {Attempt["ofItem"]}
 */
export function itemIn(list, step) {
  const { loop, labels } = list;
  const [, number, plainId = ""] = (step.startsWith(loop) && ITEM_STEP.exec(step.slice(loop.length))) || [];
  const label = labels[Number(number) - 1];
  return label === undefined ? undefined : { loop, number: Number(number), label, plainId, list };
}
