import type pg from "pg";
import type { Parameter, Sql } from "./sql.ts";
import type { Transaction } from "./store.ts";

export type Query = (text: string, values?: unknown[]) => Promise<pg.QueryResult>;

export function transactionOn(query: Query): Transaction {
  function send(statement: Sql): Promise<pg.QueryResult> {
    const values: Parameter[] = [];
    const text = statement.render((value) => {
      const placeholder = `$${values.push(value)}`;
      return Array.isArray(value) ? `= any(${placeholder})` : placeholder;
    });
    return query(text, values);
  }
  return {
    all: async (statement) => (await send(statement)).rows,
    run: async (statement) => (await send(statement)).rowCount ?? 0,
    async index(seq, words) {
      await query("insert into words values ($1, $2)", [seq, words]);
    },
    async unindex(seq) {
      await query("delete from words where seq = $1", [seq]);
    },
    async lookUp(words, label) {
      const { rows } = await query(
        `select array(select seq from words where words @> ($2::text[] || word)) as found
         from unnest($1::text[]) with ordinality as wanted (word, position) order by position`,
        [words, label ? [label] : []],
      );
      return rows.map(({ found }) => found);
    },
  };
}
