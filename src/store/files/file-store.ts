import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunEvent } from "../../engine/events.ts";
import { hasEnded, type Run, statusOf } from "../../engine/run.ts";
import { isUnfinished, type RunSummary, summarize } from "../../engine/summary.ts";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import { OWN_NUMBER } from "../../support/paths.ts";
import { type HistoryRecord, recordAfter, replay, replayWhole } from "../history.ts";
import { runCache } from "../run-cache.ts";
import { isRunId } from "../run-id.ts";
import type { Listing, Page, RunFilter, RunStore } from "../run-store.ts";
import { StorageError } from "../storage-error.ts";
import { makePrivateFolder, PRIVATE_FILE, RunsFolder } from "./folder.ts";
import { Heartbeats } from "./heartbeats.ts";
import { Journal } from "./journal.ts";
import { RunIndex } from "./run-index.ts";
import { readSummary, writeSnapshot } from "./snapshot.ts";
import { removeRemains, sweepFolder } from "./sweep.ts";
import { hasSignOut, noteSignOut, readTokenFile, writeTokenFile } from "./token-file.ts";
import { markUnfinished } from "./unfinished.ts";

const SNAPSHOT_DELAY_MS = 900;

/** Runs as pairs of files in one folder. Disk is the truth; what is held in memory is checked against it on each use. */
export class FileStore implements RunStore {
  readonly roster: Heartbeats;
  readonly #folder: RunsFolder;
  readonly #log: Log;
  readonly #index: RunIndex;
  readonly #journals = runCache<Journal>();
  readonly #dueSnapshots = new Map<string, NodeJS.Timeout>();

