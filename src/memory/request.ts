import { isJsonObject, type Json, type JsonObject } from "../base/json.ts";
import { didYouMean, listNames, quote } from "../base/text.ts";
import { checked } from "./check.ts";
import { invalid, Refusal } from "./errors.ts";
import { type AUTHORITIES, LEVELS, type MAINTENANCE_MODES, OPERATIONS, REQUEST, type STATES } from "./schema.ts";

export type Level = (typeof LEVELS)[number];
export type Scope = Partial<Record<Level, string>>;
export type State = (typeof STATES)[number];
export type Authority = (typeof AUTHORITIES)[number];
export type Operation = (typeof OPERATIONS)[number];

export type Request = {
  scope?: Scope;
  scope_token?: string;
  context_id?: string;
  response: ResponseOptions;
} & (
  | { operation: "query"; query: Query }
  | { operation: "ingest" | "validate" | "supersede" | "archive"; record: MemoryRecord }
  | { operation: "graph_upsert" | "graph_delete"; graph: GraphChange }
  | { operation: "maintain"; maintenance: Maintenance }
);

export interface Query {
  text: string;
  mode: "search" | "hybrid" | "context" | "graph" | "communities";
  radius: number;
  precision: number;
  s2_enabled: boolean;
  as_of?: string;
  from?: string;
  to?: string;
  source?: string;
  categories?: string[];
  limits: Record<"items" | "tokens" | "hops" | "nodes", number>;
  graph: { op: "traverse" | "neighbors" | "path" | "stats"; start?: string; end?: string; relation_types?: string[] };
}

export interface Item {
  content: string;
  confidence?: number;
  authority?: Authority;
  lifecycle_state?: State;
  metadata?: JsonObject;
}

export interface MemoryRecord {
  format: "raw" | "structured";
  memory_tier: "direct" | "derived";
  content?: string;
  source?: string;
  path?: string;
  confidence: number;
  authority: Authority;
  lifecycle_state: State;
  valid_from?: string;
  valid_to?: string;
  categories?: string[];
  allow_create_categories: boolean;
  ids?: string[];
  superseded_by?: string;
  reason?: string;
  memories?: Item[];
  entities?: { name: string; entity_type: string; confidence?: number; memory_indices?: number[] }[];
  relations?: Relation[];
}

type Relation = Record<`${"source" | "target"}_${"name" | "type"}` | "relation_type", string> & {
  confidence?: number;
  evidence_memory_index?: number;
};

export interface GraphChange {
  kind: "place" | "link";
  place_name?: string;
  place_type?: string;
  from?: string;
  to?: string;
  link_type?: string;
  evidence_memory_id?: string;
  evidence_memory_ids?: string[];
  curated: boolean;
  ids?: string[];
}

export interface Maintenance {
  mode: (typeof MAINTENANCE_MODES)[number];
  decay_rate_per_day: number;
  grace_period_days: number;
  grace_days: number;
  auto_archive_threshold: number;
  review_threshold: number;
}

export interface ResponseOptions {
  mode: "compact" | "evidence" | "graph";
  debug: boolean;
  include_candidates: boolean;
}

/** The section of the request that each operation reads. */
export const SECTIONS = {
  query: "query",
  ingest: "record",
  validate: "record",
  supersede: "record",
  archive: "record",
  maintain: "maintenance",
  graph_upsert: "graph",
  graph_delete: "graph",
} as const satisfies Record<Operation, string>;

export function readRequest(args: JsonObject): Request {
  const { operation } = args;
  if (typeof operation === "string" && !Object.hasOwn(SECTIONS, operation)) {
    const reason = `operation must be ${listNames(OPERATIONS, "or")}, not ${quote(operation)}.`;
    throw new Refusal("MEM_INVALID_OPERATION", reason);
  }
  checkLevels(args.scope);
  const request = checked<Request>(REQUEST, args, "The request");
  const section = SECTIONS[request.operation];
  if (!(section in request)) {
    throw new Refusal("MEM_MISSING_REQUIRED_FIELD", `${section} is required when operation is ${request.operation}.`);
  }
  if (request.operation === "query") checkTimes(request.query);
  if ("record" in request) checkOrder(request.record.valid_from, request.record.valid_to, "record.valid_");
  return request;
}

export function checkLevels(scope: Json | undefined): void {
  const key = Object.keys(isJsonObject(scope) ? scope : {}).find((name) => !LEVELS.some((level) => level === name));
  if (key === undefined) return;
  const hint = didYouMean(key === "hall" ? "compartment" : key, LEVELS);
  throw new Refusal("MEM_INVALID_TAXONOMY_KEY", `scope has the levels ${listNames(LEVELS)}, not ${quote(key)}.${hint}`);
}

function checkTimes({ mode, as_of, from, to }: Query): void {
  if (!from && !to) return;
  if (mode === "graph") throw invalid("query.from and query.to do not apply in graph mode. Use query.as_of.");
  if (as_of) throw invalid("query.as_of cannot be combined with query.from or query.to.");
  checkOrder(from, to, "query.");
}

function checkOrder(from: string | undefined, to: string | undefined, prefix: string): void {
  if (from && to && from > to) throw invalid(`${prefix}from must not be later than ${prefix}to.`);
}
