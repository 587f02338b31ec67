// The runs that the list shows: a page of each shelf, kept current from the stream without being read again.
import { messageOf } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { get } from "./api.js";
import { wentWithServer } from "./connection.js";

const PAGE = 25;
const LARGEST_PAGE = 200;
const RECOUNT_AFTER_MS = 500;
const TYPING_PAUSE_MS = 150;

/** What the server is asked for, in the order of the list. */
const SHELVES = {
  waiting: { needs_person: true },
  running: { status: "queued,running", needs_person: false, interrupted: false },
  interrupted: { needs_person: false, interrupted: true },
  failed: { status: "failed" },
  cancelled: { status: "cancelled" },
  completed: { status: "completed" },
};
export const SHELF_NAMES = /** @type {Shelf[]} */ (Object.keys(SHELVES));

/** @typedef {keyof typeof SHELVES} Shelf */
/** @typedef {{ query: string, workflow: string, folder: string }} Filter */

/** @param {RunCard} run */
export function stateOf(run) {
  return run.needs_person ? "waiting" : run.interrupted || wentWithServer(run) ? "interrupted" : run.status;
}

/**
 * When its clocks stop: at its end, or at the last sign of its life.
 * @param {RunCard} run
 */
export function stoppedAt(run) {
  return run.ended_at ?? (stateOf(run) === "interrupted" ? run.updated_at : undefined);
}

/** @param {RunCard} run */
export function revivalOf(run) {
  return wentWithServer(run) ? "resume" : run.revival;
}

/**
 * @param {RunCard} run
 * @returns {Shelf}
 */
function shelfOf(run) {
  const state = stateOf(run);
  return state === "queued" ? "running" : state;
}

class RunList {
  /** @type {Filter} */
  #filter = { query: "", workflow: "", folder: "" };
  /** @type {Map<string, RunCard>} */
  #runs = new Map();
  /** @type {Map<Shelf, { total: number, cursor: string }>} The shelves that hold more than has been read. */
  #partial = new Map();
  /** @type {RunNews[] | undefined} News from during a reload, to apply again after its replies. */
  #heard;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #recount;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #refilter;
  /** @type {Filter | undefined} The filter that the runs on show were read with. It lags behind the typing. */
  #loadedWith;
  error = "";
  /** @type {NonNullable<RunPage["unreadable"]>} */
  unreadable = [];

