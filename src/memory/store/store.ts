import { type Value as Cell, type Row, raw, type Sql, sql } from "./sql.ts";

/**
 * - `read` sees one snapshot.
 * - `write` runs alone among all processes, and is on disk when it returns.
 * - `tally` is a write that is not worth waiting for: it is not flushed, and fails if another writer takes long.
 */
export type Access = "read" | "write" | "tally";

/** What SQLite and PostgreSQL each provide. Everything else is written once, in SQL that both understand. */
export interface Store {
  /** Commits if the work returns, and rolls back if it throws. */
  transaction<Value>(access: Access, work: (tx: Transaction) => Promise<Value>): Promise<Value>;
  close(): Promise<void>;
}

export interface Transaction {
  all<Row>(statement: Sql): Promise<Row[]>;
  /** Gives the number of rows changed. */
  run(statement: Sql): Promise<number>;
  /** Files a memory under each of these words. */
  index(seq: number, words: string[]): Promise<void>;
  /** Undoes `index`, given the same words. */
  unindex(seq: number, words: string[]): Promise<void>;
  /** For each word, the memories filed under it, and under `label` too if there is one. */
  lookUp(words: string[], label: string | undefined): Promise<number[][]>;
}

export const TALLY_PATIENCE_MS = 1000;
const PAGE = 200;

/** Reads a whole table a page at a time. */
export async function* rowsOf(tx: Transaction, tables: Sql, key: "seq" | "id"): AsyncGenerator<Row> {
  let last: Cell | undefined = key === "seq" ? 0 : "";
  while (last !== undefined) {
    const page: Row[] = await tx.all(
      sql`select * from ${tables} where ${raw(key)} > ${last} order by ${raw(key)} limit ${PAGE}`,
    );
    yield* page;
    last = page.at(-1)?.[key];
  }
}

/** The store cannot be used. The message says why, and how to mend it. */
export class StoreUnavailable extends Error {
  /** Whether waiting may be enough. */
  readonly retryable: boolean;

  constructor(message: string, retryable = false) {
    super(message);
    this.retryable = retryable;
  }
}
