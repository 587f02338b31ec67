import { Socket } from "node:net";
import type Pg from "pg";
import { lazy } from "../../support/lazy.ts";
import { pg } from "../../support/pg.ts";
import { StorageError } from "../storage-error.ts";
import { migrate } from "./migrate.ts";
import type { Query, Statement } from "./query.ts";
import { checkUrl, connectTimeoutMs, withRemedy } from "./url.ts";

/** How long the database may say nothing. A large answer may take longer, so long as it keeps coming. */
export const SILENCE_MS = 3000;
/** After the database is found silent, calls fail at once for this long, and do not each wait for a time-out. */
const GIVE_UP_MS = 1000;

/**
 * The connections to one database. Each statement is a transaction of its own, so a process that is paused holds no
 * lock, and each must be safe to repeat, since one whose connection is lost is sent once more.
 */
export class Database {
  /** Resolves once the schema is the one that this release expects. */
  readonly ready = lazy(async () => {
    checkUrl(this.config.connectionString ?? "");
    await migrate((statement) => this.#sendTwice(statement));
  });
  readonly config: Pg.PoolConfig;
  readonly #pool: Pg.Pool;
  #silence: { error: unknown; until: number } | undefined;

  constructor(url: string) {
    this.config = {
      connectionString: url,
      fallback_application_name: "stepgate",
      connectionTimeoutMillis: connectTimeoutMs(url) ?? SILENCE_MS,
      keepAlive: true,
    };
    this.#pool = openPool({ ...this.config, allowExitOnIdle: true });
  }

  readonly query: Query = async (statement) => {
    await this.ready();
    return this.#sendTwice(statement);
  };

  /** Words whatever goes wrong as a `StorageError`. The URL is never named, since it may hold a password. */
  async attempt<Value>(what: string, action: () => Promise<Value>): Promise<Value> {
    try {
      return await action();
    } catch (cause) {
      throw new StorageError(`Could not ${what} in PostgreSQL: ${withRemedy(cause)}.`, { cause });
    }
  }

  async close(): Promise<void> {
    if (!this.#pool.ending) await this.#pool.end();
  }

  async #sendTwice<Row>(statement: Statement): Promise<Row[]> {
    const began = performance.now();
    if (this.#silence && began < this.#silence.until) throw this.#silence.error;
    try {
      const client = await this.#pool.connect();
      return await sendAndRelease<Row>(client, statement).catch(async (error) => {
        if (!isConnectionLoss(error)) throw error;
        // The pool's other connections may be just as dead, so this one is new.
        const fresh = await connect(this.config);
        return send<Row>(fresh, statement).finally(() => void fresh.end());
      });
    } catch (error) {
      const now = performance.now();
      if (isConnectionLoss(error) && now - began > SILENCE_MS / 2) this.#silence = { error, until: now + GIVE_UP_MS };
      throw error;
    }
  }
}

/** Error events are ignored, since a lost connection also fails the statement that uses it, or the next one. */
export function openPool(config: Pg.PoolConfig): Pg.Pool {
  return new pg.Pool(config).on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

export async function connect(config: Pg.ClientConfig): Promise<Pg.Client> {
  const client = new pg.Client(config).on("error", () => {});
  await client.connect();
  return client;
}

export async function send<Row>(client: Pg.Client, { silenceMs = SILENCE_MS, ...query }: Statement): Promise<Row[]> {
  const socket = socketOf(client);
  const hangUp = (): void => void socket?.destroy(new Error(`it did not answer within ${silenceMs / 1000} seconds`));
  socket?.setTimeout(silenceMs, hangUp);
  try {
    return (await client.query(query)).rows;
  } finally {
    socket?.setTimeout(0, hangUp);
  }
}

export function socketOf({ connection: { stream } }: Pg.Client): Socket | undefined {
  return stream instanceof Socket ? stream : undefined;
}

async function sendAndRelease<Row>(client: Pg.PoolClient, statement: Statement): Promise<Row[]> {
  try {
    const rows = await send<Row>(client, statement);
    client.release();
    return rows;
  } catch (error) {
    client.release(isConnectionLoss(error));
    throw error;
  }
}

/** Any other error is the server's answer to the statement, and would be the same again. */
function isConnectionLoss(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || /^(08|57P)/.test(error.code ?? "");
}