  constructor(path: string, log: Log) {
    this.#folder = new RunsFolder(path);
    this.#log = log;
    this.roster = new Heartbeats(this.#folder);
    this.#index = new RunIndex(this.#folder, log, (id, historyBytes) => this.#summary(id, historyBytes));
  }

  create(events: RunEvent[]): Promise<Run> {
    return this.#attempt("store a new run", () => {
      const records = [recordAfter(undefined, events)];
      return this.#insert(records, replayWhole(records));
    });
  }

  restore(records: HistoryRecord[]): Promise<Run> {
    return this.#attempt("restore a run", () => {
      const run = replayWhole(records);
      removeRemains(this.#folder, run.id);
      return this.#insert(records, run);
    });
  }

  load(id: string): Promise<Run | undefined> {
    return this.#attempt(`read ${id}`, () => this.#open(id)?.run);
  }

  append(run: Run, events: RunEvent[], { flushLater = false } = {}): Promise<Run | undefined> {
    return this.#attempt(`write ${run.id}`, () => {
      const journal = this.#open(run.id);
      if (journal?.run?.revision !== run.revision) return undefined;
      const record = recordAfter(journal.run, events);
      const next = replay(run, [record]);
      if (!this.#write(journal, record, next, flushLater) || !this.#folder.stat(run.id)) return undefined;
      if (statusOf(next) === "running" && !hasEnded(run.phase)) this.#snapshotSoon(run.id);
      else this.#snapshot(run.id);
      this.#index.touch(run.id);
      return next;
    });
  }

  history(id: string, after: number, limit: number): Promise<HistoryRecord[]> {
    return this.#attempt(`read ${id}`, () => this.#open(id)?.records(after, limit) ?? []);
  }

  list(filter: RunFilter, page: Page): Promise<Listing> {
    return this.#attempt("list the runs", () => this.#index.list(filter, page));
  }

  delete(id: string): Promise<boolean> {
    return this.#attempt(`delete ${id}`, () => {
      if (!this.#folder.stat(id)) return false;
      // The history goes first: a process that is rewriting the snapshot looks for it afterwards.
      for (const path of [this.#folder.history(id), this.#folder.snapshot(id), this.#folder.live(id)]) {
        rmSync(path, { recursive: true, force: true });
      }
      markUnfinished(this.#folder, id, false);
      this.#journals.delete(id);
      this.#index.touch(id);
      return true;
    });
  }

  watch(listener: (id: string) => void): () => void {
    return this.#index.watch(listener);
  }

  setLive(id: string, key: string, text: string | undefined): Promise<void> {
    return this.#attempt(`write ${id}`, () => {
      if (!this.#folder.stat(id)) return;
      const path = join(this.#folder.live(id), key);
      if (text === undefined) return rmSync(path, { force: true });
      makePrivateFolder(this.#folder.live(id));
      writeFileSync(`${path}.${OWN_NUMBER}`, text, { mode: PRIVATE_FILE });
      renameSync(`${path}.${OWN_NUMBER}`, path);
    });
  }

  async getLive(id: string, key: string): Promise<string | undefined> {
    try {
      return isRunId(id) ? readFileSync(join(this.#folder.live(id), key), "utf8") : undefined;
    } catch {
      return undefined;
    }
  }

  getTokenLock(): Promise<string | undefined> {
    return this.#attempt("look for an admin token", () => readTokenFile(this.#folder));
  }

  setTokenLock(text: string | undefined): Promise<void> {
    return this.#attempt("change the admin token", () => writeTokenFile(this.#folder, text));
  }

  signOut(expiry: number): Promise<void> {
    return this.#attempt("sign out", () => noteSignOut(this.#folder, expiry));
  }

  isSignedOut(expiry: number): Promise<boolean> {
    return this.#attempt("check a sign-in", () => hasSignOut(this.#folder, expiry));
  }

  missingParents(): Promise<string[]> {
    return this.#attempt("list the runs", () => this.#index.missingParents());
  }

  sweep(dryRun: boolean): Promise<string[]> {
    return this.#attempt("sweep", () => sweepFolder(this.#folder, dryRun));
  }

  async close(): Promise<void> {
    this.#index.close();
    this.roster.close();
    for (const id of [...this.#dueSnapshots.keys()]) this.#snapshot(id);
  }

  /** False if another writer won the revision, or deleted the run. */
  #write(journal: Journal, record: HistoryRecord, next: Run, flushLater: boolean): boolean {
    try {
      return journal.append(record, next, flushLater);
    } catch (error) {
      this.#journals.delete(next.id);
      if (hasCode(error, "ENOENT")) return false;
      throw error;
    }
  }

  /** The snapshot is written last. A run exists only with both files, so nobody sees half a history. */
  #insert(records: HistoryRecord[], run: Run): Run {
    const history = this.#folder.history(run.id);
    const journal = new Journal(history);
    this.#folder.ensure();
    if (existsSync(this.#folder.snapshot(run.id))) throw new StorageError(`${run.id} already exists`);
    try {
      journal.create(records, run);
      markUnfinished(this.#folder, run.id, isUnfinished(summarize(run)));
      writeSnapshot(this.#folder, run, journal.size);
      this.#folder.flush();
    } catch (error) {
      if (!hasCode(error, "EEXIST")) rmSync(history, { force: true });
      throw error;
    }
    this.#journals.set(run.id, journal);
    this.#index.touch(run.id);
    return run;
  }

  /** The run's journal, read to its end, or undefined if there is no such run. */
  #open(id: string): Journal | undefined {
    const stats = this.#folder.stat(id);
    const cached = this.#journals.get(id);
    // The cache weighs a journal only as it is put in, and this one may have grown.
    this.#journals.delete(id);
    if (!stats) return undefined;
    try {
      const journal = cached?.continues(stats) ? cached : new Journal(this.#folder.history(id));
      const run = journal.catchUp(stats);
      if (run.id !== id) throw new StorageError(`its history is that of ${run.id}`);
      this.#journals.set(id, journal);
      if (journal === cached) return journal;
      const summary = summarize(run);
      markUnfinished(this.#folder, id, isUnfinished(summary));
      if (JSON.stringify(readSummary(this.#folder, id, journal.size)) !== JSON.stringify(summary))
        this.#snapshotSoon(id);
      return journal;
    } catch (error) {
      this.#journals.delete(id);
      if (hasCode(error, "ENOENT")) return undefined;
      throw error;
    }
  }

  #summary(id: string, historyBytes: number): RunSummary | undefined {
    const stored = readSummary(this.#folder, id, historyBytes);
    if (stored && isUnfinished(stored)) markUnfinished(this.#folder, id, true);
    const run = stored ? undefined : this.#open(id)?.run;
    return stored ?? (run && summarize(run));
  }

  #snapshotSoon(id: string): void {
    if (!this.#dueSnapshots.has(id))
      this.#dueSnapshots.set(id, setTimeout(() => this.#snapshot(id), SNAPSHOT_DELAY_MS).unref());
  }

  /** The history is the authority, so a snapshot that cannot be written fails nothing. */
  #snapshot(id: string): void {
    try {
      const journal = this.#open(id);
      if (journal?.run && !journal.run.isFromLaterRelease) {
        markUnfinished(this.#folder, id, isUnfinished(summarize(journal.run)));
        writeSnapshot(this.#folder, journal.run, journal.size);
      }
    } catch (error) {
      this.#log.warn(`Could not update ${this.#folder.snapshot(id)}: ${messageOf(error)}`);
    }
    clearTimeout(this.#dueSnapshots.get(id));
    this.#dueSnapshots.delete(id);
  }

  async #attempt<Value>(what: string, action: () => Value | Promise<Value>): Promise<Value> {
    try {
      return await action();
    } catch (cause) {
      throw new StorageError(`Could not ${what} in ${this.#folder.path}: ${messageOf(cause)}.`, { cause });
    }
  }
}
