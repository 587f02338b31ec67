// Tells a test that was renamed or moved from one that has gone while another came, and from one that was edited.
import type { TestId } from "./results.ts";

/** Past this many pairs only whole names are compared, and the rest are left to a person. */
const MOST_PAIRS = 250_000;
/** Each costs a search of its file. */
const MOST_BODIES = 5000;

type Read = (file: string) => Promise<string | undefined>;

/** Those of `gone` that none of `come` stands for. Each of the latter stands for one at most. */
export async function notRenamed<Test extends TestId>(
  gone: Test[],
  come: TestId[],
  read: { before: Read; after: Read },
): Promise<Test[]> {
  const [moved, others] = pairedBy(gone, come, ({ name }) => name);
  if (moved.length === 0 || others.length === 0 || moved.length * others.length > MOST_PAIRS) return moved;
  const bodies = new Map([...(await bodiesOf(moved, read.before)), ...(await bodiesOf(others, read.after))]);
  return pairedBy(moved, others, (test) => bodies.get(test))[0];
}

/** Those of `old` whose namesakes in `now` all have another body. The cases of one function count once. */
export async function withOtherBody(
  old: TestId[],
  now: TestId[],
  read: { before: Read; after: Read },
): Promise<TestId[]> {
  const names = new Set(now.map(({ name }) => name));
  const before = old.filter(({ name }) => names.has(name)).slice(0, MOST_BODIES);
  const wanted = new Set(before.map(({ name }) => name));
  const after = now.filter(({ name }) => wanted.has(name));
  const kept = new Set((await bodiesOf(after, read.after)).map(([{ name }, body]) => `${name}\0${body}`));
  const edited = new Map<string, TestId>();
  for (const [{ file, name }, body] of await bodiesOf(before, read.before)) {
    const whole = name.replace(/(?<=^\w+|::\w+)[/[].*$/, "");
    if (!kept.has(`${name}\0${body}`)) edited.set(`${file}\0${whole}`, { file, name: whole });
  }
  return [...edited.values()];
}

/** What is left of each list once those with the same mark are paired. */
function pairedBy<Test extends TestId>(
  gone: Test[],
  come: TestId[],
  markOf: (test: TestId) => string | undefined,
): [Test[], TestId[]] {
  const free = new Map<string | undefined, TestId[]>();
  for (const test of come) {
    const alike = free.get(markOf(test));
    if (alike) alike.push(test);
    else free.set(markOf(test), [test]);
  }
  const left = gone.filter((test) => markOf(test) === undefined || !free.get(markOf(test))?.pop());
  return [left, [...free.values()].flat()];
}

async function bodiesOf(tests: TestId[], read: Read): Promise<[TestId, string | undefined][]> {
  const lines = new Map<string, string[]>();
  for (const { file } of tests) if (!lines.has(file)) lines.set(file, (await read(file))?.split("\n") ?? []);
  return tests.map((test) => [test, bodyOf(test.name, lines.get(test.file) ?? [])]);
}

/** The source that follows a test's own title, for as long as it is indented, and the case of it that the name means. */
function bodyOf(name: string, lines: string[]): string | undefined {
  const last = name.split(/ > |::/).at(-1) ?? "";
  // A case of a Go table or of pytest's parameters is named after its function.
  const [, title = last, which = ""] = /^(\w+)([/[].*)$/.exec(last) ?? [];
  const declaration = new RegExp(`(["'\`]|(?:def|fn|func) )${title.replace(/\W/g, "\\$&")}["'\`(]`);
  const first = lines.findIndex((line) => declaration.test(line));
  const head = lines[first];
  if (head === undefined) return undefined;
  const depthOf = (line: string): number => (line.trim() ? line.search(/\S/) : Infinity);
  const end = lines.findIndex((line, at) => at > first && depthOf(line) <= depthOf(head));
  const body = [head.replace(declaration, ""), ...lines.slice(first + 1, end < 0 ? undefined : end)];
  return `${which} ${body.join("").replace(/[\s"'`;,]/g, "")}`;
}
