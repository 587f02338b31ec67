import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { summarize } from "../../engine/summary.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { type RunNews, runCard } from "../../view/detail.ts";
import { interruptedRuns } from "../../view/search.ts";

/** A reader that is this far behind is dropped. It reads what it missed from the API when it comes back. */
const MOST_UNSENT_BYTES = 1024 * 1024;
/** The page treats the stream as dead after a few of these are missed. */
const KEEP_ALIVE_MS = 2000;
const LOOK_FOR_INTERRUPTED_MS = 2000;
const RECONNECT_MS = 1000;
/** The store tells of a change a moment after it. */
const LAST_NEWS_MS = 100;
/** How long a page is given to read the run that it has just heard of. */
const LAST_READS_MS = 1000;

/** Server-sent events: one for each change to a run. The store is watched only while somebody listens. */
export class EventStream {
  readonly #runtime: Runtime;
  readonly #readers = new Set<ServerResponse>();
  /** A store may tell of one change twice. */
  readonly #announced = new LRUCache<string, string>({ max: 1000 });
  readonly #due = new Set<string>();
  #announcing: Promise<void> | undefined;
  #announcedAt = 0;
  #stop: (() => void) | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  add(response: ServerResponse): void {
    this.#stop ??= this.#start();
    this.#readers.add(response);
    response.on("close", () => {
      this.#readers.delete(response);
      if (this.#readers.size === 0) this.close();
    });
    response.writeHead(200, { "Content-Type": "text/event-stream", "Cache-Control": "no-store" });
    response.write(`retry: ${RECONNECT_MS}\n\n`);
  }

  /** Before the server exits: lets its readers catch up, and then tells them that it has ended. */
  async takeLeave(): Promise<void> {
    if (this.#readers.size === 0) return;
    await sleep(LAST_NEWS_MS);
    await this.#announcing;
    await sleep(Math.max(0, this.#announcedAt + LAST_READS_MS - Date.now()));
    this.#send(": ended\n\n");
    this.close();
    await nextTurn(); // Lets the last message be written.
  }

  close(): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#due.clear();
    for (const reader of this.#readers) reader.end();
    this.#readers.clear();
  }

  #start(): () => void {
    const keepAlive = setInterval(() => this.#send(":\n\n"), KEEP_ALIVE_MS).unref();
    const unwatch = this.#runtime.store.watch((id) => this.#announce(id));
    const looking = new AbortController();
    void this.#lookForInterrupted(looking.signal);
    return () => {
      clearInterval(keepAlive);
      unwatch();
      looking.abort();
    };
  }

  /** A run becomes interrupted when a process dies or time passes, and the store tells of neither. */
  async #lookForInterrupted(signal: AbortSignal): Promise<void> {
    let known: Set<string> | undefined;
    while (!signal.aborted) {
      const found = await interruptedRuns(this.#runtime.store, {}, this.#runtime.isAlive).catch(() => undefined);
      if (found && !signal.aborted) {
        const now = new Set(found.map(({ run_id }) => run_id));
        const before = known ?? now;
        for (const id of [...before, ...now]) if (before.has(id) !== now.has(id)) this.#announce(id);
        known = now;
      }
      await sleep(LOOK_FOR_INTERRUPTED_MS, undefined, { ref: false });
    }
  }

  #announce(id: string): void {
    this.#due.add(id);
    this.#announcing ??= this.#announceDue();
  }

  /** One at a time, so that older news never follows newer. */
  async #announceDue(): Promise<void> {
    for (const id of this.#due) {
      this.#due.delete(id);
      const news = await this.#newsOf(id).catch(() => ({ run_id: id }));
      if (!news) continue;
      this.#send(`data: ${JSON.stringify(news)}\n\n`);
      this.#announcedAt = Date.now();
    }
    this.#announcing = undefined;
  }

  async #newsOf(id: string): Promise<RunNews | undefined> {
    const run = await this.#runtime.store.load(id);
    const card = run && runCard(summarize(run), this.#runtime.isAlive);
    const state = `${card?.revision} ${card?.interrupted}`;
    if (this.#announced.get(id) === state && !run?.isFromLaterRelease) return undefined;
    this.#announced.set(id, state);
    return card ? { run_id: id, run: card } : { run_id: id, deleted: true };
  }

  #send(text: string): void {
    for (const reader of this.#readers) {
      if (reader.writableLength > MOST_UNSENT_BYTES) reader.destroy();
      else reader.write(text);
    }
  }
}
