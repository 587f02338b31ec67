import { clip } from "../base/text.ts";
import { queryGraph } from "./graph/query.ts";
import { hitOf, loadMemories } from "./memories.ts";
import type { Query } from "./request.ts";
import type { Context, QueryResult } from "./results.ts";
import { type FullScope, widened } from "./scope.ts";
import { searchCommunities } from "./search/communities.ts";
import { filterOf } from "./search/filter.ts";
import { searchLanes } from "./search/lane.ts";
import { termsOf } from "./search/terms.ts";
import type { Embedding } from "./search/vectors.ts";
import { among, sql } from "./store/sql.ts";
import type { Transaction } from "./store/store.ts";

const CHARACTERS_PER_TOKEN = 4;
const CONTEXT_LINES_PER_ITEM = 3;

interface Answer {
  result: QueryResult;
  /** The memories that count as retrieved. */
  retrieved: number[];
}

export async function answer(
  tx: Transaction,
  scope: FullScope,
  query: Query,
  { embedding, inWholeWing }: { embedding?: Embedding; inWholeWing: boolean },
): Promise<Answer> {
  const { mode, limits } = query;
  const now = new Date().toISOString();
  const reply = (parts: Partial<QueryResult>, found: boolean, retrieved: number[] = []): Answer => {
    const diagnostics = { ...diagnosticsOf(query, found), ...parts.diagnostics };
    const result = { facts: [], memories: [], communities: [], paths: [], evidence: [], ...parts, diagnostics };
    return { result, retrieved };
  };
  if (mode === "graph") {
    const { found, ...parts } = await queryGraph(tx, scope, query, now);
    return reply(parts, found);
  }

  const search = { tx, terms: [...new Set(termsOf(query.text))], embedding, filter: await filterOf(tx, query, now) };
  const limit = mode === "context" ? limits.items * CONTEXT_LINES_PER_ITEM : limits.items;
  const { communities, ranking } =
    mode === "communities"
      ? await searchCommunities(search, scope, limit)
      : {
          communities: [],
          ranking: await searchLanes(search, inWholeWing ? widened(scope, 2) : scope, limit, companionRadius(query)),
        };
  const seqs = ranking.map(({ seq }) => seq);
  const hits = (await loadMemories(tx, seqs)).map((found, at) => ({ ...hitOf(found), rrf_score: ranking[at]?.score }));
  if (mode === "context") return reply({ evidence: [pack(hits, limits.tokens)] }, hits.length > 0);
  const facts = hits.filter(({ authority }) => authority === "USER_VALIDATED");
  return reply({ facts, memories: hits.filter((hit) => !facts.includes(hit)), communities }, hits.length > 0, seqs);
}

export async function countRetrievals(tx: Transaction, seqs: number[]): Promise<void> {
  await tx.run(sql`
    insert into retrievals (seq, retrieval_count, retrieved_at)
    select seq, 1, ${new Date().toISOString()} from memories where seq ${among(seqs)}
    on conflict (seq) do update
    set retrieval_count = retrievals.retrieval_count + 1, retrieved_at = excluded.retrieved_at`);
}

/** How far the companion lane reaches, if the query has one. */
function companionRadius({ mode, radius, s2_enabled }: Query): number | undefined {
  const wanted = mode === "hybrid" || (radius > 0 && (mode === "search" || mode === "context"));
  return wanted && s2_enabled ? radius : undefined;
}

function pack(hits: { content: string }[], budget: number): Context {
  const lines: string[] = [];
  let tokens_used = 0;
  for (const { content } of hits) {
    // The best hit is cut to fit, since a part of it is worth more than an empty context.
    const line = clip(`- ${content}`, lines.length === 0 ? (budget + 1) * CHARACTERS_PER_TOKEN - 1 : Infinity);
    const cost = Math.max(1, Math.floor(line.length / CHARACTERS_PER_TOKEN));
    if (tokens_used + cost > budget) break;
    lines.push(line);
    tokens_used += cost;
  }
  return { context_text: lines.join("\n"), memory_count: lines.length, tokens_used };
}

function diagnosticsOf(query: Query, found: boolean): QueryResult["diagnostics"] {
  const { mode, radius, s2_enabled, graph } = query;
  const enabled = companionRadius(query) !== undefined;
  const strategy =
    mode === "search" && radius === 0 ? "palace" : mode === "search" || mode === "hybrid" ? "auto" : mode;
  const routed = { authority_routing: "facts_user_validated", algorithm: "rrf" };
  const { algorithm, ...particulars } = {
    palace: { scope_mode: "strict_scoped", ...routed },
    auto: { scope_mode: enabled ? "dual_lane_with_companion" : "strict_scoped", ...routed },
    communities: { scope_mode: "community_exists_filter", strategy, ...routed },
    context: { scope_mode: "context_assembly", strategy, algorithm: "context_assembly" },
    graph: { scope_mode: "graph_scoped", strategy, algorithm: `graph_${graph.op}` },
  }[strategy];
  const lane = enabled || strategy === "auto" ? "companion_lane" : "not_applicable";
  return {
    effective_strategy: strategy,
    scope_applied: true,
    scope_status: found ? "applied_with_results" : "no_data_in_scope",
    ...particulars,
    retrieval: {
      s1: { candidate_generation: mode === "graph" ? "not_applicable" : "deterministic", algorithm },
      s2: { enabled, requested: s2_enabled, strategy: lane },
    },
  };
}
