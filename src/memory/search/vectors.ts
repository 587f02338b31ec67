import { head } from "../../base/text.ts";
import { mayBeCausedByContent } from "../../models/api.ts";
import { configuredEmbedder, MEMORY_PATIENCE_SECONDS } from "../../models/embeddings.ts";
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
const HARMLESS_TEXT = "memory";
const PAGE = 64;
const BYTES = Float32Array.BYTES_PER_ELEMENT;

/** `vector` is little-endian 32-bit floats. Only vectors of one model can be compared. */
export type Embedding = { model: string; vector: Buffer };

/**
 * One for each text, with a hole for a text that the service did not take. There are none if there is no embedding
 * profile or the service is down, since text search does not depend on it.
 */
export async function embedAll(
  texts: string[],
  settings: Settings,
  log: Log,
  signal?: AbortSignal,
): Promise<(Embedding | undefined)[]> {
  const patientUntil = Date.now() + MEMORY_PATIENCE_SECONDS * 1000;
  const doWithout = (error: unknown): [] => {
    signal?.throwIfAborted();
    log.warn(`The memory goes on without embeddings: ${messageOf(error)}`);
    return [];
  };
  const embed = async (some: string[], patience?: number): Promise<Embedding[]> => {
    const heads = some.map((text) => head(text, LONGEST_EMBEDDED));
    const reply = await configuredEmbedder(settings, patience)?.(heads, signal);
    return reply?.vectors.map((numbers) => ({ model: reply.model, vector: bytesOf(numbers) })) ?? [];
  };
  // With no retry, which would use up the time of the texts that follow.
  const offerOnce = async (text: string): Promise<Embedding | undefined> =>
    Date.now() < patientUntil ? (await embed([text], 0).catch(doWithout))[0] : undefined;
  try {
    return await embed(texts);
  } catch (error) {
    doWithout(error);
    // A service refuses a whole request for one text that it dislikes. If it takes a harmless one, each is offered alone.
    if (texts.length === 1 || !mayBeCausedByContent(error) || !(await offerOnce(HARMLESS_TEXT))) return [];
    const each: (Embedding | undefined)[] = [];
    for (const text of texts) each.push(await offerOnce(text));
    return each;
  }
}

function bytesOf(numbers: number[]): Buffer {
  const vector = Buffer.alloc(numbers.length * BYTES);
  for (const [at, number] of numbers.entries()) vector.writeFloatLE(number, at * BYTES);
  return vector;
}

/** A community's summary needs none, since it is compared by its members' vectors. */
export function withoutVectors(
  tx: Transaction,
  scope: Scope,
  after: number,
): Promise<{ seq: number; content: string }[]> {
  return tx.all(sql`
    select seq, content from memories join scopes using (scope_id) left join embeddings using (seq)
    where ${within(scope)} and seq > ${after} and vector is null
      and state <> 'ARCHIVED' and authority <> 'COMMUNITY_SUMMARY'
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
