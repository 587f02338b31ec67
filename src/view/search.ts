// Searches that no store can do alone: by several words, and by whether a run is interrupted.
import type { RunStatus } from "../engine/run.ts";
import { type RunSummary, searchTextOf } from "../engine/summary.ts";
import { allRuns, cursorOf, type Listing, type Page, type RunFilter, type RunStore } from "../store/run-store.ts";
import { type IsAlive, isInterrupted } from "./liveness.ts";

export const EVERY: Page = { limit: 1_000_000 };

/** A queued job cannot be interrupted, so the job queue is not read. */
export async function interruptedRuns(store: RunStore, filter: RunFilter, isAlive: IsAlive): Promise<RunSummary[]> {
  const read = (status: RunStatus, more?: RunFilter): Promise<RunSummary[]> | [] =>
    (filter.statuses?.includes(status) ?? true) ? allRuns(store, { ...filter, ...more, statuses: [status] }) : [];
  const found = [...(await read("queued", { queued: false })), ...(await read("running"))];
  // A run that starts between the two readings is in both.
  return [...new Map(found.map((run) => [run.run_id, run])).values()].filter((run) => isInterrupted(run, isAlive));
}

/** The store narrows the search by the longest word, and the rest is done here. */
export async function searchRuns(
  { store, isAlive }: { store: RunStore; isAlive: IsAlive },
  wanted: RunFilter & { interrupted?: boolean },
  page: Page,
): Promise<Listing> {
  const { interrupted, query = "", ...others } = wanted;
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const [longest, ...shorter] = words.sort((one, other) => other.length - one.length);
  const filter = { ...others, query: longest };
  if (shorter.length === 0 && interrupted === undefined) return store.list(filter, page);

  const fits = (run: RunSummary): boolean =>
    (interrupted === undefined || interrupted === isInterrupted(run, isAlive)) && holdsAll(run, shorter);
  if (interrupted) {
    const runs = (await interruptedRuns(store, filter, isAlive)).filter(fits);
    runs.sort((one, other) => (cursorOf(one) < cursorOf(other) ? 1 : -1));
    const { unreadable } = await store.list({ busy: true }, { limit: 1 });
    return pageOf({ runs, total: runs.length, unreadable }, page);
  }
  if (shorter.length > 0) {
    const all = await store.list(filter, EVERY);
    const runs = all.runs.filter(fits);
    return pageOf({ ...all, runs, total: runs.length }, page);
  }
  // Reads one page, and enough more to make up for the interrupted runs that are then taken out.
  const { length: leftOut } = await interruptedRuns(store, filter, isAlive);
  const some = await store.list(filter, { ...page, limit: page.limit + leftOut + 1 });
  return pageOf({ ...some, runs: some.runs.filter(fits), total: some.total - leftOut }, page);
}

function holdsAll(run: RunSummary, words: string[]): boolean {
  const text = searchTextOf(run);
  return words.every((word) => text.includes(word));
}

function pageOf(listing: Listing, { limit, cursor }: Page): Listing {
  const onward = listing.runs.filter((run) => cursor === undefined || cursorOf(run) < cursor);
  const last = onward.length > limit ? onward[limit - 1] : undefined;
  return { ...listing, runs: onward.slice(0, limit), nextCursor: last && cursorOf(last) };
}
