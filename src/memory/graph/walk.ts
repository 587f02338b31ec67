import { among, type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";
import { findLinks, findPlaces, type Link, type Place } from "./places.ts";

export interface Bounds {
  /** Which links may be followed. */
  links: Sql;
  admits(place: Place): boolean;
  hops: number;
  nodes: number;
  /** The walk ends once it has reached this place. */
  goal?: string;
}

export interface Walk {
  /** In the order in which they were reached, each with the link that first led to it. */
  reached: Map<string, { place: Place; via?: Link }>;
  links: Map<string, Link>;
  expanded: number;
  /** Links that were not followed because of the limit on nodes. */
  pruned: Set<string>;
  /** The places that `admits` refused, and the links to them. */
  dropped: { places: Set<string>; links: Set<string> };
}

/** Goes breadth first, along links in both directions. */
export async function walk(tx: Transaction, start: Place, bounds: Bounds): Promise<Walk> {
  const { reached, links, pruned, dropped }: Omit<Walk, "expanded"> = {
    reached: new Map([[start.id, { place: start }]]),
    links: new Map(),
    pruned: new Set(),
    dropped: { places: new Set(), links: new Set() },
  };
  let expanded = 0;
  let frontier = [start.id];
  for (let hop = 0; hop < bounds.hops && frontier.length > 0 && !reached.has(bounds.goal ?? ""); hop++) {
    const near = new Set(frontier);
    const farEnd = (link: Link): string =>
      link[near.has(link.source_entity_id) ? "target_entity_id" : "source_entity_id"];
    const outward = await findLinks(tx, sql`${touching(frontier)} and ${bounds.links}`);
    const ends = await findPlaces(tx, sql`id ${among(outward.map(farEnd))}`);
    const places = new Map(ends.map((place) => [place.id, place]));
    expanded += frontier.length;
    frontier = [];
    for (const link of outward) {
      const id = farEnd(link);
      const place = places.get(id);
      if (!place || !bounds.admits(place)) {
        dropped.places.add(id);
        dropped.links.add(link.id);
      } else if (reached.has(id)) {
        links.set(link.id, link);
      } else if (reached.size < bounds.nodes || id === bounds.goal) {
        reached.set(id, { place, via: link });
        links.set(link.id, link);
        frontier.push(id);
      } else {
        pruned.add(link.id);
      }
    }
  }
  return { reached, links, expanded, pruned, dropped };
}

/** The shortest way from the start of a walk to a place, which is empty if the walk did not reach it. */
export function routeTo({ reached }: Walk, goal: string): { places: Place[]; links: Link[] } {
  const route = { places: [] as Place[], links: [] as Link[] };
  let step = reached.get(goal);
  while (step) {
    const { place, via } = step;
    route.places.unshift(place);
    if (via) route.links.unshift(via);
    step = via && reached.get(via.source_entity_id === place.id ? via.target_entity_id : via.source_entity_id);
  }
  return route;
}

function touching(places: string[]): Sql {
  return sql`(source_entity_id ${among(places)} or target_entity_id ${among(places)})`;
}
