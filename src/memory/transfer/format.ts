import type { Schema } from "../../support/schema.ts";
import { FIELD, LEVELS, object } from "../schema.ts";

/** The first line of an export. Each line after it is one JSON object, whose `kind` is a key of `LINES`. */
export const HEADER = { format: "stepgate-memory", version: 1 };

const { id, time, share } = FIELD;
const TEXT = { type: "string" };
const listOf = (items: Schema): Schema => ({ type: "array", items, default: [] });
const line = (needed: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema =>
  object({ kind: TEXT, ...needed, ...optional }, Object.keys(needed));

const LEVEL = { type: "string", minLength: 1, maxLength: 200 };
const scope = object(Object.fromEntries(LEVELS.map((level) => [level, LEVEL])), [...LEVELS]);
const validity = { valid_from: time, valid_to: time };

export const LINES = {
  memory: line(
    { id, scope, content: { ...FIELD.content, minLength: 1 } },
    {
      source: FIELD.source,
      path: FIELD.path,
      categories: listOf(FIELD.category),
      confidence: { ...share, default: 0.8 },
      authority: { ...FIELD.authority, default: "AGENT" },
      tier: { enum: ["direct", "derived"], default: "direct" },
      state: { ...FIELD.state, default: "ACTIVE" },
      state_since: time,
      state_reason: FIELD.reason,
      superseded_by: id,
      ...validity,
      created_at: time,
      retrieval_count: { type: "integer", minimum: 0, maximum: 1e9 },
      retrieved_at: time,
      relevance: share,
      community_id: id,
      fingerprint: { ...TEXT, maxLength: 32 },
      metadata: { type: "object" },
      embedding: object({ model: TEXT, vector: { ...TEXT, pattern: "^[A-Za-z0-9+/]+=*$" } }, ["model", "vector"]),
    },
  ),
  place: line(
    { id, scope, name: FIELD.placeName, entity_type: FIELD.placeType, confidence: share },
    { attachments: listOf(object({ memory_id: id, confidence: share }, ["memory_id", "confidence"])) },
  ),
  link: line(
    { id, source_entity_id: id, target_entity_id: id, relation_type: FIELD.linkType, confidence: share },
    { curated: { type: "boolean", default: false }, evidence: listOf(id), ...validity },
  ),
  audit: line({
    id,
    subject_id: id,
    action: TEXT,
    actor: id,
    method: TEXT,
    recorded_at: time,
    metadata: { type: "object" },
  }),
};
