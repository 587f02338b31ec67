import { head } from "../base/text.ts";
import type { Change } from "./audit.ts";
import type { Authority, Maintenance, Scope, State } from "./request.ts";
import type { Changes } from "./results.ts";
import { DEFAULT_DECAY } from "./schema.ts";
import { within } from "./scope.ts";
import { sql, update } from "./store/sql.ts";
import { daysBetween } from "./time.ts";

const WEIGHTS: Record<Authority, number> = {
  USER_VALIDATED: 1,
  CURRENT_SOURCE: 0.8,
  HISTORICAL_SOURCE: 0.5,
  COMMUNITY_SUMMARY: 0.4,
  AGENT: 0.3,
  EXTRACTED: 0.3,
};
const FLOOR = { duringGrace: 0.4, validated: 0.5 };
const CANDIDATE_LENGTH = 500;
const NOT_RETIRED = sql`state in ('ACTIVE', 'QUARANTINED', 'FLAGGED')`;

interface Usage {
  seq: number;
  authority: Authority;
  created_at: string;
  /** When its source and path were first stored in the palace. */
  first_seen: string | null;
  retrieval_count: number | null;
  retrieved_at: string | null;
}

interface Scored {
  memory_id: string;
  content: string;
  relevance_score: number;
  authority: Authority;
  lifecycle_state: State;
  retrieved_at: string | null;
}

export async function decayScan({ tx, now }: Change, scope: Scope, options: Maintenance): Promise<Changes> {
  const rate = options.decay_rate_per_day > 0 ? options.decay_rate_per_day : DEFAULT_DECAY.rate;
  const graceDays = options.grace_period_days > 0 ? options.grace_period_days : DEFAULT_DECAY.graceDays;
  const memories = await tx.all<Usage>(sql`
    select seq, authority, created_at, first_seen, retrieval_count, retrieved_at
    from memories join scopes using (scope_id) left join retrievals using (seq) left join (
      select palace, source, path, min(created_at) as first_seen from memories join scopes using (scope_id)
      where ${within({ palace: scope.palace })} and source is not null and path is not null
      group by palace, source, path
    ) as origins using (palace, source, path)
    where ${within(scope)} and ${NOT_RETIRED}`);
  let below = 0;
  for (const memory of memories) {
    const relevance = relevanceOf(memory, now, rate, graceDays);
    await tx.run(update("memories", { relevance }, sql`seq = ${memory.seq}`));
    if (relevance < DEFAULT_DECAY.archiveBelow) below++;
  }
  return { assessed_count: memories.length, below_threshold_count: below };
}

function relevanceOf(memory: Usage, now: string, rate: number, graceDays: number): number {
  const { authority, created_at, first_seen, retrieval_count, retrieved_at } = memory;
  const pastGrace = daysBetween(created_at, now) - graceDays;
  const inGrace = pastGrace <= 0;
  const idle = retrieved_at ? daysBetween(retrieved_at, now) : pastGrace;
  const trust = 0.5 * WEIGHTS[authority] * Math.exp(-0.001 * daysBetween(first_seen ?? now, now));
  const use = Math.min(0.1 * (retrieval_count ?? 0), 1);
  const floor = Math.max(inGrace ? FLOOR.duringGrace : 0, authority === "USER_VALIDATED" ? FLOOR.validated : 0);
  return Math.min(1, Math.max(floor, trust + use - (inGrace ? 0 : rate * idle)));
}

/** Changes nothing: it names what could be archived, and what a person should look at. */
export async function pruneCandidates({ tx, now }: Change, scope: Scope, options: Maintenance): Promise<Changes> {
  const scored = await tx.all<Scored>(sql`
    select id as memory_id, content, relevance as relevance_score, authority, state as lifecycle_state, retrieved_at
    from memories left join retrievals using (seq)
    where ${within(scope)} and ${NOT_RETIRED} and authority <> 'USER_VALIDATED' and relevance < ${options.review_threshold}
    order by relevance, seq`);
  const citations = new Map<string, number>();
  for (const { evidence } of await tx.all<{ evidence: string }>(
    sql`select evidence from links where evidence <> '[]'`,
  )) {
    for (const id of JSON.parse(evidence)) citations.set(id, (citations.get(id) ?? 0) + 1);
  }
  const archivable = ({ memory_id, relevance_score }: Scored): boolean =>
    relevance_score < options.auto_archive_threshold && !citations.has(memory_id);
  const needs_review = scored
    .filter((memory) => !archivable(memory))
    .map(({ retrieved_at, ...memory }) => ({
      ...memory,
      content: head(memory.content, CANDIDATE_LENGTH),
      entity_link_count: citations.get(memory.memory_id) ?? 0,
      days_since_retrieval: retrieved_at === null ? null : Math.floor(daysBetween(retrieved_at, now)),
    }));
  const auto_archive_ids = scored.filter(archivable).map(({ memory_id }) => memory_id);
  return { auto_archive_ids, needs_review, prune_candidates: needs_review };
}
