import { spend } from "../limits.ts";
import { matches } from "../split.ts";
import { countCharacters, substring } from "../strings.ts";

interface Options {
  width: number;
  breakWords: boolean;
  atHyphens: boolean;
}

const CHUNK = /[ \t]+|[^ \t]+/g;
// A word may also end after a hyphen that has two letters on each side, and around a dash written as "--".
const HYPHENATED_CHUNK =
  /[ \t]+|(?<=[\p{L}\d_!"'&.,?])-{2,9}(?=[\p{L}\d_])|[^ \t]+?(?:-(?<=\p{L}-?\p{L}-)(?=\p{L}-?\p{L})|(?=[ \t]|$)|(?<=[\p{L}\d_!"'&.,?])(?=-{2,9}[\p{L}\d_]))/gu;

/** Breaks one line into several, at the places Python's `textwrap` would. */
export function wrap(line: string, { width, breakWords, atHyphens }: Options): string[] {
  const waiting = matches(line, atHyphens ? HYPHENATED_CHUNK : CHUNK, ([chunk]) => chunk).reverse();
  const wrapped: string[] = [];
  while (waiting.length > 0) {
    spend();
    if (wrapped.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const taken: string[] = [];
    let room = width;
    for (let chunk = waiting.pop(); chunk !== undefined; chunk = waiting.pop()) {
      const length = countCharacters(chunk);
      if (length <= room || (!breakWords && taken.length === 0)) {
        taken.push(chunk);
        room -= length;
        continue;
      }
      const start = breakWords && length > width ? fitting(chunk, room, atHyphens) : undefined;
      if (start !== undefined) taken.push(start);
      waiting.push(chunk.slice(start?.length));
      break;
    }
    if (isBlank(taken.at(-1))) taken.pop();
    if (taken.length > 0) wrapped.push(taken.join(""));
  }
  return wrapped;
}

function isBlank(chunk: string | undefined): boolean {
  return chunk?.trim() === "";
}

/** The start of a word that is too long for any line. */
function fitting(word: string, room: number, atHyphens: boolean): string {
  const start = substring(word, 0, room);
  const hyphen = atHyphens ? start.lastIndexOf("-") : -1;
  return hyphen > 0 && /[^-]/.test(start.slice(0, hyphen)) ? start.slice(0, hyphen + 1) : start;
}
