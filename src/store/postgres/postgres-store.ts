import type { RunEvent } from "../../engine/events.ts";
import { ownersOf } from "../../engine/ownership.ts";
import type { Run } from "../../engine/run.ts";
import { type HistoryRecord, recordAfter, replay, replayWhole } from "../history.ts";
import { runCache } from "../run-cache.ts";
import { isRunId } from "../run-id.ts";
import type { Listing, Page, RunFilter, RunStore } from "../run-store.ts";
import { StorageError } from "../storage-error.ts";
import type { Team } from "../team.ts";
import { Database } from "./database.ts";
import { Leases } from "./leases.ts";
import { Listener } from "./listener.ts";
import { listRuns } from "./listing.ts";
import { appendRow, deleteRun, insertRun, type Row, readRows, toRecord, toRow } from "./records.ts";
import { readSetting, writeSetting } from "./settings.ts";
import { hasSignOut, noteSignOut } from "./sign-outs.ts";

const ROWS_PER_READ = 1000;
const TOKEN_LOCK = "admin_token";

/** A run as far as it has been read. */
interface Known {
  run: Run;
  /** The latest record, which in a read-only run lies beyond `run.revision`. */
  head: Pick<Row, "id" | "revision">;
  size: number;
}

/** Runs in a PostgreSQL database, for any number of machines. Nothing connects until it is first used. */
export class PostgresStore implements RunStore {
  readonly roster: Leases;
  readonly team: Team;
  readonly #database: Database;
  readonly #listener: Listener;
  readonly #known = runCache<Known>();

  constructor(url: string) {
    this.#database = new Database(url);
    this.#listener = new Listener(this.#database);
    this.roster = new Leases(this.#database);
    this.team = this.roster;
  }

  create(events: RunEvent[]): Promise<Run> {
    return this.#database.attempt("store a new run", () => this.#insert([recordAfter(undefined, events)]));
  }

  restore(records: HistoryRecord[]): Promise<Run> {
    return this.#database.attempt("restore a run", () => this.#insert(records));
  }

  async load(id: string): Promise<Run | undefined> {
    if (!isRunId(id)) return undefined;
    return this.#database.attempt(`read ${id}`, async () => {
      const run = (await this.#readOn(id, this.#known.get(id)))?.run;
      if (run) await this.roster.lookUp(ownersOf(run).concat(run.carrier ?? []));
      return run;
    });
  }

  cached(id: string): Run | undefined {
    return this.#known.get(id)?.run;
  }

  append(run: Run, events: RunEvent[]): Promise<Run | undefined> {
    return this.#database.attempt(`write ${run.id}`, async () => {
      const record = recordAfter(run, events);
      const next = replay(run, [record]);
      const row = toRow(record);
      const known = this.#known.get(run.id);
      // A database restored from a backup can reach the same revision by another history.
      const follows = known?.run === run ? known.head.id : undefined;
      if (!(await appendRow(this.#database.query, next, row, follows))) return undefined;
      this.#remember(next, [row], known);
      return next;
    });
  }

  async history(id: string, after: number, limit: number): Promise<HistoryRecord[]> {
    if (!isRunId(id)) return [];
    const { query } = this.#database;
    return this.#database.attempt(`read ${id}`, async () => (await readRows(query, id, after, limit)).map(toRecord));
  }

  list(filter: RunFilter, page: Page): Promise<Listing> {
    return this.#database.attempt("list the runs", async () => {
      const listing = await listRuns(this.#database.query, filter, page);
      await this.roster.lookUp(
        listing.runs.flatMap(({ owners, unattended }) => owners.concat(unattended?.carrier ?? [])),
      );
      return listing;
    });
  }

  async delete(id: string): Promise<boolean> {
    this.#known.delete(id);
    return isRunId(id) && this.#database.attempt(`delete ${id}`, () => deleteRun(this.#database.query, id));
  }

  watch(listener: (id: string) => void): () => void {
    return this.#listener.watch(listener);
  }

