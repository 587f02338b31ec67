import type { RunEvent } from "../engine/events.ts";
import type { Plan } from "../engine/plan.ts";
import type { Instant, Run, RunStatus } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import type { HistoryRecord } from "./history.ts";
import { eventsIn } from "./older-formats.ts";
import type { Roster } from "./roster.ts";
import type { Team } from "./team.ts";

/**
 * Keeps runs, for any number of processes at once, and holds no rules. test/store/contract.js is its specification.
 * A write that resolves is durable. Whatever goes wrong is thrown as a `StorageError`.
 */
export interface RunStore {
  readonly roster: Roster;
  /** Present when other machines share the store. */
  readonly team?: Team;
  /** The first event is `runCreated`. Throws if a run has that id already. */
  create(events: RunEvent[]): Promise<Run>;
  /** Like `create`, for a whole history from another store. No process ever sees a part of it. */
  restore(records: HistoryRecord[]): Promise<Run>;
  load(id: string): Promise<Run | undefined>;
  /**
   * The run as this process last saw it, from a store where `load` is slow. It may be out of date. `append` notices
   * that, so a write can safely be decided on it, but a read must not be answered from it.
   */
  cached?(id: string): Run | undefined;
  /**
   * Adds one record after `run.revision`. Gives undefined if the run has moved on, or gone, since it was loaded.
   * With `flushLater` it may resolve once the record would outlast this process, though not yet a power cut.
   */
  append(run: Run, events: RunEvent[], options?: { flushLater: boolean }): Promise<Run | undefined>;
  /** Up to `limit` records after a revision, oldest first. A page may be cut short for its size, but never to nothing. */
  history(id: string, after: number, limit: number): Promise<HistoryRecord[]>;
  list(filter: RunFilter, page: Page): Promise<Listing>;
  delete(id: string): Promise<boolean>;
  /** Hears of every run that any process creates, changes or deletes, perhaps more than once. */
  watch(listener: (id: string) => void): () => void;
  /** Small passing facts that other processes should see, such as a running command's output. They are not durable. */
  setLive(id: string, key: string, text: string | undefined): Promise<void>;
  getLive(id: string, key: string): Promise<string | undefined>;
  /** The text of the `TokenLock` that guards these runs, if one does. */
  getTokenLock(): Promise<string | undefined>;
  setTokenLock(text: string | undefined): Promise<void>;
  /** A sign-in is known by the time at which it expires, in milliseconds. Its end is kept until then. */
  signOut(expiry: number): Promise<void>;
  isSignedOut(expiry: number): Promise<boolean>;
  /** The ids of the runs that have gone and left children behind. */
  missingParents(): Promise<string[]>;
  /** Removes what crashes and deletions by hand have left behind, and names it. */
  sweep(dryRun: boolean): Promise<string[]>;
  close(): Promise<void>;
}

/** Every given field must match. */
export interface RunFilter {
  /** The children of this run. Without it, only top-level runs are listed. */
  parent?: string;
  kind?: Plan["kind"];
  statuses?: RunStatus[];
  /** Part of one of the texts that `searchTextOf` joins, in any case. */
  query?: string;
  workflow?: string;
  cwd?: string;
  serverCwd?: string;
  /** As `folderOf` gives it. */
  folder?: string;
  needsPerson?: boolean;
  /** It needs a server, or a process holds a claim on it. */
  busy?: boolean;
  job?: boolean;
  /** It was submitted to the queue. */
  queued?: boolean;
  updatedBefore?: Instant;
}

export interface Page {
  limit: number;
  cursor?: string;
  /** Newest first, by `updated_at` unless given. */
  orderBy?: "updated_at" | "created_at";
}

export interface Listing {
  runs: RunSummary[];
  /** How many match, on all pages. */
  total: number;
  nextCursor?: string;
  unreadable: { file: string; reason: string }[];
}

const RECORDS_PER_READ = 1000;
const RUNS_PER_READ = 1000;

export async function allEvents(store: RunStore, id: string): Promise<RunEvent[]> {
  return (await wholeHistory(store, id)).flatMap((record) => [...eventsIn(record)]);
}

export async function wholeHistory(store: RunStore, id: string): Promise<HistoryRecord[]> {
  const records: HistoryRecord[] = [];
  for (;;) {
    const page = await store.history(id, records.length, RECORDS_PER_READ);
    if (page.length === 0) return records;
    records.push(...page);
  }
}

/** Newest first. It always pages by creation, since a run that changed meanwhile would move to a page already read. */
export async function allRuns(store: RunStore, filter: RunFilter, orderBy?: Page["orderBy"]): Promise<RunSummary[]> {
  const runs: RunSummary[] = [];
  let cursor: string | undefined;
  do {
    const page = await store.list(filter, { limit: RUNS_PER_READ, cursor, orderBy: "created_at" });
    runs.push(...page.runs);
    cursor = page.nextCursor;
  } while (cursor);
  return runs.sort((one, other) => (cursorOf(one, orderBy) < cursorOf(other, orderBy) ? 1 : -1));
}

/** A place in a listing that stays valid while runs come and go. Cursors sort as their runs do. */
export function cursorOf(summary: RunSummary, orderBy: Page["orderBy"] = "updated_at"): string {
  return `${summary[orderBy]}~${summary.run_id}`;
}

export const CURSOR_PATTERN = "^\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z~run_\\w+$";
