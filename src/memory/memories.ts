import type { Authority, State } from "./request.ts";
import { type FullScope, labelsOf, saveScope } from "./scope.ts";
import { termsOf } from "./search/terms.ts";
import type { Embedding } from "./search/vectors.ts";
import { among, insertInto, type Sql, sql } from "./store/sql.ts";
import type { Transaction } from "./store/store.ts";

/** The columns of a new memory. Those left out are null. */
export type NewMemory = {
  id: string;
  content: string;
  state: State;
  state_since: string;
  created_at: string;
  tier: "direct" | "derived";
  authority: Authority;
  confidence: number;
} & Record<string, string | number | null>;

export interface Found extends FullScope {
  seq: number;
  id: string;
  content: string;
  confidence: number;
  authority: Authority;
  path: string | null;
  source: string | null;
  created_at: string;
}

export type Hit = Pick<Found, "id" | "content" | "confidence" | "authority" | "path" | "source"> & {
  namespace: string;
  rrf_score?: number;
};

/** Stores a memory and makes it searchable. Gives its `seq`. */
export async function insertMemory(
  tx: Transaction,
  scope: FullScope,
  memory: NewMemory,
  { categoryIds = [], embedding }: { categoryIds?: string[]; embedding?: Embedding | undefined } = {},
): Promise<number> {
  const terms = termsOf(memory.content);
  const row = { ...memory, scope_id: await saveScope(tx, scope), terms: terms.join(" ") };
  const [{ seq }] = (await tx.all(sql`${insertInto("memories", row)} returning seq`)) as [{ seq: number }];
  await tx.index(seq, [...labelsOf(scope), ...new Set(terms)]);
  for (const category_id of categoryIds) await tx.run(insertInto("memory_categories", { seq, category_id }));
  if (embedding) await tx.run(insertInto("embeddings", { seq, ...embedding }));
  return seq;
}

export function findMemories(tx: Transaction, where: Sql): Promise<Found[]> {
  return tx.all(sql`
    select seq, id, content, confidence, authority, path, source, created_at, palace, wing, room, compartment
    from memories join scopes using (scope_id) where ${where}`);
}

/** The memories, in the order asked for. */
export async function loadMemories(tx: Transaction, seqs: number[]): Promise<Found[]> {
  const found = new Map((await findMemories(tx, sql`seq ${among(seqs)}`)).map((memory) => [memory.seq, memory]));
  return seqs.flatMap((seq) => found.get(seq) ?? []);
}

export function hitOf({ id, content, confidence, authority, path, source, wing }: Found): Hit {
  return { id, content, confidence, authority, path, source, namespace: wing };
}

export async function idsWhere(tx: Transaction, table: Sql, where: Sql): Promise<string[]> {
  return (await tx.all<{ id: string }>(sql`select id from ${table} where ${where} order by id`)).map(({ id }) => id);
}
