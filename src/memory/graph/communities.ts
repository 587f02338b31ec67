import { randomUUID } from "node:crypto";
import type { Change } from "../audit.ts";
import { archiveIds } from "../lifecycle.ts";
import { insertMemory } from "../memories.ts";
import type { Scope } from "../request.ts";
import type { Changes } from "../results.ts";
import { type FullScope, within } from "../scope.ts";
import { among, sql, update } from "../store/sql.ts";
import { findLinks, findPlaces, type Link, type Place } from "./places.ts";

const NAMES_IN_LABEL = 5;
const SUMMARY_CONFIDENCE = 0.8;

interface Attachment {
  place_id: string;
  memory_id: string;
  confidence: number;
}

/** A community is stored as one derived memory, its summary. Its members point to that. */
export async function refreshCommunities(change: Change, scope: Scope): Promise<Changes> {
  const compartments = await change.tx.all<FullScope>(
    sql`select palace, wing, room, compartment from scopes where ${within(scope)}`,
  );
  let [entity_count, community_count] = [0, 0];
  for (const compartment of compartments) {
    const communities = await refreshCompartment(change, compartment);
    entity_count += communities.flat().length;
    community_count += communities.length;
  }
  const diagnostics = { mode: "community_refresh", status: "completed", entity_count, community_count };
  return { communities_updated: community_count, diagnostics };
}

async function refreshCompartment(change: Change, scope: FullScope): Promise<Place[][]> {
  const { tx, now } = change;
  const attachments = await tx.all<Attachment>(sql`
    select place_id, memory_id, attachments.confidence from attachments join memories on id = memory_id
    where ${within(scope)} and state = 'ACTIVE' order by seq, place_id`);
  const attached = among([...new Set(attachments.map(({ place_id }) => place_id))]);
  const communities = componentsOf(
    await findPlaces(tx, sql`id ${attached}`),
    await findLinks(tx, sql`source_entity_id ${attached} and target_entity_id ${attached}`),
  );
  const members = membersOf(communities, attachments);
  const summaries = await tx.all<{ id: string; content: string; metadata: string }>(
    sql`select id, content, metadata from memories where ${within(scope)} and tier = 'derived' and state = 'ACTIVE'`,
  );
  const outdated = new Map(summaries.map(({ id, content, metadata }) => [id, content + metadata]));
  const unchanged = new Map([...outdated].map(([id, summary]) => [summary, id]));

  await tx.run(update("memories", { community_id: null }, sql`${within(scope)} and community_id is not null`));
  for (const places of communities) {
    const names = places.map(({ name }) => name).sort();
    const content = `Community: ${names.slice(0, NAMES_IN_LABEL).join(", ")}`;
    const parents = members.get(places) ?? [];
    const metadata = JSON.stringify({ member_count: places.length, parent_memory_ids: parents });
    const id = unchanged.get(content + metadata) ?? randomUUID();
    if (!outdated.delete(id)) {
      const kind = { tier: "derived", authority: "COMMUNITY_SUMMARY", confidence: SUMMARY_CONFIDENCE } as const;
      await insertMemory(tx, scope, {
        id,
        content,
        metadata,
        state: "ACTIVE",
        state_since: now,
        created_at: now,
        ...kind,
      });
      change.audit("CREATED", [id], { reason: "community_refresh" });
    }
    await tx.run(update("memories", { community_id: id }, sql`id ${among(parents)}`));
  }
  await archiveIds(change, [...outdated.keys()], "community_refresh");
  return communities;
}

function componentsOf(places: Place[], links: Link[]): Place[][] {
  const componentOf = new Map(places.map((place) => [place.id, [place]]));
  for (const link of links) {
    const ends = [link.source_entity_id, link.target_entity_id].map((id) => componentOf.get(id) ?? []);
    const [smaller = [], larger = []] = ends.sort((a, b) => a.length - b.length);
    if (smaller === larger) continue;
    for (const place of smaller) {
      larger.push(place);
      componentOf.set(place.id, larger);
    }
  }
  return [...new Set(componentOf.values())];
}

/** Each memory joins the community in which its attachments have the highest total confidence. */
function membersOf(communities: Place[][], attachments: Attachment[]): Map<Place[], string[]> {
  const communityOf = new Map(communities.flatMap((places) => places.map(({ id }) => [id, places] as const)));
  const pulls = new Map<string, Map<Place[], number>>();
  for (const { place_id, memory_id, confidence } of attachments) {
    const pull = pulls.get(memory_id) ?? new Map<Place[], number>();
    const community = communityOf.get(place_id) ?? [];
    pulls.set(memory_id, pull.set(community, (pull.get(community) ?? 0) + confidence));
  }
  const members = new Map(communities.map((places) => [places, [] as string[]]));
  for (const [memory, pull] of pulls) {
    const [strongest] = [...pull].reduce((best, other) => (other[1] > best[1] ? other : best));
    members.get(strongest)?.push(memory);
  }
  return members;
}
