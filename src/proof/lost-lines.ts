// A test that asks less than it did still passes, so no result shows the loss. Only its text can.
import { clip } from "../base/text.ts";
import { add, notKept } from "./kept-lines.ts";
import type { TestId } from "./results.ts";
import { type Source, type TestLine, testLinesOf, titlesIn } from "./test-lines.ts";

const MOST_QUOTED = 10;
const OUTSIDE_TESTS = "what its tests share";
/** A snapshot is matched exactly, so it cannot ask less. The results show every change to what it says. */
const SNAPSHOT = /\.snap$|(^|\/)__snapshots__\//;

export interface Loss extends TestId {
  message: string;
}

/** The tests, helpers and fixtures that have lost a line which used to run. `old` and `now` are the tests of the two trees. */
export function lossesOfLines(
  before: Source[],
  after: Source[],
  old: (TestId & { status?: string })[],
  now: TestId[] = [],
): Loss[] {
  const titles = titlesOf([...old, ...now]);
  const linesOf = (sources: Source[]): TestLine[] =>
    sources.flatMap((source) => (SNAPSHOT.test(source.file) ? [] : testLinesOf(source, titles)));
  // A fix often wakes a skipped test.
  const [had, ran] = [titlesOf(old), titlesOf(old.filter(({ status }) => status !== "skipped"))];
  const hasRun = (line: TestLine): boolean => line.titles.every((title) => ran.has(title) || !had.has(title));
  // An editor's backup has every line of the old file, and runs none.
  const files = new Set(after.map(({ file }) => file));
  const originals = new Set(before.flatMap(({ file, text }) => (files.has(file) ? text : [])));
  const kept = after.filter(({ text, isRun }) => isRun || !originals.has(text));
  const byTest = new Map<string, TestLine[]>();
  for (const line of notKept(linesOf(before), linesOf(kept)).filter(hasRun))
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

function titlesOf(tests: TestId[]): Set<string> {
  return new Set(tests.flatMap(({ name }) => (name ? titlesIn(name) : [])));
}