  /** @param {Shelf} name */
  shelf(name) {
    const runs = [...this.#runs.values()].filter((run) => shelfOf(run) === name);
    // Running ones by their start, so that rows do not swap places under the pointer with every report.
    const time = name === "running" ? "created_at" : "updated_at";
    runs.sort((a, b) => b[time].localeCompare(a[time]) || b.run_id.localeCompare(a.run_id));
    const partial = this.#partial.get(name);
    return { runs, total: Math.max(runs.length, partial?.total ?? 0), hasMore: partial !== undefined };
  }

  /** @param {string} id */
  find(id) {
    return this.#runs.get(id);
  }

  get loaded() {
    return this.#loadedWith !== undefined;
  }

  /** The store holds no run at all. */
  get isEmpty() {
    const isWhole = this.#loadedWith && !Object.values(this.#loadedWith).some(Boolean);
    return isWhole && this.#runs.size === 0 && this.#partial.size === 0;
  }

  /** @param {Filter} filter */
  filterBy(filter) {
    if (JSON.stringify(filter) === JSON.stringify(this.#filter) && (this.loaded || this.#heard)) return;
    this.#filter = filter;
    clearTimeout(this.#refilter);
    if (this.loaded) this.#refilter = setTimeout(() => this.reload(), TYPING_PAUSE_MS);
    else this.reload();
  }

  /** Does not wait for a pause in the typing. Gives false if the request failed, or the filter has changed meanwhile. */
  async applyFilter() {
    const filter = this.#filter;
    clearTimeout(this.#refilter);
    if (this.#loadedWith !== filter) await this.reload();
    return this.#loadedWith === filter && this.#filter === filter;
  }

  /** Reads as much of each shelf as is on show, so that the list does not shrink under the reader. */
  async reload() {
    /** @type {RunNews[]} */
    const heard = [];
    const filter = this.#filter;
    this.#heard = heard;
    const pages = await this.#attempt(() =>
      Promise.all(SHELF_NAMES.map((name) => this.#readAtLeast(name, Math.max(PAGE, this.shelf(name).runs.length)))),
    );
    const isLatest = this.#heard === heard;
    if (isLatest) this.#heard = undefined;
    // A reply that a later one will replace is still better than a blank list, or that of an earlier filter.
    const isBetter = !this.loaded || (filter === this.#filter && filter !== this.#loadedWith);
    if (!pages || !(isLatest || isBetter)) return;
    this.#runs.clear();
    for (const { name, page } of pages) this.#add(name, page);
    for (const news of heard) this.hear(news);
    this.#loadedWith = filter;
  }

  /** @param {Shelf} name */
  async showMore(name) {
    const filter = this.#filter;
    const page = await this.#attempt(() => this.#read(name, PAGE * 2, this.#partial.get(name)?.cursor));
    if (page && filter === this.#filter) this.#add(name, page);
  }

  /** @param {RunNews} news */
  hear(news) {
    const { run_id, run, deleted } = news;
    if (run?.parent) return;
    if (!run && !deleted) return void this.reload();
    this.#heard?.push(news);
    const known = this.#runs.get(run_id);
    if (run && this.#matches(run)) this.#keep(run);
    else this.#runs.delete(run_id);
    if (!known || !run || shelfOf(known) !== shelfOf(run))
      this.#recount ??= setTimeout(() => this.#count(), RECOUNT_AFTER_MS);
    redraw();
  }

  /** A run may have left a part of a shelf that was never read, so only the server knows the totals. */
  async #count() {
    this.#recount = undefined;
    // A shelf that has lost runs is filled up again from its unread part, if that is still there.
    if ([...this.#partial.keys()].some((name) => this.shelf(name).runs.length < PAGE)) return this.reload();
    for (const [name, partial] of this.#partial) {
      partial.total = (await this.#attempt(() => this.#read(name, 1)))?.total ?? partial.total;
      if (partial.total <= this.shelf(name).runs.length) this.#partial.delete(name);
    }
  }

  /**
   * @param {Shelf} name
   * @param {number} count
   */
  async #readAtLeast(name, count) {
    let page = await this.#read(name, count);
    while (page.next_cursor && page.runs.length < count) {
      const next = await this.#read(name, count - page.runs.length, page.next_cursor);
      page = { ...next, runs: [...page.runs, ...next.runs] };
    }
    return { name, page };
  }

  /**
   * @param {Shelf} name
   * @param {number} limit
   * @param {string} [cursor]
   * @returns {Promise<RunPage>}
   */
  #read(name, limit, cursor) {
    return get("", { ...SHELVES[name], ...this.#filter, limit: Math.min(limit, LARGEST_PAGE), cursor });
  }

  /**
   * @param {Shelf} name
   * @param {RunPage} page
   */
  #add(name, { runs, total, next_cursor, unreadable = [] }) {
    for (const run of runs) this.#keep(run);
    if (next_cursor) this.#partial.set(name, { total, cursor: next_cursor });
    else this.#partial.delete(name);
    this.unreadable = unreadable;
  }

  /** @param {RunCard} run */
  #keep(run) {
    if (run.revision >= (this.#runs.get(run.run_id)?.revision ?? 0)) this.#runs.set(run.run_id, run);
  }

  /** @param {RunCard} run */
  #matches({ run_id, workflow, title, cwd, folder, branch }) {
    const filter = this.#filter;
    const text = [run_id, workflow, title, cwd, folder, branch].join(" ").toLowerCase();
    const words = filter.query.toLowerCase().split(/\s+/);
    const found = words.every((word) => text.includes(word));
    return found && (filter.workflow || workflow) === workflow && (filter.folder || folder) === folder;
  }

  /**
   * @template Value
   * @param {() => Promise<Value>} read
   */
  async #attempt(read) {
    try {
      const value = await read();
      this.error = "";
      return value;
    } catch (error) {
      this.error = messageOf(error);
      return undefined;
    } finally {
      redraw();
    }
  }
}

export const runList = new RunList();
