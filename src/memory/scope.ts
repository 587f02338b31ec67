import { Refusal } from "./errors.ts";
import { digestOf } from "./ids.ts";
import type { Level, Scope } from "./request.ts";
import { LEVELS } from "./schema.ts";
import { allOf, insertIfNew, raw, type Sql, sql } from "./store/sql.ts";
import type { Transaction } from "./store/store.ts";

export type FullScope = Record<Level, string>;

export function fullScope(scope: Scope, operation: string): FullScope {
  const missing = LEVELS.find((level) => !scope[level]);
  if (!missing) return scope as FullScope;
  throw new Refusal(
    missing === "compartment" && operation === "ingest" ? "COMPARTMENT_REQUIRED" : "SCOPE_UNRESOLVED",
    `scope.${missing} is missing. ${operation} needs ${LEVELS.join(", ")}, from scope, scope_token or context_id.`,
  );
}

/** The room at radius 1, the wing at 2, and never more than the palace. */
export function widened(scope: Scope, radius: number): Scope {
  const kept = LEVELS.slice(0, Math.max(1, LEVELS.length - radius));
  return Object.fromEntries(kept.map((level) => [level, scope[level]]));
}

export function scopeId(scope: Scope): string {
  return digestOf(LEVELS.map((level) => scope[level]));
}

export async function saveScope(tx: Transaction, scope: FullScope): Promise<string> {
  const scope_id = scopeId(scope);
  await tx.run(insertIfNew("scopes", { scope_id, ...scope }));
  return scope_id;
}

/** The condition that a row's `scope_id` agrees with every level that is given. */
export function within(scope: Scope): Sql {
  const levels = LEVELS.flatMap((level) => (scope[level] ? [sql`${raw(level)} = ${scope[level]}`] : []));
  if (levels.length === LEVELS.length) return sql`scope_id = ${scopeId(scope)}`;
  return levels.length === 0 ? allOf() : sql`scope_id in (select scope_id from scopes where ${allOf(...levels)})`;
}

/**
 * One index word for each level of the scope. Memories are indexed under these, so the cost of a search depends on
 * the size of its scope and not of the store. They start with `§`, which no term of a text can hold.
 */
export function labelsOf(scope: Scope): string[] {
  const values = LEVELS.map((level) => scope[level]);
  return values.flatMap((_, at) => {
    const path = values.slice(0, at + 1);
    return path.every(Boolean) ? [`§${digestOf(path)}`] : [];
  });
}
