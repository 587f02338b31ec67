import { listNames, quote } from "../../base/text.ts";
import { failed } from "../errors.ts";
import { isUuid } from "../ids.ts";
import type { Scope } from "../request.ts";
import { within } from "../scope.ts";
import { type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";

export interface Place {
  id: string;
  entity_type: string;
  name: string;
  confidence: number;
  scope_id: string;
  palace: string;
}

export type Link = {
  id: string;
  source_entity_id: string;
  target_entity_id: string;
  relation_type: string;
  confidence: number;
  curated: boolean;
  evidence: string[];
  valid_from: string | null;
  valid_to: string | null;
};

export function findPlaces(tx: Transaction, where: Sql): Promise<Place[]> {
  return tx.all(sql`
    select id, entity_type, name, confidence, scope_id, palace from places join scopes using (scope_id)
    where ${where} order by id`);
}

export async function findLinks(tx: Transaction, where: Sql): Promise<Link[]> {
  const rows = await tx.all<Link>(sql`select * from links where ${where} order by id`);
  return rows.map((row) => ({ ...row, curated: Boolean(row.curated), evidence: JSON.parse(String(row.evidence)) }));
}

export function linkRow(link: Link): Omit<Link, "curated" | "evidence"> & { curated: number; evidence: string } {
  return { ...link, curated: Number(link.curated), evidence: JSON.stringify([...new Set(link.evidence)]) };
}

/** Finds exactly one place: by UUID within `reach`, or else by name within `scope`. */
export async function resolvePlace(
  tx: Transaction,
  field: string,
  given: string,
  scope: Scope,
  reach: Scope = scope,
): Promise<Place> {
  const byId = isUuid(given) ? await findPlaces(tx, sql`id = ${given.toLowerCase()} and ${within(reach)}`) : [];
  const places = byId.length > 0 ? byId : await findPlaces(tx, sql`name = ${given} and ${within(scope)}`);
  const [place] = places;
  if (!place) throw failed(`${field}: there is no place ${quote(given)} in this scope.`);
  if (places.length === 1) return place;
  const choices = places.map(({ id, entity_type }) => `${id} (${entity_type})`);
  throw failed(`${field}: ${quote(given)} is ambiguous. Give its UUID: ${listNames(choices, "or")}.`);
}
