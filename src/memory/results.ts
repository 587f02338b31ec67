import type { Hit } from "./memories.ts";
import type { Operation } from "./request.ts";
import type { ScopeReport } from "./resolve-scope.ts";

export interface Community {
  id: string;
  content: string;
  member_count: number;
  memory_count: number;
  similarity: number;
  namespace: string;
  room: string;
  corridor: string;
}

export interface Context {
  context_text: string;
  memory_count: number;
  tokens_used: number;
}

interface Subgraph {
  nodes: object[];
  edges: object[];
}

export interface QueryResult {
  facts: Hit[];
  memories: Hit[];
  communities: Community[];
  paths: (Subgraph & { hop_count: number })[];
  evidence: (Context | Subgraph)[];
  diagnostics: Record<string, unknown>;
}

/** Every change reports all of these, so that a workflow can read any of them. */
export const NOTHING_CHANGED = {
  success: true,
  error: null,
  diagnostics: {} as Record<string, unknown>,
  memory_ids: [] as string[],
  entity_ids: [] as string[],
  relation_ids: [] as string[],
  superseded_ids: [] as string[],
  auto_archive_ids: [] as string[],
  needs_review: [] as object[],
  prune_candidates: [] as object[],
  stored_count: 0,
  entities_stored_count: 0,
  relations_stored_count: 0,
  validated_count: 0,
  archived_count: 0,
  skipped_count: 0,
  communities_updated: 0,
  assessed_count: 0,
  below_threshold_count: 0,
  expired_count: 0,
  resolved_count: 0,
  deleted_entity_count: 0,
  deleted_relation_count: 0,
  entity_id: null as string | null,
  relation_id: null as string | null,
  context_text: "",
  memory_count: 0,
  tokens_used: 0,
};

export type Changes = Partial<typeof NOTHING_CHANGED>;
export type ChangeReport = Changes & {
  operation:
    | "store"
    | "ingest_structured"
    | "validate"
    | "supersede"
    | "forget"
    | "maintain"
    | `graph_${"store" | "forget"}_${"entity" | "relation"}`;
};
export type ManageResult = Required<ChangeReport>;

export type FullResult = { operation: Operation } & ScopeReport &
  ({ query: QueryResult; manage: null } | { query: null; manage: ManageResult });
