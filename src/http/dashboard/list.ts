// The routes that read many runs.
import type { RunStatus } from "../../engine/run.ts";
import { folderOf, type RunSummary, searchTextOf } from "../../engine/summary.ts";
import { CURSOR_PATTERN, cursorOf, type Listing, type Page, type RunFilter } from "../../store/run-store.ts";
import { runCard } from "../../view/detail.ts";
import { INCOMPLETE, interruptedRuns, isInterrupted, runList } from "../../view/listing.ts";
import { type Call, fields, type Route, readQuery, TEXT } from "./route.ts";

const EVERY: Page = { limit: 1_000_000 };
const FLAG = { type: "boolean" };
const STATUS = "(queued|running|waiting|completed|failed|cancelled)";

const LIST = fields({
  only_incomplete: FLAG,
  query: TEXT,
  limit: { type: "integer", minimum: 1, maximum: 200, default: 20 },
  cursor: { type: "string", pattern: CURSOR_PATTERN },
  status: { type: "string", pattern: `^${STATUS}(,${STATUS})*$` },
  needs_person: FLAG,
  interrupted: FLAG,
  workflow: TEXT,
  cwd: TEXT,
  folder: TEXT,
});
type ListQuery = { limit: number } & Partial<
  Record<"only_incomplete" | "needs_person" | "interrupted", boolean> &
    Record<"query" | "cursor" | "status" | "workflow" | "cwd" | "folder", string>
>;

export const listRuns: Route = async (call) => {
  const { only_incomplete, status, needs_person, limit, cursor, ...rest } = readQuery<ListQuery>(LIST, call.query);
  const named = status?.split(",") as RunStatus[] | undefined;
  const statuses = only_incomplete ? INCOMPLETE.filter((each) => named?.includes(each) ?? true) : named;
  const listing = await search(call, { ...rest, statuses, needsPerson: needs_person }, { limit, cursor });
  return { ...runList(listing, call.isAlive), runs: listing.runs.map((summary) => runCard(summary, call.isAlive)) };
};

export const readChoices: Route = async ({ runtime }) => {
  const { runs } = await runtime.store.list({}, EVERY);
  return { workflows: [...new Set(runs.map(({ workflow }) => workflow))], folders: [...new Set(runs.map(folderOf))] };
};

/** A store looks for one text, and does not know who is alive. So it narrows the search, and the rest is done here. */
async function search(call: Call, wanted: RunFilter & { interrupted?: boolean }, page: Page): Promise<Listing> {
  const { interrupted, query = "", ...others } = wanted;
  const { store } = call.runtime;
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const [longest, ...shorter] = words.sort((one, other) => other.length - one.length);
  const filter = { ...others, query: longest };
  if (shorter.length === 0 && interrupted === undefined) return store.list(filter, page);

  const fits = (run: RunSummary): boolean =>
    (interrupted === undefined || interrupted === isInterrupted(run, call.isAlive)) && holdsAll(run, shorter);
  if (interrupted) {
    const runs = (await interruptedRuns(store, filter, call.isAlive)).filter(fits);
    runs.sort((one, other) => (cursorOf(one) < cursorOf(other) ? 1 : -1));
    const { unreadable } = await store.list({ busy: true }, { limit: 1 });
    return pageOf({ runs, total: runs.length, unreadable }, page);
  }
  if (shorter.length > 0) {
    const all = await store.list(filter, EVERY);
    const runs = all.runs.filter(fits);
    return pageOf({ ...all, runs, total: runs.length }, page);
  }
  // A long queue is not read whole, only as far as a page with room for those that are left out.
  const { length: leftOut } = await interruptedRuns(store, filter, call.isAlive);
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
