import type { Json, JsonObject } from "../../base/json.ts";
import { didYouMean, quote } from "../../base/text.ts";
import type { Engine, Statement } from "./driver.ts";
import { STYLES, type Token } from "./tokens.ts";

export type Params = Json[] | JsonObject;

/** The value for each placeholder. A text uses one style, so that PostgreSQL's `?` operator can stand beside another. */
export function assignParams(tokens: Token[], params: Params): Map<Token, Json> {
  const groups = STYLES.map((style) => tokens.filter(({ kind }) => kind === style)).filter((group) => group.length > 0);
  if (!Array.isArray(params)) {
    const named = tokens.filter(({ kind }) => kind === "named");
    if (named.length === 0 && groups.length > 0) throw new Error("params must be a list, or the placeholders :named.");
    return new Map(named.map((token) => [token, byName(nameOf(token), params)]));
  }
  const readings = groups.map(positionsOf);
  const reading = readings.find((positions) => countOf(positions) === params.length) ?? readings[0] ?? new Map();
  if (countOf(reading) !== params.length) {
    throw new Error(`The SQL takes ${countOf(reading)} parameter(s), but params holds ${params.length}.`);
  }
  return new Map([...reading].map(([token, position]) => [token, params[position] ?? null]));
}

/** Writes one statement with the engine's own placeholders. */
export function bind(tokens: Token[], assigned: Map<Token, Json>, engine: Engine): Statement {
  const values: Json[] = [];
  const numbers = new Map<string | Token, number>();
  const parts = tokens.map((token) => {
    const value = assigned.get(token);
    if (value === undefined) return token.text;
    // PostgreSQL infers a parameter's type from all its uses, so a repeated one must remain one.
    const repeatable = engine === "postgresql" && (token.kind === "named" || token.kind === "numbered");
    const key = repeatable ? token.text : token;
    const number = numbers.get(key) ?? values.push(value);
    numbers.set(key, number);
    // The spaces keep `LIMIT?` from becoming the name `LIMIT$1`.
    return engine === "postgresql" ? ` $${number} ` : "?";
  });
  return { text: parts.join(""), values };
}

function nameOf({ text }: Token): string {
  return text.startsWith("%") ? text.slice(2, -2) : text.slice(1);
}

function byName(name: string, params: JsonObject): Json {
  if (Object.hasOwn(params, name)) return params[name] ?? null;
  throw new Error(`params has no value for ${quote(name)}.${didYouMean(name, Object.keys(params))}`);
}

function positionsOf(group: Token[]): Map<Token, number> {
  const names = new Map([...new Set(group.map(nameOf))].map((name, position) => [name, position]));
  return new Map(
    group.map((token, index) => {
      if (token.kind === "named") return [token, names.get(nameOf(token)) ?? 0];
      const position = token.kind === "numbered" ? Number(nameOf(token)) - 1 : index;
      if (position < 0) throw new Error(`Placeholders count from 1, so ${token.text} has no value.`);
      return [token, position];
    }),
  );
}

function countOf(positions: Map<Token, number>): number {
  return [...positions.values()].reduce((count, position) => Math.max(count, position + 1), 0);
}
