import type { Json, JsonObject } from "../../base/json.ts";

export const ENGINES = ["sqlite", "postgresql", "mariadb"] as const;
export type Engine = (typeof ENGINES)[number];

/** SQL in the engine's own placeholder style. */
export interface Statement {
  text: string;
  values: Json[];
  /** The text may hold several statements and takes no values. Its rows are passed over. */
  script?: boolean;
}

export interface SqlResult {
  columns: string[];
  rows: JsonObject[];
  affected: number;
  insertId: Json;
}

export const WRITING_VERBS = ["INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"];
export const NO_RESULT: SqlResult = { columns: [], rows: [], affected: 0, insertId: null };

export function script(text: string): Statement {
  return { text, values: [], script: true };
}

/** Works out a statement's result from the rows that it returned. `verb` is the statement's first word. */
export function withRows(verb: string, columns: string[], rows: JsonObject[]): SqlResult {
  const [key] = verb === "INSERT" ? Object.values(rows.at(-1) ?? {}) : [];
  const affected = WRITING_VERBS.includes(verb) ? rows.length : 0;
  return { columns, rows, affected, insertId: Number.isInteger(key) ? Number(key) : null };
}
