import type { Schema } from "../support/schema.ts";

export const LEVELS = ["palace", "wing", "room", "compartment"] as const;
export const STATES = ["ACTIVE", "QUARANTINED", "FLAGGED", "SUPERSEDED", "ARCHIVED"] as const;
export const AUTHORITIES = [
  "AGENT",
  "EXTRACTED",
  "USER_VALIDATED",
  "COMMUNITY_SUMMARY",
  "CURRENT_SOURCE",
  "HISTORICAL_SOURCE",
] as const;
export const OPERATIONS = [
  "query",
  "ingest",
  "validate",
  "supersede",
  "archive",
  "maintain",
  "graph_upsert",
  "graph_delete",
] as const;
export const MAINTENANCE_MODES = [
  "community_refresh",
  "decay_scan",
  "prune_candidates",
  "expire_quarantine",
  "expire_flags",
] as const;
export const MOST_HITS = 200;

export const object = (properties: Record<string, Schema>, required?: string[]): Schema => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
  jsonText: true,
});
const list = (items: Schema): Schema => ({ type: "array", items, maxItems: 1000, jsonText: true });
const text = (maxLength: number): Schema => ({ type: "string", maxLength });
const name = (maxLength: number): Schema => ({ ...text(maxLength), minLength: 1 });
const choice = (...values: string[]): Schema => ({ enum: values, default: values[0] });
/** Accepted, but left out of `tools/list`, because a listed field or the default does the same. */
const unlisted = (schema: Schema): Schema => ({ ...schema, unlisted: true });
const aliasOf = (key: string, schema: Schema): Schema => unlisted({ ...schema, aliasOf: key });
const flag = (fallback: boolean): Schema => ({ type: "boolean", default: fallback });
const limit = (fallback: number, maximum: number): Schema => ({
  type: "integer",
  minimum: 1,
  maximum,
  default: fallback,
});

/** Kinds of value that requests and export files share. `reads` is checked by check.ts. */
export const FIELD = {
  content: text(100_000),
  source: text(500),
  path: text(1000),
  reason: text(100),
  category: name(500),
  placeName: name(500),
  placeType: name(50),
  linkType: name(100),
  share: { type: "number", minimum: 0, maximum: 1 },
  authority: { enum: AUTHORITIES },
  state: { enum: STATES },
  id: { type: "string", reads: "uuid" },
  time: { type: "string", reads: "time" },
  metadata: { type: "object" },
} satisfies Record<string, Schema>;

const INDEX = { type: "integer", minimum: 0 };
const { id, time, share, placeName, placeType, linkType } = FIELD;

export const SCOPE = object(Object.fromEntries(LEVELS.map((level) => [level, text(200)])));

const QUERY = object(
  {
    text: { ...text(10_000), reads: "anything" },
    mode: choice("search", "hybrid", "context", "graph", "communities"),
    radius: { ...INDEX, default: 1 },
    precision: { ...share, default: 0.5 },
    s2_enabled: unlisted(flag(true)),
    as_of: time,
    from: time,
    from_: aliasOf("from", time),
    to: time,
    source: text(501),
    categories: list(FIELD.category),
    limits: {
      ...object({
        items: limit(10, MOST_HITS),
        tokens: limit(4000, 1_000_000),
        hops: limit(3, 100),
        nodes: limit(100, 1000),
      }),
      default: {},
    },
    graph: {
      ...object({
        op: choice("traverse", "neighbors", "path", "stats"),
        start: placeName,
        end: placeName,
        relation_types: list(linkType),
      }),
      default: {},
    },
  },
  ["text"],
);

const RECORD = object({
  format: choice("raw", "structured"),
  memory_tier: unlisted(choice("direct", "derived")),
  content: FIELD.content,
  source: FIELD.source,
  path: FIELD.path,
  confidence: { ...share, default: 0.8 },
  authority: choice(...AUTHORITIES),
  lifecycle_state: choice(...STATES),
  valid_from: time,
  valid_to: time,
  categories: list(FIELD.category),
  allow_create_categories: flag(false),
  ids: list(id),
  superseded_by: id,
  reason: FIELD.reason,
  memories: list(
    object(
      {
        content: FIELD.content,
        confidence: share,
        authority: unlisted(FIELD.authority),
        lifecycle_state: unlisted(FIELD.state),
        metadata: FIELD.metadata,
      },
      ["content"],
    ),
  ),
  entities: list(
    object({ name: placeName, entity_type: placeType, confidence: share, memory_indices: list(INDEX) }, [
      "name",
      "entity_type",
    ]),
  ),
  relations: list(
    object(
      {
        source_name: placeName,
        source_type: placeType,
        target_name: placeName,
        target_type: placeType,
        relation_type: linkType,
        confidence: share,
        evidence_memory_index: INDEX,
      },
      ["source_name", "source_type", "target_name", "target_type", "relation_type"],
    ),
  ),
});

const GRAPH = object({
  kind: choice("place", "link"),
  place_name: placeName,
  place_type: placeType,
  from: placeName,
  from_ref: aliasOf("from", placeName),
  to: placeName,
  to_ref: aliasOf("to", placeName),
  link_type: linkType,
  evidence_memory_id: unlisted(id),
  evidence_memory_ids: list(id),
  curated: flag(false),
  ids: list(id),
});

export const DEFAULT_DECAY = { rate: 0.01, graceDays: 30, archiveBelow: 0.1 };

const MAINTENANCE = object({
  mode: choice(...MAINTENANCE_MODES),
  decay_rate_per_day: { type: "number", default: DEFAULT_DECAY.rate },
  grace_period_days: { type: "integer", default: DEFAULT_DECAY.graceDays },
  grace_days: { ...INDEX, maximum: 100_000, default: 90 },
  auto_archive_threshold: { type: "number", default: DEFAULT_DECAY.archiveBelow },
  review_threshold: { type: "number", default: 0.3 },
});

const RESPONSE = {
  ...object({ mode: choice("compact", "evidence", "graph"), debug: flag(false), include_candidates: flag(false) }),
  default: {},
};

export const REQUEST = object(
  {
    operation: { enum: OPERATIONS },
    scope: SCOPE,
    scope_token: text(200),
    context_id: text(200),
    query: QUERY,
    record: RECORD,
    graph: GRAPH,
    maintenance: { ...MAINTENANCE, default: {} },
    response: RESPONSE,
  },
  ["operation"],
);

export const FLOW_REQUEST = object({
  scope: SCOPE,
  ingest: RECORD,
  supersede: RECORD,
  archive: RECORD,
  maintain: MAINTENANCE,
  checkpoint: { type: "object", jsonText: true },
  max_operations: limit(1, 20),
  response: RESPONSE,
});
