import { isJsonObject, type Json, type JsonObject } from "../../engine/json.ts";
import { listNames } from "../../engine/text.ts";
import { messageOf } from "../../support/errors.ts";
import type { Secrets } from "../../support/secrets.ts";
import type { Change } from "../audit.ts";
import { categoryIds } from "../categories.ts";
import { checked } from "../check.ts";
import { Refusal } from "../errors.ts";
import { findPlaces, type Link, linkRow, type Place } from "../graph/places.ts";
import { attach } from "../graph/write.ts";
import { idOf } from "../ids.ts";
import { idsWhere, insertMemory, type NewMemory } from "../memories.ts";
import { type FullScope, saveScope, within } from "../scope.ts";
import { insertIfNew, insertInto, type Row, sql } from "../store/sql.ts";
import { HEADER, LINES } from "./format.ts";

type Kind = keyof typeof LINES;
export type Imported = Record<Kind | "present", number>;

type MemoryLine = Pick<NewMemory, "id" | "content" | "state" | "tier" | "authority" | "confidence"> & {
  scope: FullScope;
  categories: string[];
  created_at?: string;
  retrieval_count?: number;
  retrieved_at?: string;
  metadata?: JsonObject;
  embedding?: { model: string; vector: string };
};
type PlaceLine = Omit<Place, "scope_id" | "palace"> & {
  scope: FullScope;
  attachments: { memory_id: string; confidence: number }[];
};

/** Each says whether the line was new to the store. */
const IMPORTERS: Record<Kind, (change: Change, line: never) => Promise<boolean>> = {
  memory: importMemory,
  place: importPlace,
  link: importLink,
  audit: async ({ tx }, line: Row) =>
    (await tx.run(insertIfNew("audit", { ...line, metadata: JSON.stringify(line.metadata) }))) > 0,
};

/** Adds what the store lacks, and leaves what it has as it is. One bad line refuses the whole file. */
export async function importLines(change: Change, lines: AsyncIterable<string>, secrets: Secrets): Promise<Imported> {
  const counts = { memory: 0, place: 0, link: 0, audit: 0, present: 0 };
  let number = 0;
  let begun = false;
  for await (const text of lines) {
    number++;
    if (!text.trim()) continue;
    try {
      const value = secrets.mask<Json>(JSON.parse(text));
      if (begun) counts[await importLine(change, value)]++;
      else checkHeader(value);
      begun = true;
    } catch (error) {
      throw new Error(`Line ${number}: ${error instanceof Refusal ? error.reason : messageOf(error)}`);
    }
  }
  if (!begun) throw new Error("The file is empty.");
  return counts;
}

function checkHeader(value: Json): void {
  if (!isJsonObject(value) || value.format !== HEADER.format) {
    throw new Error(`An export begins with ${JSON.stringify(HEADER)}.`);
  }
  if (value.version !== HEADER.version) {
    throw new Error(`This release reads version ${HEADER.version}, not ${value.version}. Upgrade Stepgate.`);
  }
}

async function importLine(change: Change, value: Json): Promise<keyof Imported> {
  const kinds = Object.keys(LINES) as Kind[];
  const kind = kinds.find((name) => isJsonObject(value) && value.kind === name);
  if (!kind) throw new Error(`kind must be ${listNames(kinds, "or")}.`);
  const { kind: _, ...line } = checked<JsonObject>(LINES[kind], value, "The line");
  return (await IMPORTERS[kind](change, line as never)) ? kind : "present";
}

async function importMemory({ tx, now, audit }: Change, line: MemoryLine): Promise<boolean> {
  const { scope, categories, retrieval_count, retrieved_at = now, metadata, embedding, ...columns } = line;
  if ((await idsWhere(tx, sql`memories`, sql`id = ${line.id}`)).length > 0) return false;
  const { created_at = now } = columns;
  const memory = { state_since: created_at, ...columns, created_at, metadata: JSON.stringify(metadata) ?? null };
  const seq = await insertMemory(tx, scope, memory, {
    categoryIds: await categoryIds(tx, "record", categories, true),
    embedding: embedding && { ...embedding, vector: Buffer.from(embedding.vector, "base64") },
  });
  if (retrieval_count) await tx.run(insertInto("retrievals", { seq, retrieval_count, retrieved_at }));
  audit("IMPORTED", [line.id]);
  return true;
}

async function importPlace({ tx, audit }: Change, { scope, attachments, ...place }: PlaceLine): Promise<boolean> {
  const scope_id = await saveScope(tx, scope);
  requireId(place.id, idOf("place", scope_id, place.entity_type, place.name), "scope, type and name");
  const isNew = (await tx.run(insertIfNew("places", { ...place, scope_id }))) > 0;
  for (const { memory_id, confidence } of attachments) {
    const found = await idsWhere(tx, sql`memories`, sql`id = ${memory_id} and ${within(scope)}`);
    if (found.length === 0) throw new Error(`attachments: there is no memory ${memory_id} in this place's scope.`);
    await attach(tx, place.id, memory_id, confidence);
  }
  if (isNew) audit("IMPORTED", [place.id]);
  return isNew;
}

async function importLink({ tx, audit }: Change, link: Link): Promise<boolean> {
  const ends = [link.source_entity_id, link.target_entity_id];
  requireId(link.id, idOf("link", ...ends, link.relation_type), "ends and type");
  const palaces = new Set<string>();
  for (const id of ends) {
    const [place] = await findPlaces(tx, sql`id = ${id}`);
    if (!place) throw new Error(`There is no place ${id}.`);
    if (palaces.add(place.palace).size > 1) throw new Error("A link cannot join two palaces.");
  }
  const isNew = (await tx.run(insertIfNew("links", linkRow(link)))) > 0;
  if (isNew) audit("IMPORTED", [link.id]);
  return isNew;
}

function requireId(given: string, expected: string, parts: string): void {
  if (given !== expected) throw new Error(`id follows from the ${parts}, so it must be ${expected}.`);
}
