// A test that asks less than it did still passes, so no result shows the loss. Only its text can.
import { clip } from "../base/text.ts";
import type { TestId } from "./results.ts";
import { type Source, type TestLine, testLinesOf, titlesIn } from "./test-lines.ts";

/** Lines times characters. Past this only whole lines are matched, and the rest are left to a person. */
const MOST_SEARCHED = 2e9;
/** A line that goes on with one of these may no longer decide anything. */
const CONJUNCTION = /^ (?:or|and|\| \||& &) /;
const MOST_QUOTED = 10;
const OUTSIDE_TESTS = "what its tests share";

export interface Loss extends TestId {
  message: string;
}

/**
 * The tests, helpers and fixtures that have lost a line. A line is not lost if it has only been moved, laid out anew or
 * made longer at an end. `tests` are those of both trees.
 */
export function lossesOfLines(before: Source[], after: Source[], tests: TestId[]): Loss[] {
  const titles = new Set(tests.flatMap(({ name }) => (name ? titlesIn(name) : [])));
  const linesOf = (sources: Source[]): TestLine[] => sources.flatMap((source) => testLinesOf(source, titles));
  // An editor's backup has every line of the old file, and runs none.
  const files = new Set(after.map(({ file }) => file));
  const originals = new Set(before.flatMap(({ file, text }) => (files.has(file) ? text : [])));
  const kept = after.filter(({ text, isRun }) => isRun || !originals.has(text));
  const byTest = new Map<string, TestLine[]>();
  for (const line of notWithin(...withoutEqual(linesOf(before), linesOf(kept))))
    add(byTest, [line.file, ...line.titles].join("\0"), line);
  return [...byTest.values()].map((lines) => {
    const [{ file, titles }] = lines as [TestLine];
    const quoted = lines.slice(0, MOST_QUOTED).map(({ text }) => clip(text.replace(/\p{Cc}/gu, " "), 200));
    return { file, name: titles.join(" > ") || OUTSIDE_TESTS, message: ["It no longer has:", ...quoted].join("\n") };
  });
}

export function isLossOf(test: TestId, { file, name }: Loss): boolean {
  return test.file === file && titlesIn(test.name).includes(name.split(" > ").at(-1) ?? "");
}

/** What is left of each list once equal lines are paired: within the same test first, so that a loss is put down to the right one. */
function withoutEqual(old: TestLine[], now: TestLine[]): [TestLine[], TestLine[]] {
  for (const placeOf of [({ file, titles }: TestLine) => [file, ...titles].join("\0"), () => ""]) {
    const keyOf = (line: TestLine): string => `${line.guards}${line.words}\0${placeOf(line)}`;
    const [free, paired] = [new Map<string, TestLine[]>(), new Set<TestLine | undefined>()];
    for (const line of now.toReversed()) add(free, keyOf(line), line);
    old = old.filter((line) => {
      const equal = free.get(keyOf(line))?.pop();
      paired.add(equal);
      return !equal;
    });
    now = now.filter((line) => !paired.has(line));
  }
  return [old, now];
}

/** The old lines whose words do not stand in a row among the new ones, or do so only in a weaker form. */
function notWithin(old: TestLine[], now: TestLine[]): TestLine[] {
  const text = `${now.map(({ words }) => words).join("")} `;
  if (old.length * text.length > MOST_SEARCHED) return old;
  const guardsAt = new Uint8Array(text.length);
  let end = 0;
  for (const { words, guards } of now) {
    guardsAt.fill(guards, end, end + words.length);
    end += words.length;
  }
  const searched = new Map<string, number>();
  return old.filter(({ words, guards }) => {
    let at = searched.get(words) ?? -1;
    const isWeaker = (): boolean =>
      (guardsAt[at] ?? 0) > guards || CONJUNCTION.test(text.slice(at + words.length, at + words.length + 5));
    do at = text.indexOf(`${words} `, at + 1);
    while (at >= 0 && isWeaker());
    if (at >= 0) searched.set(words, at);
    return at < 0;
  });
}

function add(groups: Map<string, TestLine[]>, key: string, line: TestLine): void {
  const group = groups.get(key);
  if (group) group.push(line);
  else groups.set(key, [line]);
}
