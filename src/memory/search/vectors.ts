import { head } from "../../base/text.ts";
import { configuredEmbedder } from "../../models/embeddings.ts";
import { messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import type { Settings } from "../../support/settings.ts";
import type { Scope } from "../request.ts";
import { within } from "../scope.ts";
import { type Sql, sql } from "../store/sql.ts";
import type { Transaction } from "../store/store.ts";
import { best, type Ranked } from "./ranking.ts";

/** Below this, two texts are taken to be unrelated. */
const LEAST_SIMILARITY = 0.3;
/** Embedding services refuse texts of more than about 8,000 tokens. */
const LONGEST_EMBEDDED = 8000;
const PAGE = 64;
const BYTES = Float32Array.BYTES_PER_ELEMENT;

/** `vector` is little-endian 32-bit floats. Only vectors of one model can be compared. */
export type Embedding = { model: string; vector: Buffer };

/** One for each text, or none if there is no embedding profile or it fails: text search does not depend on it. */
export async function embedAll(
  texts: string[],
  settings: Settings,
  log: Log,
  signal?: AbortSignal,
): Promise<Embedding[]> {
  try {
    const embedder = configuredEmbedder(settings);
    if (!embedder) return [];
    const { model, vectors } = await embedder(
      texts.map((text) => head(text, LONGEST_EMBEDDED)),
      signal,
    );
    return vectors.map((numbers) => {
      const vector = Buffer.alloc(numbers.length * BYTES);
      for (const [at, number] of numbers.entries()) vector.writeFloatLE(number, at * BYTES);
      return { model, vector };
    });
  } catch (error) {
    signal?.throwIfAborted();
    log.warn(`The memory goes on without embeddings: ${messageOf(error)}`);
    return [];
  }
}

/** A community's summary needs none, since it is compared by its members' vectors. */
export function withoutVectors(tx: Transaction, scope: Scope): Promise<{ seq: number; content: string }[]> {
  return tx.all(sql`
    select seq, content from memories join scopes using (scope_id) left join embeddings using (seq)
    where ${within(scope)} and vector is null and state <> 'ARCHIVED' and authority <> 'COMMUNITY_SUMMARY'
    order by seq limit ${PAGE}`);
}

export function comparableVectors(
  tx: Transaction,
  { model, vector }: Embedding,
  where: Sql,
): Promise<{ seq: number; id: string; vector: Buffer }[]> {
  return tx.all(sql`
    select seq, id, vector from memories join embeddings using (seq)
    where ${where} and model = ${model} and length(vector) = ${vector.length}`);
}

export async function rankByVector(tx: Transaction, query: Embedding, where: Sql, limit: number): Promise<Ranked[]> {
  const rows = await comparableVectors(tx, query, where);
  const scored = rows.map(({ seq, id, vector }) => ({ seq, id, score: similarity(query.vector, [vector]) }));
  return best(
    scored.filter(({ score }) => score >= LEAST_SIMILARITY),
    limit,
  );
}

/** The cosine between a vector and the centroid of some others. */
export function similarity(vector: Buffer, others: Buffer[]): number {
  let [product, own, theirs] = [0, 0, 0];
  for (let at = 0; at < vector.length; at += BYTES) {
    const value = vector.readFloatLE(at);
    let sum = 0;
    for (const other of others) sum += other.readFloatLE(at);
    product += value * sum;
    own += value * value;
    theirs += sum * sum;
  }
  return product / Math.sqrt(own * theirs) || 0;
}
