import { type Engine, NO_RESULT, type SqlResult, type Statement, script } from "./driver.ts";
import { assignParams, bind, type Params } from "./placeholders.ts";
import { type Token, tokenize } from "./tokens.ts";

/** What to run, and how to read what comes back. */
export interface SqlPlan {
  statements: Statement[];
  read(result: SqlResult): SqlResult & { count?: number };
}

export function planRaw(sql: string, params: Params | undefined, engine: Engine): SqlPlan {
  const tokens = tokenize(sql, engine);
  const parts = splitStatements(tokens);
  if (parts.length === 0) throw new Error("sql holds no statement.");
  const hasParams = Object.keys(params ?? {}).length > 0;
  // A server refuses an unbound placeholder by itself, where SQLite would bind null.
  const unbound = engine === "sqlite" ? tokens.filter(({ kind }) => kind !== "format") : [];
  const assigned = params && hasParams ? assignParams(tokens, params) : assignParams(unbound, []);
  const statements = parts.map((part) => bind(part, assigned, engine));

  if (parts.length > 1) {
    if (/^select$/i.test(tokens.find(({ kind }) => kind === "code")?.text ?? "")) {
      throw new Error("A SELECT must stand alone, since a script returns no rows. Move the rest to init_sql.");
    }
    // The engine splits a script better than we do: the body of a trigger holds semicolons too.
    return { statements: assigned.size > 0 ? statements : [script(sql)], read: () => NO_RESULT };
  }
  const isScript = !hasParams && tokens.some(({ kind }) => kind === "semicolon");
  return { statements, read: (result) => (isScript && result.columns.length === 0 ? NO_RESULT : result) };
}

function splitStatements(tokens: Token[]): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind === "semicolon") parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.some(({ kind }) => kind !== "blank"));
}
