import { LRUCache } from "lru-cache";
import { lex } from "./lexer.ts";
import { statements } from "./statements.ts";
import type { Statement } from "./tree.ts";

const cache = new LRUCache<string, Statement[]>({
  maxSize: 1_000_000,
  sizeCalculation: (_, template) => template.length + 1,
  memoMethod: (template) => statements(lex(template)),
});

/** Whether a string has a tag that opens and closes. Any other string is left exactly as it is. */
export function isTemplate(text: string): boolean {
  const encloses = (open: string, close: string): boolean => {
    const start = text.indexOf(open);
    return start >= 0 && text.includes(close, start + 2);
  };
  return encloses("{{", "}}") || encloses("{%", "%}");
}

export function parse(template: string): Statement[] {
  return cache.memo(template);
}

export function isLoneExpression(text: string): boolean {
  return text.startsWith("{{") && text.endsWith("}}") && !/\{\{|\}\}/.test(text.slice(2, -2));
}
