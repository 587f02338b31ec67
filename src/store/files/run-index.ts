import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { hasEnded } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import { Announcer } from "../announcer.ts";
import { isRunId } from "../run-id.ts";
import type { Listing, Page, RunFilter } from "../run-store.ts";
import { looksLikeOurs, type RunsFolder, runIdOf, statIfPresent } from "./folder.ts";
import { FolderWatcher } from "./folder-watcher.ts";
import { SummaryList } from "./summary-list.ts";

const FILES_PER_TURN = 100;
const FOREIGN = "it is not a Stepgate run";

/** What a run's id, or a foreign file's name, stands for. */
interface Entry {
  size?: number;
  summary?: RunSummary;
  unreadable?: Listing["unreadable"][number];
}

type Extent = "unfinished" | "all";

/** The summaries of runs, read as far as listings have needed them and kept current by watching the folder. */
export class RunIndex {
  readonly #folder: RunsFolder;
  readonly #log: Log;
  readonly #readSummary: (id: string, historyBytes: number) => RunSummary | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #stale = new Set<string>();
  readonly #announcer = new Announcer();
  /** By parent, so that finding a run's children, as each deletion does, passes over no other run. */
  readonly #summaries = new Map<string | undefined, SummaryList>();
  readonly #unreadable = new Map<string, Listing["unreadable"][number]>();
  readonly #built = new Map<Extent, Promise<void>>();
  #watcher: FolderWatcher | undefined;
  /** The watcher's count when `#built` was begun. */
  #misses = 0;
  #closed = false;

  constructor(folder: RunsFolder, log: Log, readSummary: (id: string, historyBytes: number) => RunSummary | undefined) {
    this.#folder = folder;
    this.#log = log;
    this.#readSummary = readSummary;
  }

  async list(filter: RunFilter, page: Page): Promise<Listing> {
    const onlyUnfinished = filter.busy || filter.statuses?.every((status) => !hasEnded(status));
    await this.#bringUpToDate(onlyUnfinished && existsSync(this.#folder.unfinished("")) ? "unfinished" : "all");
    const summaries = this.#summaries.get(filter.parent) ?? new SummaryList();
    return { ...summaries.page(filter, page), unreadable: [...this.#unreadable.values()] };
  }

  async missingParents(): Promise<string[]> {
    await this.#bringUpToDate("all");
    const isMissing = (id: string): boolean => !this.#entries.get(id)?.summary && !this.#unreadable.has(id);
    return [...this.#summaries].flatMap(([id, children]) =>
      id !== undefined && isMissing(id) && children.page({ parent: id }, { limit: 1 }).total > 0 ? id : [],
    );
  }

  watch(listener: (id: string) => void): () => void {
    this.#startWatching();
    return this.#announcer.watch(listener);
  }

  /** Notes that a run, or a foreign file, may have changed. */
  touch(key: string): void {
    if (this.#built.size > 0) this.#stale.add(key);
    // A poll misses the deletion of a run that it has never seen.
    if (this.#watcher?.isListening === false && !this.#entries.has(key)) this.#entries.set(key, {});
    this.#announce(key);
  }

  close(): void {
    this.#closed = true;
    this.#announcer.close();
    this.#watcher?.close();
  }

  #announce(key: string): void {
    if (isRunId(key)) this.#announcer.announce(key);
  }

  #startWatching(): FolderWatcher {
    const onChange = (name: string): void => {
      if (!name.startsWith(".")) this.touch(runIdOf(name) ?? name);
    };
    // A poll that fails is repeated, and the next listing reports the fault.
    const poll = (hasMissed: boolean): Promise<void> =>
      this.#scan(hasMissed || this.#built.has("all") ? "all" : "unfinished", true).catch(() => {});
    this.#watcher ??= new FolderWatcher(this.#folder, this.#log, { onChange, poll });
    return this.#watcher;
  }

  async #bringUpToDate(extent: Extent): Promise<void> {
    const misses = this.#startWatching().countMisses();
    if (misses !== this.#misses) this.#built.clear();
    this.#misses = misses;
    const building = this.#built.get(extent) ?? this.#scan(extent, false);
    this.#built.set(extent, building);
    await building.catch((error) => {
      this.#built.delete(extent);
      throw error;
    });
    // Lets the system's notices of other processes' finished writes arrive.
    await nextTurn();
    for (const key of this.#stale) this.#refresh(key);
    this.#stale.clear();
  }

  async #scan(extent: Extent, announce: boolean): Promise<void> {
    const names = await readdir(extent === "all" ? this.#folder.path : this.#folder.unfinished("")).catch((error) =>
      hasCode(error, "ENOENT") ? [] : Promise.reject(error),
    );
    const found = names.filter((name) => !name.startsWith(".")).map((name) => runIdOf(name) ?? name);
    let seen = 0;
    for (const key of new Set([...this.#entries.keys(), ...found])) {
      if (this.#closed) return;
      if (this.#refresh(key) && announce) this.#announce(key);
      if (++seen % FILES_PER_TURN === 0) await nextTurn();
    }
  }

  /** Says whether anything changed. */
  #refresh(key: string): boolean {
    const known = this.#entries.get(key);
    const entry = this.#examine(key, known);
    if (entry === known) return false;
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
    if (entry?.unreadable) this.#unreadable.set(key, entry.unreadable);
    else this.#unreadable.delete(key);
    if (known?.summary) this.#listOf(known.summary).remove(known.summary);
    if (entry?.summary) this.#listOf(entry.summary).add(entry.summary);
    return true;
  }

  #listOf({ parent }: RunSummary): SummaryList {
    const list = this.#summaries.get(parent) ?? new SummaryList();
    this.#summaries.set(parent, list);
    return list;
  }

  #examine(key: string, known: Entry | undefined): Entry | undefined {
    let size: number | undefined;
    try {
      size = this.#folder.stat(key)?.size;
      if (size !== undefined) return size === known?.size ? known : { size, summary: this.#readSummary(key, size) };
      const file = this.#foreignFile(key);
      if (!file) return undefined;
      return known?.unreadable?.file === file ? known : { unreadable: { file, reason: FOREIGN } };
    } catch (error) {
      if (hasCode(error, "ENOENT")) return undefined;
      return { size, unreadable: { file: basename(this.#folder.history(key)), reason: messageOf(error) } };
    }
  }

  /** One file of ours without its partner is a run being created or deleted, and not foreign. */
  #foreignFile(key: string): string | undefined {
    if (!isRunId(key)) return statIfPresent(join(this.#folder.path, key))?.isFile() ? key : undefined;
    const path = [this.#folder.snapshot(key), this.#folder.history(key)].find((file) => statIfPresent(file)?.size);
    return path && !looksLikeOurs(path) ? basename(path) : undefined;
  }
}
