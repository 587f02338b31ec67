import { lex } from "./lexer.ts";
import { statements } from "./statements.ts";
import type { Statement } from "./tree.ts";

const CACHED_CHARACTERS = 1_000_000;

const cache = new Map<string, Statement[]>();
let cachedCharacters = 0;

/** Whether a string has a tag that opens and closes. Any other string is left exactly as it is. */
export function isTemplate(text: string): boolean {
  const encloses = (open: string, close: string): boolean => {
    const start = text.indexOf(open);
    return start >= 0 && text.includes(close, start + 2);
  };
  return encloses("{{", "}}") || encloses("{%", "%}");
}

export function parse(template: string): Statement[] {
  const known = cache.get(template);
  if (known) return known;
  const parsed = statements(lex(template));
  cache.set(template, parsed);
  cachedCharacters += template.length;
  for (const oldest of cache.keys()) {
    if (cachedCharacters <= CACHED_CHARACTERS) break;
    cache.delete(oldest);
    cachedCharacters -= oldest.length;
  }
  return parsed;
}

export function isLoneExpression(text: string): boolean {
  return text.startsWith("{{") && text.endsWith("}}") && !/\{\{|\}\}/.test(text.slice(2, -2));
}
