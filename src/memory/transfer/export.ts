import { type Row, sql, type Value } from "../store/sql.ts";
import { rowsOf, type Transaction } from "../store/store.ts";
import { HEADER } from "./format.ts";

/** Everything in the store, as lines of JSON in which each thing comes after those it refers to. */
export async function* exportLines(tx: Transaction): AsyncGenerator<string> {
  yield lineOf(HEADER);
  const memories = sql`memories join scopes using (scope_id) left join retrievals using (seq) left join embeddings using (seq)`;
  for await (const { seq = null, id, content, model, vector, terms, metadata, ...row } of rowsOf(tx, memories, "seq")) {
    const names = await tx.all<{ name: string }>(
      sql`select name from memory_categories join categories on id = category_id where seq = ${seq} order by id`,
    );
    yield lineOf({
      kind: "memory",
      id,
      content,
      ...scoped(row),
      categories: names.map(({ name }) => name),
      metadata: parsed(metadata),
      embedding: vector && { model, vector: (vector as Buffer).toString("base64") },
    });
  }
  for await (const { id = null, ...row } of rowsOf(tx, sql`places join scopes using (scope_id)`, "id")) {
    const attachments = await tx.all(
      sql`select memory_id, confidence from attachments where place_id = ${id} order by memory_id`,
    );
    yield lineOf({ kind: "place", id, ...scoped(row), attachments });
  }
  for await (const row of rowsOf(tx, sql`links`, "id")) {
    yield lineOf({ kind: "link", ...row, curated: Boolean(row.curated), evidence: parsed(row.evidence) });
  }
  for await (const { seq, ...row } of rowsOf(tx, sql`audit`, "seq")) {
    yield lineOf({ kind: "audit", ...row, metadata: parsed(row.metadata) });
  }
}

function scoped({ scope_id, palace, wing, room, compartment, ...rest }: Row): object {
  return { scope: { palace, wing, room, compartment }, ...rest };
}

function parsed(json: Value | undefined): unknown {
  return typeof json === "string" ? JSON.parse(json) : null;
}

function lineOf(members: object): string {
  const json = JSON.stringify(Object.fromEntries(Object.entries(members).filter(([, value]) => value !== null)));
  // Some readers, such as readline from Node 24 on, end a line at these two characters.
  return `${json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}
