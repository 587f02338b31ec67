import type { Scope } from "../request.ts";
import { MOST_HITS } from "../schema.ts";
import { labelsOf, widened, within } from "../scope.ts";
import { allOf, among, type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";
import { best, fuse, type Ranked } from "./ranking.ts";
import { rarity, scoreTexts } from "./score.ts";
import { type Embedding, rankByVector } from "./vectors.ts";

const COMPANION_HITS = 20;
const RANKED_PER_HIT = 10;

export interface Search {
  tx: Transaction;
  /** Distinct. */
  terms: string[];
  embedding: Embedding | undefined;
  filter: Sql;
}

/** Searches the scope. With a radius, hits from the wider scope are mixed in at a lower weight. */
export async function searchLanes(search: Search, scope: Scope, limit: number, radius?: number): Promise<Ranked[]> {
  const scoped = await searchLane(search, scope, limit);
  if (radius === undefined) return scoped;
  return fuse(scoped, await searchLane(search, widened(scope, radius), COMPANION_HITS), limit);
}

async function searchLane(search: Search, scope: Scope, limit: number): Promise<Ranked[]> {
  const { tx, embedding, filter } = search;
  const depth = Math.min(MOST_HITS, limit * RANKED_PER_HIT);
  const byVector = embedding ? await rankByVector(tx, embedding, allOf(within(scope), filter), depth) : [];
  return fuse(byVector, await rankByText(search, scope, depth), limit);
}

/** Terms are weighed within the scope, so what other projects store changes nothing here. */
async function rankByText({ tx, terms, filter }: Search, scope: Scope, limit: number): Promise<Ranked[]> {
  const holders = await tx.lookUp(terms, labelsOf(scope).at(-1));
  if (holders.every((seqs) => seqs.length === 0)) return [];
  const [size] = await tx.all<{ total: number }>(
    sql`select cast(count(*) as integer) as total from memories where ${within(scope)}`,
  );
  const total = size?.total ?? 0;
  const weights = holders.map(({ length }) => rarity(length, total));

  const candidates: { seq: number; id: string; terms: string }[] = [];
  const likeliest = byWeightOfTerms(holders, weights);
  for (let at = 0; at < likeliest.length && candidates.length < MOST_HITS; at += MOST_HITS) {
    // The `case` keeps the query planner from scanning the whole scope instead of these few rows.
    const batch = sql`seq ${among(likeliest.slice(at, at + MOST_HITS))}`;
    const where = allOf(batch, sql`case when ${within(scope)} then true else false end`, filter);
    candidates.push(...(await tx.all<(typeof candidates)[0]>(sql`select seq, id, terms from memories where ${where}`)));
  }
  const scores = scoreTexts(
    candidates.map((candidate) => candidate.terms.split(" ")),
    new Map(terms.map((term, at) => [term, weights[at] ?? 0])),
  );
  return best(
    candidates.map(({ seq, id }, at) => ({ seq, id, score: scores[at] ?? 0 })),
    limit,
  );
}

/** A rough ranking from the index alone: rarest terms first, then newest. Only the top of it is read and scored. */
function byWeightOfTerms(holders: number[][], weights: number[]): number[] {
  const sums = new Map<number, number>();
  for (const [at, seqs] of holders.entries()) {
    for (const seq of seqs) sums.set(seq, (sums.get(seq) ?? 0) + (weights[at] ?? 0));
  }
  return [...sums].sort((a, b) => b[1] - a[1] || b[0] - a[0]).map(([seq]) => seq);
}
