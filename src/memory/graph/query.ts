import { required } from "../errors.ts";
import { findMemories, hitOf } from "../memories.ts";
import type { Query } from "../request.ts";
import type { QueryResult } from "../results.ts";
import { type FullScope, scopeId, within } from "../scope.ts";
import { standingAt, validAt } from "../search/filter.ts";
import { allOf, among, type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";
import { findLinks, type Link, type Place, resolvePlace } from "./places.ts";
import { type Bounds, routeTo, type Walk, walk } from "./walk.ts";

const ALGORITHMS = {
  traverse: "bfs-traverse.v1",
  neighbors: "neighbors-1hop.v1",
  path: "bfs-shortest-path.v1",
  stats: "degree-stats.v1",
};

interface Explored {
  places: Place[];
  links: Link[];
  figures: Record<string, unknown>;
}

export async function queryGraph(
  tx: Transaction,
  scope: FullScope,
  query: Query,
  now: string,
): Promise<Partial<QueryResult> & { found: boolean }> {
  const began = performance.now();
  const { op, start, relation_types: types = [] } = query.graph;
  const followed = allOf(validAt(query, now), types.length > 0 && sql`relation_type ${among(types)}`);
  const versions = { fusion_version: "graph-only.v1", algorithm_versions: { graph: ALGORITHMS[op] } };
  if (op === "stats" && !start) {
    const totals = await totalsOf(tx, scope, followed);
    const evidence = [{ nodes: [], edges: [] }];
    return { evidence, diagnostics: { ...versions, ...totals }, found: totals.entity_count > 0 };
  }

  const { places, links, figures } = await explore(tx, scope, query, followed);
  const cited = sql`id ${among(links.flatMap(({ evidence }) => evidence))}`;
  const support = await findMemories(tx, allOf(cited, within({ palace: scope.palace }), standingAt(query, now)));
  const memories = support
    .toSorted((a, b) => a.seq - b.seq)
    .map((memory) => ({ ...hitOf(memory), room: memory.room, corridor: memory.compartment }));
  const nodes = places.map(({ id, entity_type, name, confidence }) => ({ id, entity_type, name, confidence }));
  const edges = links.map((link) => ({
    ...edgeOf(link),
    supporting_memories: memories.filter(({ id }) => link.evidence.includes(id)),
  }));
  return {
    memories,
    paths: op === "path" && nodes.length > 0 ? [{ nodes, edges: links.map(edgeOf), hop_count: links.length }] : [],
    evidence: [{ nodes, edges }],
    diagnostics: { ...versions, ...figures, latency_ms: Math.round(performance.now() - began) },
    found: nodes.length > 0,
  };
}

async function explore(tx: Transaction, scope: FullScope, { graph, limits }: Query, links: Sql): Promise<Explored> {
  const endpoint = (key: "start" | "end"): Promise<Place> =>
    resolvePlace(tx, `query.graph.${key}`, required(graph[key], `query.graph.${key}`), scope);
  const start = await endpoint("start");
  const here = scopeId(scope);
  const bounds: Bounds = { links, admits: ({ scope_id }) => scope_id === here, ...limits };

  if (graph.op === "path") {
    const { id: goal } = await endpoint("end");
    const inside = await walk(tx, start, { ...bounds, goal });
    const blocked = !inside.reached.has(goal) && inside.dropped.links.size > 0;
    const detour = blocked && (await walk(tx, start, { ...bounds, goal, admits: () => true })).reached.has(goal);
    return { ...routeTo(inside, goal), figures: figuresOf(inside, Number(detour)) };
  }
  const reach = { traverse: {}, neighbors: { hops: 1, nodes: limits.nodes + 1 }, stats: { hops: 1, nodes: Infinity } };
  const walked = await walk(tx, start, { ...bounds, ...reach[graph.op] });
  const met = [...walked.links.values()];
  if (graph.op !== "stats") {
    return { places: [...walked.reached.values()].map(({ place }) => place), links: met, figures: figuresOf(walked) };
  }
  const out_degree = met.filter((link) => link.source_entity_id === start.id).length;
  const in_degree = met.filter((link) => link.target_entity_id === start.id).length;
  const degrees = {
    out_degree,
    in_degree,
    total_degree: out_degree + in_degree,
    distinct_relation_types: typesIn(met),
  };
  return { places: [start], links: [], figures: { ...figuresOf(walked), ...degrees } };
}

async function totalsOf(
  tx: Transaction,
  scope: FullScope,
  followed: Sql,
): Promise<Record<"entity_count" | "relation_count" | "distinct_relation_types", number>> {
  const places = sql`select id from places where ${within(scope)}`;
  const links = await findLinks(
    tx,
    sql`source_entity_id in (${places}) and target_entity_id in (${places}) and ${followed}`,
  );
  const entity_count = (await tx.all(places)).length;
  return { entity_count, relation_count: links.length, distinct_relation_types: typesIn(links) };
}

function figuresOf({ expanded, pruned, dropped }: Walk, dropped_paths = 0): Explored["figures"] {
  const scope_filter_stats = { dropped_nodes: dropped.places.size, dropped_edges: dropped.links.size, dropped_paths };
  return { expanded_nodes: expanded, pruned_edges: pruned.size, scope_filter_stats };
}

function typesIn(links: Link[]): number {
  return new Set(links.map(({ relation_type }) => relation_type)).size;
}

function edgeOf({ evidence, ...link }: Link): object {
  return { ...link, evidence_memory_id: evidence[0] ?? null, evidence_memory_ids: evidence };
}
