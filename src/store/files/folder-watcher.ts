import { type FSWatcher, statSync, watch } from "node:fs";
import { basename } from "node:path";
import { hasCode, messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import type { RunsFolder } from "./folder.ts";

const SLOW_POLL_MS = 30_000;
const FAST_POLL_MS = 500;
/** Two changes can share one time stamp, so a stamp is trusted only once it is this old. */
const SETTLED_MS = 2000;

interface Listener {
  onChange(fileName: string): void;
  /** `hasMissed` says that files may have changed unheard since the last poll. */
  poll(hasMissed: boolean): Promise<void>;
}

/**
 * Hears of changed files from the system, with a slow poll behind that. Where the system will not tell, it looks at the
 * folder's own time stamp, which moves with each snapshot: within a second of any change to a run.
 */
export class FolderWatcher {
  readonly #folder: RunsFolder;
  readonly #log: Log;
  readonly #listener: Listener;
  #watcher: FSWatcher | undefined;
  #timer: NodeJS.Timeout | undefined;
  #stamp: number | undefined;
  #misses = 0;
  #lastPoll = { misses: 0, at: Date.now() };
  #hasWarned = false;
  #closed = false;

  constructor(folder: RunsFolder, log: Log, listener: Listener) {
    this.#folder = folder;
    this.#log = log;
    this.#listener = listener;
    this.#arm();
    this.#schedule();
  }

  get isListening(): boolean {
    return this.#watcher !== undefined;
  }

  /** A number that grows whenever files may have changed unheard. */
  countMisses(): number {
    if (this.isListening) return this.#misses;
    const stamp = stampOf(this.#folder.path);
    if (stamp !== this.#stamp || Math.abs(Date.now() - (stamp ?? 0)) < SETTLED_MS) this.#misses += 1;
    this.#stamp = stamp;
    return this.#misses;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#watcher?.close();
  }

  #arm(): void {
    if (this.#watcher) return;
    const { path } = this.#folder;
    try {
      // The folder is watched rather than its files, since a watch on a file falls silent after a rename.
      this.#watcher = watch(path, { persistent: false }, (_, name) => {
        if (name === null || name === basename(path)) this.#lose();
        else this.#listener.onChange(name);
      }).on("error", () => this.#lose());
      if (this.#timer) this.#misses += 1;
    } catch (error) {
      if (hasCode(error, "ENOENT") || this.#hasWarned) return;
      this.#hasWarned = true;
      this.#log.warn(`Could not watch ${path}, so changes by other processes show a second later: ${messageOf(error)}`);
    }
  }

  #lose(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
    this.#schedule();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (!this.#closed)
      this.#timer = setTimeout(() => this.#tick(), this.#watcher ? SLOW_POLL_MS : FAST_POLL_MS).unref();
  }

  async #tick(): Promise<void> {
    const isDue = this.isListening || Date.now() - this.#lastPoll.at >= SLOW_POLL_MS;
    this.#arm();
    const misses = this.countMisses();
    const hasMissed = misses !== this.#lastPoll.misses;
    if (isDue || hasMissed) {
      this.#lastPoll = { misses, at: Date.now() };
      await this.#listener.poll(hasMissed);
    }
    this.#schedule();
  }
}

function stampOf(folder: string): number | undefined {
  try {
    return statSync(folder).mtimeMs;
  } catch {
    return undefined; // A listing reports what is wrong with it.
  }
}
