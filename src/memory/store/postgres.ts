import type { Log } from "../../support/log.ts";
import { pg } from "../../support/pg.ts";
import type { MemorySettings } from "../../support/settings.ts";
import {
  connectionOptions,
  isOutage,
  prepareDatabase,
  SCHEMA,
  TAKE_WRITE_LOCK,
  unavailable,
} from "./postgres-database.ts";
import { type Query, transactionOn } from "./postgres-transaction.ts";
import { type Access, type Store, TALLY_PATIENCE_MS } from "./store.ts";

/** Every agent on a team has a pool of its own. */
const CONNECTIONS = 4;

// A writer that stalls, as on a laptop put to sleep, is cut off so that the others can go on.
const BEGIN_WRITING = `begin isolation level read committed; set local idle_in_transaction_session_timeout = '1min'`;
const BEGIN: Record<Access, string> = {
  read: "begin isolation level repeatable read read only",
  write: `${BEGIN_WRITING}; ${TAKE_WRITE_LOCK}`,
  tally: `${BEGIN_WRITING}; set local synchronous_commit = off; set local lock_timeout = ${TALLY_PATIENCE_MS}; ${TAKE_WRITE_LOCK}`,
};

export async function openPostgres(settings: MemorySettings, log: Log): Promise<Store> {
  await prepareDatabase(settings, log);
  // The time-out for connecting is set on the client. On the pool, it would also cut short the wait for a free connection.
  class Client extends pg.Client {
    constructor() {
      super(connectionOptions(settings));
      this.on("error", (error) => log.debug(`A memory connection was lost: ${error.message}`));
    }
  }
  const pool = new pg.Pool({ Client, max: CONNECTIONS, allowExitOnIdle: true }).on("error", () => {});

  return {
    async transaction(access, work) {
      const client = await pool.connect().catch((error: unknown) => Promise.reject(unavailable(error, settings)));
      const query: Query = (text, values) =>
        client.query(text, values).catch((error: unknown) => {
          throw isOutage(error) ? unavailable(error, settings) : error;
        });
      let broken = false;
      try {
        await query(`${BEGIN[access]}; set local search_path = ${SCHEMA}`);
        const result = await work(transactionOn(query));
        await query("commit");
        return result;
      } catch (error) {
        await client.query("rollback").catch(() => {
          broken = true;
        });
        throw error;
      } finally {
        client.release(broken);
      }
    },
    close: () => pool.end(),
  };
}
