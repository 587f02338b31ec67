import type { Log } from "../../support/log.ts";
import type { MemorySettings } from "../../support/settings.ts";
import { openDatabase, whenFree } from "./sqlite-file.ts";
import { statementCache, transactionOn } from "./sqlite-transaction.ts";
import { type Access, type Store, TALLY_PATIENCE_MS, type Transaction } from "./store.ts";

export async function openSqlite(settings: MemorySettings, log: Log): Promise<Store> {
  const db = await openDatabase(settings, log);
  const prepare = statementCache(db);
  const tx = transactionOn(prepare);
  let synchronous: string | undefined;
  // There is one connection, so this process's transactions take turns.
  let queue: Promise<unknown> = Promise.resolve();

  function begin(access: Access): void {
    try {
      if (access === "read") {
        prepare("begin").run();
        // The first read takes the snapshot, and is the only one that can find the file busy.
        prepare("select 1 from scopes limit 1").get();
        return;
      }
      const wanted = access === "write" ? "full" : "normal";
      if (synchronous !== wanted) db.pragma(`synchronous = ${wanted}`);
      synchronous = wanted;
      prepare("begin immediate").run();
    } catch (error) {
      rollBack();
      throw error;
    }
  }

  function rollBack(): void {
    if (db.inTransaction) prepare("rollback").run();
  }

  async function run<Value>(access: Access, work: (tx: Transaction) => Promise<Value>): Promise<Value> {
    await whenFree(() => begin(access), access === "tally" ? TALLY_PATIENCE_MS : undefined);
    try {
      const result = await work(tx);
      prepare("commit").run();
      return result;
    } finally {
      rollBack();
    }
  }

  return {
    transaction(access, work) {
      const result = queue.then(() => run(access, work));
      queue = result.catch(() => {});
      return result;
    },
    async close() {
      await queue;
      db.close();
    },
  };
}
