import { randomUUID } from "node:crypto";
import type { Change } from "./audit.ts";
import { categoryIds } from "./categories.ts";
import { failed, invalid, Refusal, required } from "./errors.ts";
import { attach, needsEvidence, upsertLink, upsertPlace } from "./graph/write.ts";
import { digestOf } from "./ids.ts";
import { idsWhere, insertMemory } from "./memories.ts";
import type { Item, MemoryRecord } from "./request.ts";
import type { ChangeReport, Changes } from "./results.ts";
import { type FullScope, scopeId } from "./scope.ts";
import type { Embedding } from "./search/vectors.ts";
import { sql } from "./store/sql.ts";

/** The memories that a record asks to store. Makes all the checks that need no database. */
export function itemsOf(record: MemoryRecord): Item[] {
  if (record.memory_tier === "derived") {
    const reason = 'record.memory_tier must be "direct". Only community_refresh makes derived memories.';
    throw new Refusal("MEM_BOUNDARY_VIOLATION", reason);
  }
  if (record.format === "raw") {
    const stray = (["memories", "entities", "relations"] as const).find((key) => record[key]?.length);
    if (stray) throw failed(`record.${stray} is stored only when record.format is "structured".`);
    return [{ content: required(record.content, "record.content") }];
  }
  const items = required(record.memories, "record.memories");
  if (record.content) throw failed('record.content is stored only when record.format is "raw".');
  for (const [at, { content }] of items.entries()) required(content, `record.memories[${at}].content`);
  return items;
}

/** With `once`, a memory is skipped if the same record stored it before and it has not been retired. */
export async function ingest(
  change: Change,
  scope: FullScope,
  record: MemoryRecord,
  { items, embeddings, once }: { items: Item[]; embeddings: (Embedding | undefined)[]; once?: boolean },
): Promise<ChangeReport> {
  const { tx, now } = change;
  const { source = null, path = null, valid_from = null, valid_to = null } = record;
  const categories = await categoryIds(tx, "record", record.categories, record.allow_create_categories);
  const ids: string[] = [];
  for (const [at, item] of items.entries()) {
    const { content, confidence, authority, lifecycle_state: state } = { ...record, ...item };
    const metadata = item.metadata ? JSON.stringify(item.metadata) : null;
    const fields = { content, confidence, authority, state, metadata, source, path, valid_from, valid_to };
    const fingerprint = once ? digestOf([scopeId(scope), at, fields, categories]) : null;
    const repeats = sql`fingerprint = ${fingerprint} and state in ('ACTIVE', ${state})`;
    const [earlier] = once ? await idsWhere(tx, sql`memories`, repeats) : [];
    const id = earlier ?? randomUUID();
    ids.push(id);
    if (earlier) continue;
    const memory = { ...fields, id, fingerprint, tier: "direct", state_since: now, created_at: now } as const;
    await insertMemory(tx, scope, memory, { categoryIds: categories, embedding: embeddings[at] });
    change.audit("CREATED", [id], { source, path });
  }
  const stored = { memory_ids: ids, stored_count: ids.length };
  if (record.format === "raw") return { operation: "store", ...stored };
  return { operation: "ingest_structured", ...stored, ...(await ingestGraph(change, scope, record, ids)) };
}

async function ingestGraph(change: Change, scope: FullScope, record: MemoryRecord, ids: string[]): Promise<Changes> {
  const { entities = [], relations = [], valid_from = null, valid_to = null } = record;
  const memoryAt = (index: number, field: string): string => {
    const id = ids[index];
    if (id) return id;
    throw invalid(`record.${field} holds ${index}, but positions in record.memories run from 0 to ${ids.length - 1}.`);
  };
  const places = new Set<string>();
  const links = new Set<string>();
  const place = async (name: string, type: string, confidence: number, memories: string[]): Promise<string> => {
    const id = await upsertPlace(change, scope, name, type, confidence);
    for (const memory of memories) await attach(change.tx, id, memory, confidence);
    places.add(id);
    return id;
  };

  for (const [at, { name, entity_type, confidence = record.confidence, memory_indices = [] }] of entities.entries()) {
    const memories = memory_indices.map((index) => memoryAt(index, `entities[${at}].memory_indices`));
    await place(name, entity_type, confidence, memories);
  }
  for (const [at, relation] of relations.entries()) {
    const { relation_type, confidence = record.confidence, evidence_memory_index: index } = relation;
    const field = `relations[${at}].evidence_memory_index`;
    if (index === undefined && needsEvidence(relation_type)) {
      throw failed(`record.${field} is required for a CORRIDOR link.`, "MEM_GRAPH_EVIDENCE_REQUIRED");
    }
    const evidence = index === undefined ? [] : [memoryAt(index, field)];
    const source = await place(relation.source_name, relation.source_type, confidence, evidence);
    const target = await place(relation.target_name, relation.target_type, confidence, evidence);
    const id = await upsertLink(change, source, target, relation_type, (old) => ({
      confidence: Math.max(confidence, old.confidence),
      evidence: [...old.evidence, ...evidence],
      valid_from,
      valid_to,
    }));
    links.add(id);
  }
  return {
    entity_ids: [...places],
    entities_stored_count: places.size,
    relation_ids: [...links],
    relations_stored_count: links.size,
  };
}
