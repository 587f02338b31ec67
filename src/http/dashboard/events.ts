import type { ServerResponse } from "node:http";
import { summarize } from "../../engine/summary.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { type RunNews, runCard } from "../../view/detail.ts";

/** A reader that is this far behind is dropped. It reads what it missed from the API when it comes back. */
const MOST_UNSENT_BYTES = 1024 * 1024;
/** The page takes a stream that has missed a few of these for dead. */
const KEEP_ALIVE_MS = 2000;
const RECONNECT_MS = 1000;
const REMEMBERED_RUNS = 1000;

/** Server-sent events: one for each change to a run. The store is watched only while somebody listens. */
export class EventStream {
  readonly #runtime: Runtime;
  readonly #readers = new Set<ServerResponse>();
  /** A store may tell of one change twice. */
  readonly #announced = new Map<string, number>();
  readonly #due = new Set<string>();
  #announcing = false;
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

  close(): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#due.clear();
    for (const reader of this.#readers) reader.end();
    this.#readers.clear();
  }

  #start(): () => void {
    const keepAlive = setInterval(() => this.#send(":\n\n"), KEEP_ALIVE_MS).unref();
    const unwatch = this.#runtime.store.watch((id) => {
      this.#due.add(id);
      if (!this.#announcing) void this.#announceDue();
    });
    return () => {
      clearInterval(keepAlive);
      unwatch();
    };
  }

  /** One at a time, so that older news never follows newer. */
  async #announceDue(): Promise<void> {
    this.#announcing = true;
    for (const id of this.#due) {
      this.#due.delete(id);
      const news = await this.#newsOf(id).catch(() => ({ run_id: id }));
      if (news) this.#send(`data: ${JSON.stringify(news)}\n\n`);
    }
    this.#announcing = false;
  }

  async #newsOf(id: string): Promise<RunNews | undefined> {
    const run = await this.#runtime.store.load(id);
    const revision = run?.revision ?? 0;
    if (this.#announced.get(id) === revision && !run?.isFromLaterRelease) return undefined;
    if (this.#announced.size >= REMEMBERED_RUNS) this.#announced.clear();
    this.#announced.set(id, revision);
    if (!run) return { run_id: id, deleted: true };
    return { run_id: id, run: runCard(summarize(run), (owner) => this.#runtime.isAlive(owner)) };
  }

  #send(text: string): void {
    for (const reader of this.#readers) {
      if (reader.writableLength > MOST_UNSENT_BYTES) reader.destroy();
      else reader.write(text);
    }
  }
}
