import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { listNames } from "../../base/text.ts";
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

interface Import extends Change {
  /** From the ids in the file to the stored ones. They differ if a name was edited, since an id is derived from names. */
  renamed: Map<string, string>;
}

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
const IMPORTERS: Record<Kind, (change: Import, line: never) => Promise<boolean>> = {
  memory: importMemory,
  place: importPlace,
  link: importLink,
  audit: importAudit,
};

/** Adds what the store lacks, and leaves what it has as it is. One bad line refuses the whole file. */
export async function importLines(change: Change, lines: AsyncIterable<string>, secrets: Secrets): Promise<Imported> {
  const counts = { memory: 0, place: 0, link: 0, audit: 0, present: 0 };
  const context = { ...change, renamed: new Map<string, string>() };
  let number = 0;
  let begun = false;
  for await (const text of lines) {
    number++;
    if (!text.trim()) continue;
    try {
      const value = secrets.mask<Json>(JSON.parse(text));
      if (begun) counts[await importLine(context, value)]++;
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
  if (Number(value.version) !== HEADER.version) {
    throw new Error(`This release reads version ${HEADER.version}, not ${value.version}. Upgrade Stepgate.`);
  }
}

async function importLine(change: Import, value: Json): Promise<keyof Imported> {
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

async function importPlace(
  { tx, audit, renamed }: Import,
  { scope, attachments, ...place }: PlaceLine,
): Promise<boolean> {
  const scope_id = await saveScope(tx, scope);
  const id = idOf("place", scope_id, place.entity_type, place.name);
  renamed.set(place.id, id);
  const isNew = (await tx.run(insertIfNew("places", { ...place, id, scope_id }))) > 0;
  for (const { memory_id, confidence } of attachments) {
    const found = await idsWhere(tx, sql`memories`, sql`id = ${memory_id} and ${within(scope)}`);
    if (found.length === 0) throw new Error(`attachments: there is no memory ${memory_id} in this place's scope.`);
    await attach(tx, id, memory_id, confidence);
  }
  if (isNew) audit("IMPORTED", [id]);
  return isNew;
}

async function importLink({ tx, audit, renamed }: Import, link: Link): Promise<boolean> {
  const end = async (field: "source_entity_id" | "target_entity_id"): Promise<Place> => {
    const [place] = await findPlaces(tx, sql`id = ${renamed.get(link[field]) ?? link[field]}`);
    if (!place) throw new Error(`${field}: there is no place ${link[field]}.`);
    return place;
  };
  const [source, target] = [await end("source_entity_id"), await end("target_entity_id")];
  if (source.palace !== target.palace) throw new Error("A link cannot join two palaces.");
  const id = idOf("link", source.id, target.id, link.relation_type);
  renamed.set(link.id, id);
  const row = linkRow({ ...link, id, source_entity_id: source.id, target_entity_id: target.id });
  const isNew = (await tx.run(insertIfNew("links", row))) > 0;
  if (isNew) audit("IMPORTED", [id]);
  return isNew;
}

async function importAudit({ tx, renamed }: Import, line: Row & { subject_id: string }): Promise<boolean> {
  const subject_id = renamed.get(line.subject_id) ?? line.subject_id;
  return (await tx.run(insertIfNew("audit", { ...line, subject_id, metadata: JSON.stringify(line.metadata) }))) > 0;
}
