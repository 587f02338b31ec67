import { folderOf, isBusy, type RunSummary, searchTextOf } from "../../engine/summary.ts";
import { cursorOf, type Listing, type Page, type RunFilter } from "../run-store.ts";

/** Summaries in memory, latest change first. */
export class SummaryList {
  #sorted: RunSummary[] = [];
  readonly #added = new Set<RunSummary>();
  readonly #removed = new Set<RunSummary>();

  add(summary: RunSummary): void {
    this.#added.add(summary);
  }

  remove(summary: RunSummary): void {
    if (!this.#added.delete(summary)) this.#removed.add(summary);
  }

  page(filter: RunFilter, { limit, cursor, orderBy = "updated_at" }: Page): Omit<Listing, "unreadable"> {
    const matching = this.#inOrder().filter(matcherFor(filter));
    if (orderBy !== "updated_at") matching.sort(newestFirst(orderBy));
    const start = cursor === undefined ? 0 : matching.findIndex((summary) => cursorOf(summary, orderBy) < cursor);
    const runs = start < 0 ? [] : matching.slice(start, start + limit);
    const last = runs.at(-1);
    return {
      runs,
      total: matching.length,
      nextCursor: last && last !== matching.at(-1) ? cursorOf(last, orderBy) : undefined,
    };
  }

  /** What changed goes to the front, so the list is nearly in order already and sorting it takes one pass. */
  #inOrder(): RunSummary[] {
    if (this.#added.size + this.#removed.size === 0) return this.#sorted;
    const kept = this.#sorted.filter((summary) => !this.#removed.has(summary));
    this.#sorted = [...this.#added].concat(kept).sort(newestFirst("updated_at"));
    this.#added.clear();
    this.#removed.clear();
    return this.#sorted;
  }
}

function newestFirst(time: NonNullable<Page["orderBy"]>): (a: RunSummary, b: RunSummary) => number {
  return (a, b) => ((a[time] === b[time] ? a.run_id < b.run_id : a[time] < b[time]) ? 1 : -1);
}

function matcherFor(filter: RunFilter): (run: RunSummary) => boolean {
  const query = filter.query?.toLowerCase();
  const fits = <Value>(wanted: Value | undefined, actual: Value): boolean => wanted === undefined || wanted === actual;
  return (run) =>
    fits(filter.kind, run.kind) &&
    fits(filter.workflow, run.workflow) &&
    fits(filter.cwd, run.cwd) &&
    fits(filter.serverCwd, run.server.cwd) &&
    fits(filter.folder, folderOf(run)) &&
    fits(filter.needsPerson, run.needs_person) &&
    fits(filter.busy, isBusy(run)) &&
    fits(filter.job, run.job !== undefined) &&
    fits(filter.queued, run.job?.queued === true) &&
    (filter.statuses?.includes(run.status) ?? true) &&
    (filter.updatedBefore === undefined || run.updated_at < filter.updatedBefore) &&
    (!query || searchTextOf(run).includes(query));
}
