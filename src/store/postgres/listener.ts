import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { Announcer } from "../announcer.ts";
import { connect, type Database, send, socketOf } from "./database.ts";

export const CHANNEL = "stepgate_runs";

/** A connection that has died in silence is found only by using it. */
const PING_EVERY_MS = 5000;
const RECONNECT_MS = 500;
/** A write is stamped when it begins, and can be heard of only when it commits. */
const OVERLAP_SECONDS = 5;

/** Hears of changed runs through LISTEN. Each time it connects, it first catches up on what it could not hear. */
export class Listener {
  readonly #database: Database;
  readonly #announcer = new Announcer();
  #client: pg.Client | undefined;
  #started = false;
  #closed = false;

  constructor(database: Database) {
    this.#database = database;
  }

  watch(listener: (id: string) => void): () => void {
    if (!this.#started) void this.#keepListening();
    this.#started = true;
    return this.#announcer.watch(listener);
  }

  close(): void {
    this.#closed = true;
    this.#announcer.close();
    void this.#client?.end();
  }

  async #keepListening(): Promise<void> {
    let heardUntil = Date.now();
    while (!this.#closed) {
      try {
        await this.#database.ready();
        const client = await connect(this.#database.config);
        this.#client = client;
        await this.#listen(client, heardUntil);
        const ended = new AbortController();
        client.once("end", () => ended.abort());
        while (!this.#closed) {
          heardUntil = Date.now();
          await sleep(PING_EVERY_MS, undefined, { ref: false, signal: ended.signal });
          await send(client, { text: "select" });
        }
      } catch {
        // Calls report a database that is away. This only waits for it to come back.
      }
      void this.#client?.end();
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  async #listen(client: pg.Client, heardUntil: number): Promise<void> {
    socketOf(client)?.unref();
    client.on("notification", ({ payload }) => payload && this.#announcer.announce(payload));
    await send(client, { text: `listen ${CHANNEL}` });
    // A span rather than a time, since the two clocks may differ.
    const missed = await send<{ id: string }>(client, {
      text: `
        select id from stepgate.runs where changed_at > now() - make_interval(secs => $1)
        union all select run_id from stepgate.deletions where deleted_at > now() - make_interval(secs => $1)`,
      values: [(Date.now() - heardUntil) / 1000 + OVERLAP_SECONDS],
    });
    for (const { id } of missed) this.#announcer.announce(id);
  }
}
