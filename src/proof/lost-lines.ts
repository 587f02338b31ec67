// A test that asks less than it did still passes, so no result shows the loss. Only its text can.
import { clip } from "../base/text.ts";
import { add, notKept, placeOf, textOf, withoutEqual } from "./kept-lines.ts";
import type { TestId } from "./results.ts";
import { type Source, type TestLine, testLinesOf, titlesIn } from "./test-lines.ts";

const MOST_QUOTED = 10;
const OUTSIDE_TESTS = "what its tests share";
/** A snapshot is matched exactly, so it cannot ask less. The results show every change to what it says. */
const SNAPSHOT = /\.snap$|(^|\/)__snapshots__\//;

export interface Loss extends TestId {
  message: string;
}

export interface Edit extends Loss {
  /** Its lines have gone with nothing in their place, or are there and no longer count. */
  isCut: boolean;
}

type Result = TestId & { status?: string };

/** The tests, helpers and fixtures that have lost a line which used to run. `old` and `now` are the tests of the two trees. */
export function lossesOfLines(before: Source[], after: Source[], old: Result[], now: Result[] = []): Loss[] {
  const titles = titlesOf([...old, ...now]);
  // An editor's backup has every line of the old file, and runs none.
  const files = new Set(after.map(({ file }) => file));
  const originals = new Set(before.flatMap(({ file, text }) => (files.has(file) ? text : [])));
  const kept = after.filter(({ text, isRun }) => isRun || !originals.has(text));
  return byTest(notKept(linesOf(before, titles).filter(runIn(old)), linesOf(kept, titles).filter(runIn(now))));
}

/** The losses since a red step. One that is no cut may be the mending of a slip. */
export function editsOfLines(before: Source[], after: Source[], now: Result[]): Edit[] {
  const titles = titlesOf(now);
  const [was, is] = [linesOf(before, titles), linesOf(after, titles).filter(runIn(now))];
  const [fresh] = withoutEqual(is, was);
  const rewritten = new Set([...fresh].map(placeOf));
  const says = (line: TestLine, old: TestLine): boolean =>
    placeOf(line) === placeOf(old) && ` ${textOf(line)} `.includes(` ${textOf(old)} `);
  const isDisarmed = (old: TestLine): boolean =>
    is.filter((line) => says(line, old)).length >= was.filter((line) => says(line, old)).length;
  const lost = notKept(was, is);
  const cuts = new Set(lost.filter((line) => !rewritten.has(placeOf(line)) || isDisarmed(line)));
  return [
    ...byTest([...cuts]).map((loss) => ({ ...loss, isCut: true })),
    ...byTest(lost.filter((line) => !cuts.has(line))).map((loss) => ({ ...loss, isCut: false })),
  ];
}

export function isLossOf(test: TestId, { file, name }: Loss): boolean {
  return test.file === file && titlesIn(test.name).includes(name.split(" > ").at(-1) ?? "");
}

/** Some runners name no file. */
export function mayAffect(loss: Loss, test: TestId): boolean {
  return loss.name === OUTSIDE_TESTS || isLossOf({ ...test, file: test.file || loss.file }, loss);
}

function linesOf(sources: Source[], titles: Set<string>): TestLine[] {
  return sources.flatMap((source) => (SNAPSHOT.test(source.file) ? [] : testLinesOf(source, titles)));
}

function byTest(lost: TestLine[]): Loss[] {
  const groups = new Map<string, TestLine[]>();
  for (const line of lost) add(groups, placeOf(line), line);
  return [...groups.values()].map((lines) => {
    const [{ file, titles }] = lines as [TestLine];
    const quoted = lines.slice(0, MOST_QUOTED).map(({ text }) => clip(text.replace(/\p{Cc}/gu, " "), 200));
    return { file, name: titles.join(" > ") || OUTSIDE_TESTS, message: ["It no longer has:", ...quoted].join("\n") };
  });
}

/** The lines of a skipped test ask nothing, in either tree. */
function runIn(tests: Result[]): (line: TestLine) => boolean {
  const [had, ran] = [titlesOf(tests), titlesOf(tests.filter(({ status }) => status !== "skipped"))];
  return ({ titles }) => titles.every((title) => ran.has(title) || !had.has(title));
}

function titlesOf(tests: TestId[]): Set<string> {
  return new Set(tests.flatMap(({ name }) => (name ? titlesIn(name) : [])));
}
