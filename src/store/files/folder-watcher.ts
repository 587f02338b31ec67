import { type FSWatcher, watch } from "node:fs";
import { basename } from "node:path";
import type { RunsFolder } from "./folder.ts";

const SLOW_POLL_MS = 30_000;
const FAST_POLL_MS = 500;

/** Hears of changed files from the system, and polls behind it: slowly while that works, fast while it does not. */
export class FolderWatcher {
  readonly #folder: RunsFolder;
  readonly #onChange: (fileName: string) => void;
  readonly #poll: (wasDeaf: boolean) => Promise<void>;
  #watcher: FSWatcher | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(folder: RunsFolder, onChange: (fileName: string) => void, poll: (wasDeaf: boolean) => Promise<void>) {
    this.#folder = folder;
    this.#onChange = onChange;
    this.#poll = poll;
    this.#arm();
    this.#schedule();
  }

  get isListening(): boolean {
    return this.#watcher !== undefined;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#watcher?.close();
  }

  #arm(): void {
    try {
      // The folder is watched rather than its files, since a watch on a file falls silent after a rename.
      this.#watcher ??= watch(this.#folder.path, { persistent: false }, (_, name) => {
        if (name === null || name === basename(this.#folder.path)) this.#lose();
        else this.#onChange(name);
      }).on("error", () => this.#lose());
    } catch {
      // The folder does not exist yet, or the system is out of watches. The poll tries again.
    }
  }

  #lose(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
    this.#schedule();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#closed) return;
    const tick = async (): Promise<void> => {
      const wasDeaf = !this.isListening;
      this.#arm();
      await this.#poll(wasDeaf);
      this.#schedule();
    };
    this.#timer = setTimeout(tick, this.#watcher ? SLOW_POLL_MS : FAST_POLL_MS).unref();
  }
}
