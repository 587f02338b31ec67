import { type FullScope, labelsOf } from "../scope.ts";
import { termsOf } from "../search/terms.ts";
import { sql, update } from "./sql.ts";
import type { Transaction } from "./store.ts";

const PAGE = 500;

type Filed = FullScope & { seq: number; content: string; terms: string };

/** Files each memory under the terms that this release finds in it, where those differ from the stored ones. */
export async function refileMemories(tx: Transaction): Promise<void> {
  for (let last: number | undefined = 0; last !== undefined; ) {
    const page: Filed[] = await tx.all(sql`
      select seq, content, terms, palace, wing, room, compartment from memories join scopes using (scope_id)
      where seq > ${last} order by seq limit ${PAGE}`);
    for (const { seq, content, terms: stored, ...scope } of page) {
      const terms = termsOf(content);
      if (terms.join(" ") === stored) continue;
      await tx.run(update("memories", { terms: terms.join(" ") }, sql`seq = ${seq}`));
      await tx.unindex(seq, [...labelsOf(scope), ...new Set(stored.split(" "))]);
      await tx.index(seq, [...labelsOf(scope), ...new Set(terms)]);
    }
    last = page.at(-1)?.seq;
  }
}
