import { categoryIds } from "../categories.ts";
import type { Query } from "../request.ts";
import { allOf, among, type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";

type Times = Pick<Query, "as_of" | "from" | "to">;

/** Everything that a query asks of a memory, apart from its scope and its text. */
export async function filterOf(tx: Transaction, query: Query, now: string): Promise<Sql> {
  const categories = await categoryIds(tx, "query", query.categories);
  return allOf(
    standingAt(query, now),
    sql`confidence >= ${query.precision}`,
    query.source ? fromSource(query.source) : undefined,
    categories.length > 0 &&
      sql`exists (select 1 from memory_categories as c where c.seq = memories.seq and category_id ${among(categories)})`,
  );
}

/** A question about another time also finds what has been superseded since. */
export function standingAt(times: Times, now: string): Sql {
  const historical = times.as_of ?? times.from ?? times.to;
  return allOf(historical ? sql`state in ('ACTIVE', 'SUPERSEDED')` : sql`state = 'ACTIVE'`, validAt(times, now));
}

/** The condition that a row's validity overlaps the time asked about, which by default is now. */
export function validAt({ as_of, from, to }: Times, now: string): Sql {
  const [first, last] = from || to ? [from, to] : [as_of ?? now, as_of ?? now];
  return allOf(
    last !== undefined && sql`(valid_from is null or valid_from <= ${last})`,
    first !== undefined && sql`(valid_to is null or valid_to >= ${first})`,
  );
}

function fromSource(source: string): Sql {
  if (!source.endsWith("*")) return sql`source = ${source}`;
  // `like` would read wildcards in the prefix, and in SQLite it ignores case.
  const prefix = source.slice(0, -1);
  return sql`substr(source, 1, length(${prefix})) = ${prefix}`;
}
