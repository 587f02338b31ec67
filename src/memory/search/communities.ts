import type { Community } from "../results.ts";
import { type FullScope, within } from "../scope.ts";
import { allOf, among, sql } from "../store/sql.ts";
import { type Search, searchLanes } from "./lane.ts";
import { best, type Ranked } from "./ranking.ts";
import { comparableVectors, similarity } from "./vectors.ts";

interface Member {
  seq: number;
  id: string;
  terms: string;
  community_id: string;
}

/** The communities nearest to the query, and their memories: first those that match it, then the others. */
export async function searchCommunities(
  search: Search,
  scope: FullScope,
  limit: number,
): Promise<{ communities: Community[]; ranking: Ranked[] }> {
  const { tx, terms, embedding, filter } = search;
  const eligible = allOf(within(scope), filter, sql`community_id is not null`);
  const members = new Map<string, Member[]>();
  const rows = await tx.all<Member>(
    sql`select seq, id, terms, community_id from memories where ${eligible} order by seq`,
  );
  for (const member of rows) {
    if (!members.get(member.community_id)?.push(member)) members.set(member.community_id, [member]);
  }
  const embedded = embedding ? await comparableVectors(tx, embedding, eligible) : [];
  const vectors = new Map(embedded.map(({ seq, vector }) => [seq, vector]));
  const summaries = await tx.all<{ id: string; content: string; terms: string; metadata: string }>(
    sql`select id, content, terms, metadata from memories where id ${among([...members.keys()])} and state = 'ACTIVE'`,
  );

  const scored = summaries.map((summary) => {
    const own = members.get(summary.id) ?? [];
    const ownVectors = own.flatMap(({ seq }) => vectors.get(seq) ?? []);
    const score =
      embedding && ownVectors.length > 0
        ? similarity(embedding.vector, ownVectors)
        : shareHeld(terms, [summary, ...own]);
    return { ...summary, own, score };
  });
  const nearest = best(scored, limit);
  const inNearest = allOf(filter, sql`community_id ${among(nearest.map(({ id }) => id))}`);
  const matching = await searchLanes({ ...search, filter: inNearest }, scope, limit);
  const others = nearest.flatMap(({ own }) => own).filter(({ seq }) => !matching.some((hit) => hit.seq === seq));
  return {
    communities: nearest.map(({ id, content, metadata, own, score }) => ({
      id,
      content,
      member_count: JSON.parse(metadata)?.member_count ?? 0,
      memory_count: own.length,
      similarity: score,
      namespace: scope.wing,
      room: scope.room,
      corridor: scope.compartment,
    })),
    ranking: [...matching, ...others.map(({ seq, id }) => ({ seq, id, score: 0 }))].slice(0, limit),
  };
}

/** The share of the query's terms that occur in these texts. */
function shareHeld(terms: string[], texts: { terms: string }[]): number {
  const held = new Set(texts.flatMap((text) => text.terms.split(" ")));
  return terms.filter((term) => held.has(term)).length / terms.length || 0;
}
