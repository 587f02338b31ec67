import { listNames } from "../../base/text.ts";
import type { Change } from "../audit.ts";
import { failed, Refusal, required } from "../errors.ts";
import { idOf } from "../ids.ts";
import { idsWhere } from "../memories.ts";
import type { GraphChange, Scope } from "../request.ts";
import type { ChangeReport } from "../results.ts";
import { type FullScope, fullScope, saveScope, within } from "../scope.ts";
import { among, insertInto, sql, update } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";
import { findLinks, type Link, linkRow, resolvePlace } from "./places.ts";

/** The confidence of a place or link that `graph_upsert` makes. */
const STATED_CONFIDENCE = 0.8;

export async function graphUpsert(change: Change, scope: Scope, graph: GraphChange): Promise<ChangeReport> {
  if (graph.kind === "link") {
    return { operation: "graph_store_relation", relation_id: await stateLink(change, scope, graph) };
  }
  const full = fullScope(scope, "graph_upsert");
  const name = required(graph.place_name, "graph.place_name");
  const type = required(graph.place_type, "graph.place_type");
  return { operation: "graph_store_entity", entity_id: await upsertPlace(change, full, name, type, STATED_CONFIDENCE) };
}

export async function graphDelete(change: Change, scope: Scope, graph: GraphChange): Promise<ChangeReport> {
  const { tx } = change;
  const named = sql`id ${among(required(graph.ids, "graph.ids"))}`;
  const places = graph.kind === "place" ? await idsWhere(tx, sql`places`, sql`${named} and ${within(scope)}`) : [];
  const ends = graph.kind === "place" ? among(places) : sql`in (select id from places where ${within(scope)})`;
  const touching = sql`(source_entity_id ${ends} or target_entity_id ${ends})`;
  const links = await idsWhere(tx, sql`links`, graph.kind === "place" ? touching : sql`${named} and ${touching}`);
  await tx.run(sql`delete from links where id ${among(links)}`);
  await tx.run(sql`delete from places where id ${among(places)}`);
  change.audit("LINK_DELETED", links);
  change.audit("PLACE_DELETED", places);
  return {
    operation: graph.kind === "place" ? "graph_forget_entity" : "graph_forget_relation",
    deleted_entity_count: places.length,
    deleted_relation_count: links.length,
  };
}

export function needsEvidence(linkType: string): boolean {
  return linkType.trim().toUpperCase() === "CORRIDOR";
}

export async function upsertPlace(
  change: Change,
  scope: FullScope,
  name: string,
  entity_type: string,
  confidence: number,
): Promise<string> {
  const scope_id = await saveScope(change.tx, scope);
  const id = idOf("place", scope_id, entity_type, name);
  const changed = await change.tx.run(sql`
    ${insertInto("places", { id, scope_id, entity_type, name, confidence })}
    on conflict (id) do update set confidence = excluded.confidence where places.confidence < excluded.confidence`);
  if (changed) change.audit("PLACE_UPSERTED", [id], { name, entity_type });
  return id;
}

export async function attach(tx: Transaction, place_id: string, memory_id: string, confidence: number): Promise<void> {
  await tx.run(sql`
    ${insertInto("attachments", { place_id, memory_id, confidence })} on conflict (place_id, memory_id)
    do update set confidence = excluded.confidence where attachments.confidence < excluded.confidence`);
}

/** `revise` is given the link as it is, or a blank one. */
export async function upsertLink(
  change: Change,
  source_entity_id: string,
  target_entity_id: string,
  relation_type: string,
  revise: (old: Link) => Partial<Link>,
): Promise<string> {
  const id = idOf("link", source_entity_id, target_entity_id, relation_type);
  const [stored] = await findLinks(change.tx, sql`id = ${id}`);
  const blank = { confidence: 0, curated: false, evidence: [], valid_from: null, valid_to: null };
  const old = stored ?? { id, source_entity_id, target_entity_id, relation_type, ...blank };
  const row = linkRow({ ...old, ...revise(old) });
  await change.tx.run(stored ? update("links", row, sql`id = ${id}`) : insertInto("links", row));
  change.audit("LINK_UPSERTED", [id], { source_entity_id, target_entity_id, relation_type });
  return id;
}

async function stateLink(change: Change, scope: Scope, graph: GraphChange): Promise<string> {
  const { tx } = change;
  const [from, to] = [required(graph.from, "graph.from"), required(graph.to, "graph.to")];
  const type = required(graph.link_type, "graph.link_type");
  const evidence = [graph.evidence_memory_id ?? [], graph.evidence_memory_ids ?? []].flat();
  if (needsEvidence(type) && evidence.length === 0 && !graph.curated) {
    const reason = "A CORRIDOR link needs graph.evidence_memory_ids, or graph.curated set to true.";
    throw new Refusal("MEM_GRAPH_EVIDENCE_REQUIRED", reason);
  }
  const source = await resolvePlace(tx, "graph.from", from, scope, { palace: scope.palace });
  const palace = { palace: source.palace };
  const target = await resolvePlace(tx, "graph.to", to, { ...scope, ...palace }, palace);
  const found = await idsWhere(tx, sql`memories`, sql`id ${among(evidence)} and ${within(palace)}`);
  const missing = evidence.filter((id) => !found.includes(id));
  if (missing.length > 0) {
    throw failed(`graph.evidence_memory_ids: this palace has no memory ${listNames(missing, "or")}.`, "MEM_NOT_FOUND");
  }
  return upsertLink(change, source.id, target.id, type, (old) => ({
    confidence: Math.max(STATED_CONFIDENCE, old.confidence),
    curated: old.curated || graph.curated,
    evidence: evidence.length > 0 ? evidence : old.evidence,
  }));
}
