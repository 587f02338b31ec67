import { checkItemCount, joinText, spend, spendText } from "./limits.ts";
import { characters, SPACES, search } from "./strings.ts";

const WORD = new RegExp(`[^${SPACES}]+`, "g");
const LINE_BREAKS = "\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029";
const LINE = new RegExp(`(?!$)([^${LINE_BREAKS}]*)(?:\\r\\n|[${LINE_BREAKS}])?`, "g");

/** Splits at a separator that is not empty, at most `limit` times if that is not negative. */
export function split(text: string, separator: string, limit = -1): string[] {
  spendText(text.length);
  const parts: string[] = [];
  let start = 0;
  while (parts.length !== limit) {
    const end = search(text, separator, start);
    if (end < 0) break;
    checkItemCount(parts.push(text.slice(start, end)));
    start = end + separator.length;
  }
  parts.push(text.slice(start));
  return parts;
}

export function matches<T>(text: string, pattern: RegExp, pick: (match: RegExpExecArray) => T): T[] {
  spendText(text.length);
  return Array.from(text.matchAll(pattern), (match, index) => {
    spend(2);
    checkItemCount(index);
    return pick(match);
  });
}

export function lines(text: string, keepEnds = false): string[] {
  return matches(text, LINE, ([whole, line = ""]) => (keepEnds ? whole : line));
}

export function splitFromEnd(text: string, separator: string, limit: number): string[] {
  const parts: string[] = [];
  let end = text.length;
  while (parts.length !== limit) {
    const start = search(text, separator, end - separator.length, -1);
    if (start < 0) break;
    checkItemCount(parts.push(text.slice(start + separator.length, end)));
    end = start;
  }
  return [text.slice(0, end), ...parts.reverse()];
}

/** Splits at whitespace. After `limit` splits the rest stays whole. */
export function words(text: string, limit = -1): string[] {
  let count = 0;
  const all = matches(text, WORD, (match) => (count++ === limit ? text.slice(match.index) : match[0]));
  return limit < 0 ? all : all.slice(0, limit + 1);
}

export function lastWords(text: string, limit: number): string[] {
  const spans = matches(text, WORD, ({ 0: word, index }) => ({ word, end: index + word.length }));
  const kept = limit < 0 ? spans : spans.slice(-limit - 1);
  return kept.map(({ word, end }, index) =>
    index === 0 && kept.length === limit + 1 && limit >= 0 ? text.slice(0, end) : word,
  );
}

export function replace(text: string, old: string, fresh: string, count: number): string {
  if (old !== "") return joinText(split(text, old, count), fresh);
  const parts = ["", ...characters(text), ""];
  const changed = count < 0 ? parts.length : count + 1;
  return joinText(parts.slice(0, changed), fresh) + parts.slice(changed).join("");
}
