// The statements that read and write histories. Each write is one statement, and so one transaction and round trip.
import type { Run } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { type HistoryRecord, newRecordId, PAGE_BYTES } from "../history.ts";
import { CHANNEL } from "./listener.ts";
import { CHANGING_COLUMNS, changingColumns, FIXED_COLUMNS, fixedColumns } from "./listing.ts";
import type { Query } from "./query.ts";

export interface Row {
  revision: number;
  id: string;
  format: number;
  events: string;
  /** In a row that was read: the run's revision at that moment. */
  latest?: number;
}

export function toRow({ format, revision, events }: HistoryRecord): Row {
  return { revision, id: newRecordId(), format, events: JSON.stringify(events) };
}

export function toRecord({ format, revision, events }: Row): HistoryRecord {
  return { format, revision, events: JSON.parse(events) };
}

/** False if a run has that id already. `run` is what the rows lead to. */
export async function insertRun(query: Query, run: Run, rows: Row[]): Promise<boolean> {
  const summary = summarize(run);
  const head = rows.at(-1)?.id;
  const columns = (["revision", "id", "format", "events"] as const).map((key) => rows.map((row) => row[key]));
  const inserted = await query({
    name: "insert-run",
    text: `
      with run as (
        insert into stepgate.runs (id, head, ${FIXED_COLUMNS}, ${CHANGING_COLUMNS})
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
        on conflict do nothing returning id
      ), history as (
        insert into stepgate.records (run_id, revision, id, format, events)
        select run.id, record.* from run, unnest($18::integer[], $19::text[], $20::integer[], $21::text[]) as record
      )
      select pg_notify('${CHANNEL}', id) from run`,
    values: [run.id, head, ...fixedColumns(summary), ...changingColumns(summary), ...columns],
  });
  return inserted.length > 0 || isStored(query, run, head);
}

/** False if the run has moved on or gone, or if its latest record is not `follows`. `run` is what the row leads to. */
export async function appendRow(query: Query, run: Run, row: Row, follows: string | undefined): Promise<boolean> {
  const appended = await query({
    name: "append",
    text: `
      with run as (
        update stepgate.runs
        set (head, changed_at, ${CHANGING_COLUMNS}) = ($2, now(), $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
        where id = $1 and revision = $3::integer - 1 and head = coalesce($13, head)
        returning id, revision, head
      )
      insert into stepgate.records (run_id, revision, id, format, events)
      select id, revision, head, $14, $15 from run
      returning pg_notify('${CHANNEL}', run_id)`,
    values: [run.id, row.id, ...changingColumns(summarize(run)), follows, row.format, row.events],
  });
  return appended.length > 0 || isStored(query, run, row.id);
}

/** Up to `limit` rows after a revision. The events of the record `known` are left out. */
export function readRows(query: Query, id: string, after: number, limit: number, known = ""): Promise<Row[]> {
  return query<Row>({
    name: "read",
    text: `
      select revision, id, format, events, (select revision from stepgate.runs where id = $1) as latest
      from (
        select *, sum(octet_length(events)) over (order by revision) - octet_length(events) as bytes_before
        from (
          select revision, id, format, case when id = $4 then '' else events end as events
          from stepgate.records where run_id = $1 and revision > $2::bigint order by revision limit $3
        ) as wanted
      ) as page
      where bytes_before <= ${PAGE_BYTES} order by revision`,
    values: [id, after, limit, known],
  });
}

export async function deleteRun(query: Query, id: string): Promise<boolean> {
  const deletion = newRecordId();
  await query({
    text: `
      with run as (delete from stepgate.runs where id = $1 returning id)
      insert into stepgate.deletions (id, run_id) select $2, id from run returning pg_notify('${CHANNEL}', run_id)`,
    values: [id, deletion],
  });
  return (await query({ text: "select from stepgate.deletions where id = $1", values: [deletion] })).length > 0;
}

/** A write that seems to have lost may have lost to itself, if it was sent again because its answer never came. */
async function isStored(query: Query, { id, revision }: Run, recordId: string | undefined): Promise<boolean> {
  const text = "select from stepgate.records where run_id = $1 and revision = $2 and id = $3";
  return (await query({ name: "is-stored", text, values: [id, revision, recordId] })).length > 0;
}
