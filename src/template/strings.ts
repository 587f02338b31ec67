// Python counts characters where JavaScript counts UTF-16 units. These functions bridge the two.
import { checkItemCount, repeatText, spend, spendText } from "./limits.ts";

/** Python's whitespace, for use inside a character class. */
export const SPACES = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";

const SPACE = new RegExp(`[${SPACES}]`);
const SURROGATE = /[\ud800-\udfff]/;
const PROBE_LENGTH = 16;

function widthAt(text: string, offset: number): number {
  return (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
}

export function countCharacters(text: string): number {
  spendText(text.length);
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count++;
  return count;
}

export function characters(text: string): string[] {
  checkItemCount(text.length);
  spend(text.length / 2);
  return [...text];
}

/** The characters from `start` up to `end`, neither of which is negative. */
export function substring(text: string, start: number, end: number): string {
  if (!SURROGATE.test(text)) return text.slice(start, end);
  const advance = (from: number, count: number): number => {
    let offset = from;
    for (let left = count; left > 0 && offset < text.length; left--) offset += widthAt(text, offset);
    return offset;
  };
  const first = advance(0, start);
  return text.slice(first, advance(first, end - start));
}

/** `indexOf` or `lastIndexOf`, with the work counted: a long needle can make the built-in search quadratic. */
export function search(text: string, needle: string, from = 0, direction: 1 | -1 = 1): number {
  const probe = needle.slice(0, PROBE_LENGTH);
  for (let offset = from; offset >= 0; offset += direction) {
    offset = direction > 0 ? text.indexOf(probe, offset) : text.lastIndexOf(probe, offset);
    spendText(needle.length);
    if (offset < 0 || text.startsWith(needle, offset)) return offset;
  }
  return -1;
}

/** Removes whitespace, or the given characters, from the ends of a text. */
export function strip(text: string, chars?: string, side?: "start" | "end"): string {
  spendText(text.length);
  const unwanted = chars === undefined ? undefined : new Set(characters(chars));
  const goes = (char: string): boolean => {
    spend(0.25);
    return unwanted ? unwanted.has(char) : SPACE.test(char);
  };
  let [start, end] = [0, text.length];
  while (side !== "end" && start < end && goes(text.slice(start, start + widthAt(text, start)))) {
    start += widthAt(text, start);
  }
  while (side !== "start" && start < end && goes(text.slice(end - widthAt(text, end - 2), end))) {
    end -= widthAt(text, end - 2);
  }
  return text.slice(start, end);
}

/** Fills a text out to `width`. `before` says how much of the missing room goes in front. */
export function pad(text: string, width: number, fill: string, before: (room: number) => number): string {
  const room = Math.max(0, width - countCharacters(text));
  return repeatText(fill, before(room)) + text + repeatText(fill, room - before(room));
}

export function capitalize(text: string): string {
  const width = widthAt(text, 0);
  return text.slice(0, width).toUpperCase() + text.slice(width).toLowerCase();
}

export function center(text: string, width: number, fill: string): string {
  // Python puts an odd space in front only when the width is odd as well.
  return pad(text, width, fill, (room) => Math.floor(room / 2) + (room & width & 1));
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}