  async setLive(id: string, key: string, text: string | undefined): Promise<void> {
    if (!isRunId(id)) return;
    const statement =
      text === undefined
        ? { text: "delete from stepgate.live where run_id = $1 and key = $2", values: [id, key] }
        : {
            text: `
              insert into stepgate.live select id, $2, $3 from stepgate.runs where id = $1 for key share
              on conflict (run_id, key) do update set value = excluded.value`,
            values: [id, key, JSON.stringify(text)],
          };
    await this.#database.attempt(`write ${id}`, () => this.#database.query(statement));
  }

  async getLive(id: string, key: string): Promise<string | undefined> {
    if (!isRunId(id)) return undefined;
    const statement = { text: "select value from stepgate.live where run_id = $1 and key = $2", values: [id, key] };
    const [row] = await this.#database.attempt(`read ${id}`, () => this.#database.query<{ value: string }>(statement));
    return row && JSON.parse(row.value);
  }

  getTokenLock(): Promise<string | undefined> {
    return this.#database.attempt("look for an admin token", () => readSetting(this.#database.query, TOKEN_LOCK));
  }

  setTokenLock(text: string | undefined): Promise<void> {
    return this.#database.attempt("change the admin token", () => writeSetting(this.#database.query, TOKEN_LOCK, text));
  }

  signOut(expiry: number): Promise<void> {
    return this.#database.attempt("sign out", () => noteSignOut(this.#database.query, expiry));
  }

  isSignedOut(expiry: number): Promise<boolean> {
    return this.#database.attempt("check a sign-in", () => hasSignOut(this.#database.query, expiry));
  }

  async missingParents(): Promise<string[]> {
    const text = `
      select distinct parent from stepgate.runs as child
      where parent is not null and not exists (select from stepgate.runs where id = child.parent collate "C")`;
    const rows = await this.#database.attempt("list the runs", () =>
      this.#database.query<{ parent: string }>({ text }),
    );
    return rows.map(({ parent }) => parent);
  }

  /** A crash leaves no part of a run behind here, so there is nothing to name: only old notes to drop. */
  async sweep(dryRun: boolean): Promise<string[]> {
    const text = `
      delete from stepgate.deletions where deleted_at < now() - interval '1 day';
      delete from stepgate.leases where expires_at < now() - interval '1 day'`;
    if (!dryRun) await this.#database.attempt("sweep", () => this.#database.query({ text }));
    return [];
  }

  async close(): Promise<void> {
    this.#listener.close();
    await this.roster.close();
    await this.#database.close();
  }

  async #insert(records: HistoryRecord[]): Promise<Run> {
    const run = replayWhole(records);
    const rows = records.map(toRow);
    if (!(await insertRun(this.#database.query, run, rows))) throw new StorageError(`${run.id} already exists`);
    this.#remember(run, rows, undefined);
    return run;
  }

  /** Each read begins with the last record already known, which shows whether the history is still the same one. */
  async #readOn(id: string, known: Known | undefined): Promise<Known | undefined> {
    const after = known ? known.head.revision - 1 : 0;
    const rows = await readRows(this.#database.query, id, after, ROWS_PER_READ, known?.head.id);
    const latest = rows[0]?.latest ?? 0;
    if (known && rows.shift()?.id !== known.head.id) {
      this.#known.delete(id);
      return this.#readOn(id, undefined);
    }
    const first = (known?.head.revision ?? 0) + 1;
    if (first > latest) return known;
    const gap = rows.length === 0 ? 0 : rows.findIndex(({ revision }, index) => revision !== first + index);
    if (gap >= 0) throw new StorageError(`its history is damaged: revision ${first + gap} is missing`);
    const next = this.#remember(replay(known?.run, rows.map(toRecord)), rows, known);
    return latest === next.head.revision ? next : this.#readOn(id, next);
  }

  #remember(run: Run, rows: Row[], before: Known | undefined): Known {
    const { id, revision } = rows.reduce((_, row) => row);
    const size = rows.reduce((sum, { events }) => sum + events.length, before?.size ?? 0);
    const known = { run, head: { id, revision }, size };
    this.#known.set(run.id, known);
    return known;
  }
}
