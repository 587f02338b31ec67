// Whether new lines still say what old ones did, in whatever layout, and with whatever has been added to their lists.
import type { TestLine } from "./test-lines.ts";

/** Past this many tries only whole lines are matched, and the rest are left to a person. */
const MOST_TRIES = 20_000_000;
/** A list of equal items can be read in many ways, and the earliest ones leave the most for what follows. */
const MOST_READINGS = 4;
/** Brackets in strings and in prose need never close. */
const MOST_NESTED = 30;
/** A formatter adds and drops these. It never adds or drops a `[`, so that one is a word too. */
const LAYOUT = new Set([",", "(", "call(", ")", "]", "{", "}"]);
/** A line that has gained one of these at an end may no longer decide anything. */
const CONJUNCTIONS = new Set<string | undefined>(["or", "and", "|", "&"]);

interface Bracket {
  token: string;
  /** The first word of its latest item. */
  item: number;
  isList: boolean;
}

interface Word {
  text: string;
  line: TestLine;
  brackets: Bracket[];
  /** Where the items of lists that begin with this word end. */
  itemEnds: number[];
}

export function wordsOf({ tokens }: TestLine): string[] {
  return tokens.filter((token) => !LAYOUT.has(token));
}

export function textOf(line: TestLine): string {
  return wordsOf(line).join(" ");
}

export function placeOf({ file, titles }: TestLine): string {
  return [file, ...titles].join("\0");
}

/** The old lines that the new ones do not say, or say only in a weaker form. One that is there twice must stay twice. */
export function notKept(old: TestLine[], now: TestLine[]): TestLine[] {
  const [missing, paired] = withoutEqual(old, now);
  if (missing.size === 0) return [];
  const [before, after] = [runningText(old), runningText(now)];
  const starts = new Map<string, number[]>();
  for (const [at, { text }] of after.entries()) add(starts, text, at);
  const used = new Set<string>();
  const budget = { tries: MOST_TRIES };
  return before.flatMap(({ line, text }, first) => {
    if (!missing.delete(line)) return [];
    const words = before.slice(first, first + wordsOf(line).length);
    const key = textOf(line);
    const hasGained = (at: number, was: number): boolean =>
      CONJUNCTIONS.has(after[at]?.text) && !CONJUNCTIONS.has(before[was]?.text);
    const isAt = (start: number): boolean =>
      (after[start]?.line.guards ?? 0) <= line.guards &&
      !hasGained(start - 1, first - 1) &&
      endsOf(words, after, start, budget).some(
        (end) =>
          !hasGained(end, first + words.length) && after.slice(start, end).some((word) => !paired.has(word.line)),
      );
    if (budget.tries <= 0) return line;
    const start = starts.get(text)?.find((at) => budget.tries-- > 0 && isAt(at) && !used.has(`${at} ${key}`));
    used.add(`${start} ${key}`);
    return start === undefined ? line : [];
  });
}

export function add<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** The old lines that have no equal, and the new ones that have. A test's own lines come first, so a loss is put down to the right one. */
export function withoutEqual(old: TestLine[], now: TestLine[]): [Set<TestLine>, Set<TestLine>] {
  const [missing, paired] = [new Set(old), new Set<TestLine>()];
  for (const where of [placeOf, () => ""]) {
    const keyOf = (line: TestLine): string => `${line.guards} ${textOf(line)}\0${where(line)}`;
    const free = new Map<string, TestLine[]>();
    for (const line of now.toReversed()) if (!paired.has(line)) add(free, keyOf(line), line);
    for (const line of missing) {
      const equal = free.get(keyOf(line))?.pop();
      if (!equal) continue;
      paired.add(equal);
      missing.delete(line);
    }
  }
  return [missing, paired];
}

/** The words of all the lines in a row. The arguments of a call are no list, since a new one may change what it asks. */
function runningText(lines: TestLine[]): Word[] {
  const words: Word[] = [];
  let brackets: Bracket[] = [];
  for (const line of lines)
    for (const token of line.tokens) {
      const [inner, closes] = [brackets.at(-1), /^[)\]}]$/.test(token)];
      if (inner && (closes || token === ",")) {
        inner.isList ||= !closes && inner.token !== "call(";
        if (inner.isList) words[inner.item]?.itemEnds.push(words.length);
        inner.item = words.length;
      }
      if (closes) brackets = brackets.slice(0, -1);
      const isWord = !LAYOUT.has(token);
      if (/[([{]$/.test(token))
        brackets = [...brackets.slice(-MOST_NESTED), { token, item: words.length + Number(isWord), isList: isWord }];
      if (isWord) words.push({ text: token, line, brackets, itemEnds: [] });
    }
  return words;
}

/** Where `wanted` can end in `text` if it begins at `start`. New items may stand between its words, but only in its own lists. */
function endsOf(wanted: Word[], text: Word[], start: number, budget: { tries: number }): number[] {
  let lasts = [start];
  for (let nth = 1; nth < wanted.length && lasts.length > 0; nth++) {
    const found = new Set<number>();
    for (const last of lasts) {
      const places = new Set([last + 1]);
      for (const at of places) {
        if (budget.tries-- <= 0) return [];
        for (const end of text[at]?.itemEnds ?? []) places.add(end);
        if (text[at]?.text !== wanted[nth]?.text) continue;
        if (at === last + 1 || wayBetween(text[last], text[at]) === wayBetween(wanted[nth - 1], wanted[nth]))
          found.add(at);
      }
    }
    lasts = [...found].slice(0, MOST_READINGS);
  }
  return lasts.map((last) => last + 1);
}

/** How many brackets close, and how many open. */
function wayBetween(from?: Word, to?: Word): string {
  const [left, right] = [from?.brackets ?? [], to?.brackets ?? []];
  const shared = left.filter((bracket) => right.includes(bracket)).length;
  return `${left.length - shared} ${right.length - shared}`;
}
