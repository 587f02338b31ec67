import type { Hit } from "./memories.ts";
import type { Request, ResponseOptions } from "./request.ts";
import type { FullResult, ManageResult, QueryResult } from "./results.ts";

const STATISTICS = [
  "entity_count",
  "relation_count",
  "out_degree",
  "in_degree",
  "total_degree",
  "distinct_relation_types",
];

/** As much of a result as the request asked for. By default that is little, since a model pays for every word. */
export function present(result: FullResult, request: Request): object {
  if (request.response.debug) return result;
  const { resolved_scope, scope_source } = result;
  const body = result.query ? ofQuery(result.query, request.response) : ofChange(result.manage, request.response);
  return { ...body, resolved_scope, scope_source };
}

function ofQuery(result: QueryResult, { mode }: ResponseOptions): object {
  const { facts, memories, communities, paths, evidence, diagnostics } = result;
  const [product] = evidence;
  const graph = product && "nodes" in product ? product : undefined;
  if (mode === "graph") return { paths, diagnostics, ...graph };
  const lists = filled({
    facts: facts.map(lean),
    memories: memories.map(lean),
    communities: communities.map(({ content }) => ({ content })),
  });
  if (mode === "evidence") return { ...lists, diagnostics, evidence };
  const statistics = Object.entries(diagnostics).filter(([name]) => STATISTICS.includes(name));
  const compact = {
    ...lists,
    ...filled({ ...product, paths }),
    ...(statistics.length > 0 && { diagnostics: Object.fromEntries(statistics) }),
  };
  return Object.keys(compact).length > 0 ? compact : { found: false };
}

function lean({ id, content, path, source }: Hit): object {
  return filled({ id, content, path, source });
}

function ofChange(result: ManageResult, { include_candidates }: ResponseOptions): object {
  const { memory_ids: ids, entity_ids, relation_ids, needs_review, auto_archive_ids } = result;
  switch (result.operation) {
    case "store":
    case "ingest_structured":
      return filled({
        stored: result.stored_count,
        ...(ids.length === 1 ? { id: ids[0] } : { ids }),
        entity_ids,
        entities_stored: result.entities_stored_count,
        relation_ids,
        relations_stored: result.relations_stored_count,
      });
    case "validate":
      return { validated: result.validated_count };
    case "supersede":
      return { superseded: result.superseded_ids.length };
    case "forget":
      return { archived: result.archived_count, ...filled({ skipped: result.skipped_count }) };
    case "graph_store_entity":
      return { entity_id: result.entity_id };
    case "graph_store_relation":
      return { relation_id: result.relation_id };
    case "graph_forget_entity":
      return { deleted_places: result.deleted_entity_count };
    case "graph_forget_relation":
      return { deleted_links: result.deleted_relation_count };
    case "maintain": {
      const counters = filled({
        communities_updated: result.communities_updated,
        assessed_count: result.assessed_count,
        archivable_count: auto_archive_ids.length,
        needs_review_count: needs_review.length,
        expired: result.expired_count,
        ...(include_candidates && { candidates: needs_review, auto_archive_ids }),
      });
      return Object.keys(counters).length > 0 ? counters : { status: "ok" };
    }
  }
}

/** Without the members that are zero, null or empty. */
function filled(members: Record<string, unknown>): object {
  return Object.fromEntries(
    Object.entries(members).filter(([, value]) => (Array.isArray(value) ? value.length : value)),
  );
}
