import type { Database, Statement } from "better-sqlite3";
import type { Log } from "../../support/log.ts";
import type { MemorySettings } from "../../support/settings.ts";
import { type Sql, sql, type Value } from "./sql.ts";
import { openDatabase, whenFree } from "./sqlite-file.ts";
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

/** Values are never part of a statement's text, so there are only as many statements as the code can spell. */
function statementCache(db: Database): (text: string) => Statement {
  const statements = new Map<string, Statement>();
  return (text) => {
    const statement = statements.get(text) ?? db.prepare(text);
    statements.set(text, statement);
    return statement;
  };
}

function transactionOn(prepare: (text: string) => Statement): Transaction {
  function bind(statement: Sql): [Statement, Value[]] {
    const values: Value[] = [];
    const text = statement.render((value) => {
      values.push(Array.isArray(value) ? JSON.stringify(value) : (value as Value));
      return Array.isArray(value) ? "in (select value from json_each(?))" : "?";
    });
    return [prepare(text), values];
  }
  const tx: Transaction = {
    async all<Row>(statement: Sql) {
      const [prepared, values] = bind(statement);
      return prepared.all(values) as Row[];
    },
    async run(statement) {
      const [prepared, values] = bind(statement);
      return prepared.run(values).changes;
    },
    async index(seq, words) {
      await tx.run(sql`insert into words (rowid, list) values (${seq}, ${words.join(" ")})`);
    },
    async lookUp(words, label) {
      const search = prepare("select rowid from words where words match ?").pluck();
      // Words hold only letters and digits, so between quotes they cannot be taken for syntax.
      return words.map((word) => search.all(label ? `"${label}" "${word}"` : `"${word}"`) as number[]);
    },
  };
  return tx;
}
