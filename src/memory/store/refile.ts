import { type FullScope, labelsOf } from "../scope.ts";
import { termsOf } from "../search/terms.ts";
import { sql, update } from "./sql.ts";
import { rowsOf, type Transaction } from "./store.ts";

type Filed = FullScope & { seq: number; content: string; terms: string };

/** Indexes a memory again if this release finds other terms in it than the stored ones. */
export async function refileMemories(tx: Transaction): Promise<void> {
  for await (const row of rowsOf(tx, sql`memories join scopes using (scope_id)`, "seq")) {
    const { seq, content, terms: stored, ...scope } = row as Filed;
    const terms = termsOf(content);
    if (terms.join(" ") === stored) continue;
    await tx.run(update("memories", { terms: terms.join(" ") }, sql`seq = ${seq}`));
    await tx.unindex(seq, [...labelsOf(scope), ...new Set(stored.split(" "))]);
    await tx.index(seq, [...labelsOf(scope), ...new Set(terms)]);
  }
}
