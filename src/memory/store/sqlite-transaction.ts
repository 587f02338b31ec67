import type { Database, Statement } from "better-sqlite3";
import { type Sql, sql, type Value } from "./sql.ts";
import type { Transaction } from "./store.ts";

/** Needs no limit: values are never part of a statement's text, so there are few distinct statements. */
export function statementCache(db: Database): (text: string) => Statement {
  const statements = new Map<string, Statement>();
  return (text) => {
    const statement = statements.get(text) ?? db.prepare(text);
    statements.set(text, statement);
    return statement;
  };
}

export function transactionOn(prepare: (text: string) => Statement): Transaction {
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
    async unindex(seq, words) {
      // The table keeps no text, so it has to be told what the row held.
      await tx.run(sql`insert into words (words, rowid, list) values ('delete', ${seq}, ${words.join(" ")})`);
    },
    async lookUp(words, label) {
      const search = prepare("select rowid from words where words match ?").pluck();
      // Words hold only letters and digits, so between quotes they cannot be taken for syntax.
      return words.map((word) => search.all(label ? `"${label}" "${word}"` : `"${word}"`) as number[]);
    },
  };
  return tx;
}
