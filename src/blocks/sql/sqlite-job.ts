import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "better-sqlite3";
import type { Json } from "../../base/json.ts";
import { isUnsafeInteger } from "../../base/long-integers.ts";
import { hasCode } from "../../support/errors.ts";
import { loadSqlite } from "../../support/sqlite.ts";
import { NO_RESULT, type SqlResult, type Statement } from "./driver.ts";
import { textLiteral } from "./quoting.ts";
import { columnNames, exactNumber, Rows } from "./rows.ts";

export const IN_MEMORY = ":memory:";
const WAL_PRAGMAS = { journal_mode: "WAL", synchronous: "NORMAL" };
/** A lock is waited for until the block's own time-out ends this process. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

export interface SqliteTarget {
  path: string;
  pragmas: Record<string, string | number | boolean>;
}

export interface SqliteJob extends SqliteTarget {
  statements: Statement[];
}

/** Blocks its thread, so it is only called in a helper process. */
export async function runSqliteJob({ path, pragmas, statements }: SqliteJob): Promise<SqlResult> {
  const Sqlite = await loadSqlite();
  if (path !== IN_MEMORY) mkdirSync(dirname(path), { recursive: true });
  const database = new Sqlite(path, { timeout: LONGEST_WAIT_MS }).defaultSafeIntegers();
  try {
    // The author's pragmas are set first, because `page_size` and the like have no effect once the journal is a WAL.
    const given = Object.fromEntries(Object.entries(pragmas).map(([name, value]) => [name.toLowerCase(), value]));
    for (const [name, value] of Object.entries({ ...given, ...defaultPragmas(database), ...given })) {
      await setPragma(
        database,
        `${name} = ${typeof value === "string" ? textLiteral(value, "sqlite") : Number(value)}`,
      );
    }
    return statements.map((statement) => run(database, statement)).at(-1) ?? NO_RESULT;
  } finally {
    database.close();
  }
}

/** The journal mode is stored in the file, so a database that exists keeps its own. Only a WAL is safe with NORMAL. */
function defaultPragmas(database: Database): SqliteTarget["pragmas"] {
  const read = (name: string): unknown => database.pragma(name, { simple: true });
  const getsWal = read("page_count") === 0n || read("journal_mode") === "wal";
  return { ...(getsWal && WAL_PRAGMAS), foreign_keys: "ON" };
}

/** SQLite does not wait for the lock when two connections turn a new file into a WAL at once. */
async function setPragma(database: Database, assignment: string): Promise<void> {
  for (;;) {
    try {
      database.pragma(assignment);
      return;
    } catch (error) {
      if (!hasCode(error, "SQLITE_BUSY")) throw error;
    }
    await sleep(10);
  }
}

function run(database: Database, { text, values, script }: Statement): SqlResult {
  if (script) {
    database.exec(text);
    return NO_RESULT;
  }
  const statement = database.prepare<unknown[], unknown[]>(text).bind(values.map(bindable));
  const counters = database.prepare<[], bigint[]>("SELECT total_changes(), changes(), last_insert_rowid()").raw();
  const [totalBefore] = counters.get() ?? [];
  const columns = statement.reader ? columnNames(statement.columns()) : [];
  const rows = new Rows();
  if (statement.reader) for (const row of statement.raw().iterate()) rows.add(columns, row);
  else statement.run();
  const [total, changes, rowId] = counters.get() ?? [];
  if (total === totalBefore) return { ...NO_RESULT, columns, rows: rows.list };
  return { columns, rows: rows.list, affected: Number(changes), insertId: rowId ? exactNumber(String(rowId)) : null };
}

function bindable(value: Json): unknown {
  // A JavaScript number is bound as a real, which a text column would store as "5.0".
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(Number(value));
  if (isUnsafeInteger(value) && Math.abs(value) < 2 ** 63) return BigInt(String(value));
  return value !== null && typeof value === "object" ? JSON.stringify(value) : value;
}
