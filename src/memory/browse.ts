import { type Found, loadMemories } from "./memories.ts";
import type { Scope } from "./request.ts";
import { within } from "./scope.ts";
import { standingAt } from "./search/filter.ts";
import { searchLanes } from "./search/lane.ts";
import { termsOf } from "./search/terms.ts";
import { embedAll } from "./search/vectors.ts";
import type { Memory } from "./service.ts";
import { sql } from "./store/sql.ts";

/** A search for a person. The scope may be partial, no text gives the newest memories, and no retrieval is counted. */
export async function browse(memory: Memory, text: string, scope: Scope, limit: number): Promise<Found[]> {
  const [embedding] = text ? await embedAll([text], memory.settings, memory.log) : [];
  const filter = standingAt({}, new Date().toISOString());
  return memory.read(async (tx) => {
    const found: { seq: number }[] = text
      ? await searchLanes({ tx, terms: [...new Set(termsOf(text))], embedding, filter }, scope, limit)
      : await tx.all(
          sql`select seq from memories where ${within(scope)} and ${filter} order by seq desc limit ${limit}`,
        );
    const seqs = found.map(({ seq }) => seq);
    return loadMemories(tx, seqs);
  });
}
