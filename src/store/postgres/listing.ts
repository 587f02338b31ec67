import { isBusy, type RunSummary, searchTextOf } from "../../engine/summary.ts";
import { cursorOf, type Listing, type Page, type RunFilter } from "../run-store.ts";
import type { Query } from "./query.ts";
import { candidatesFor } from "./search.ts";

/** The filters that stepgate.tallies can count for, whatever the number of runs. */
const TALLIED = new Set(["kind", "statuses", "needsPerson", "job", "queued"]);

const CONDITIONS: Record<keyof RunFilter, (value: string) => string> = {
  parent: (value) => `parent = ${value}`,
  kind: (value) => `kind = ${value}`,
  statuses: (value) => `status = any(${value})`,
  query: (value) => `strpos(search, ${value}) > 0`,
  workflow: (value) => `workflow = ${value}`,
  cwd: (value) => `cwd = ${value}`,
  serverCwd: (value) => `server_cwd = ${value}`,
  // A summary may hold a NUL, and then cannot be read as JSON. Quotes within its texts are escaped, so this finds only the key.
  folder: (value) => `(case when strpos(summary, ',"branch":"') > 0 then server_cwd else cwd end) = ${value}`,
  needsPerson: (value) => `needs_person = ${value}`,
  busy: (value) => `busy = ${value}`,
  job: (value) => `job = ${value}`,
  queued: (value) => `queued = ${value}`,
  updatedBefore: (value) => `updated_at < ${value}`,
};

/** The columns of stepgate.runs that are set once. */
export function fixedColumns({ parent, kind, workflow, server, created_at }: RunSummary): unknown[] {
  return [parent, kind, workflow, server.cwd, created_at].map(storable);
}
export const FIXED_COLUMNS = "parent, kind, workflow, server_cwd, created_at";

/** The columns that every record sets. */
export function changingColumns(summary: RunSummary): unknown[] {
  const { revision, updated_at, status, needs_person, job, cwd } = summary;
  return [
    revision,
    updated_at,
    status,
    needs_person,
    isBusy(summary),
    !!job,
    !!job?.queued,
    JSON.stringify(summary),
    storable(cwd),
    // Lowered here rather than by the database, whose idea of case depends on its locale.
    storable(searchTextOf(summary)),
  ];
}
export const CHANGING_COLUMNS = "revision, updated_at, status, needs_person, busy, job, queued, summary, cwd, search";

export async function listRuns(query: Query, filter: RunFilter, page: Page): Promise<Listing> {
  const { limit, cursor } = page;
  const time = page.orderBy === "created_at" ? "created_at" : "updated_at";
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(storable(value))}`;
  const wanted = { ...filter, query: filter.query?.toLowerCase() || undefined };
  const keys = (Object.keys(CONDITIONS) as (keyof RunFilter)[]).filter((key) => wanted[key] !== undefined);
  const conditions = keys.map((key) => CONDITIONS[key](bind(wanted[key]))).join(" and ") || "true";
  const candidates = wanted.query && (await candidatesFor(query, storable(wanted.query)));
  const narrowed = candidates ? `id = any(${bind(candidates)}) and ` : "";
  const matching = `stepgate.runs where ${narrowed}${conditions}${filter.parent === undefined ? " and parent is null" : ""}`;
  const total = keys.every((key) => TALLIED.has(key))
    ? `select coalesce(sum(runs), 0) from stepgate.tallies where ${conditions}`
    : `select count(*) from ${matching}`;
  const [before, id = ""] = cursor?.split("~") ?? [];
  const onward = before === undefined ? "" : `and (${time}, id) < (${bind(before)}, ${bind(id)})`;

  // Unnamed, so that it is planned for these very values and can use the partial indexes.
  const [row] = await query<{ total: number; summaries: string | null }>({
    text: `
      select (${total})::integer as total, string_agg(summary, ',' order by ${time} desc, id desc) as summaries
      from (
        select id, ${time}, summary from ${matching} ${onward} order by ${time} desc, id desc limit ${bind(limit + 1)}
      ) as page`,
    values,
  });
  const found: RunSummary[] = JSON.parse(`[${row?.summaries ?? ""}]`);
  const runs = found.slice(0, limit);
  const last = found.length > limit ? runs.at(-1) : undefined;
  return { runs, total: row?.total ?? 0, nextCursor: last && cursorOf(last, time), unreadable: [] };
}

/** Text cannot hold NUL. These columns only find a run: what is shown comes from its summary, which is whole. */
function storable<Value>(value: Value): Value | string {
  return typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;
}
