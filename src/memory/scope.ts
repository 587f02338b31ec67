import { quote } from "../base/text.ts";
import type { Settings } from "../support/settings.ts";
import { Refusal } from "./errors.ts";
import { digestOf } from "./ids.ts";
import { PROJECT_TOKEN, projectScope } from "./project-scope.ts";
import type { Level, Request, Scope } from "./request.ts";
import { LEVELS } from "./schema.ts";
import { type NamedScopes, readScopesFile } from "./scopes-file.ts";
import { allOf, insertIfNew, raw, type Sql, sql } from "./store/sql.ts";
import type { Transaction } from "./store/store.ts";

export type FullScope = Record<Level, string>;
type Source = "request" | "token" | "context";

/** What every result says about its scope. */
export interface ScopeReport {
  resolved_scope: Record<Level, string | null>;
  scope_source: Partial<Record<Level, Source>>;
}

export interface ResolvedScope {
  scope: Scope;
  report: ScopeReport;
  /** It came from the built-in token, so a text is looked for in every room of its wing. */
  isProject: boolean;
}

export function resolveScope(request: Request, settings: Settings): ResolvedScope {
  const { scopesFile } = settings.memory;
  let isProject = false;
  const named = (kind: keyof NamedScopes, field: "scope_token" | "context_id"): Scope | undefined => {
    const name = request[field];
    if (!name) return undefined;
    const scopes = readScopesFile(scopesFile)[kind];
    if (Object.hasOwn(scopes, name)) return scopes[name];
    if (kind === "tokens" && name === PROJECT_TOKEN) {
      isProject = true;
      return projectScope(request.operation, settings);
    }
    throw new Refusal("SCOPE_UNRESOLVED", `${field} ${quote(name)} is not among the ${kind} in ${scopesFile}.`);
  };
  const sources: [Source, Scope | undefined][] = [
    ["request", request.scope],
    ["token", named("tokens", "scope_token")],
    ["context", named("contexts", "context_id")],
  ];
  const scope: Scope = {};
  const scope_source: ScopeReport["scope_source"] = {};
  for (const level of LEVELS) {
    const [source, found] = sources.find(([, given]) => given?.[level]) ?? [];
    if (source) [scope[level], scope_source[level]] = [found?.[level], source];
  }
  const resolved_scope = { palace: null, wing: null, room: null, compartment: null, ...scope };
  return { scope, report: { resolved_scope, scope_source }, isProject };
}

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
 * A word for the palace, then the wing and so on, as far as the scope goes. Memories are indexed under these, so a
 * search costs what its scope holds, however large the store is. No term of a text can hold a `§`.
 */
export function labelsOf(scope: Scope): string[] {
  const values = LEVELS.map((level) => scope[level]);
  return values.flatMap((_, at) => {
    const path = values.slice(0, at + 1);
    return path.every(Boolean) ? [`§${digestOf(path)}`] : [];
  });
}
