// Tells a test that was renamed or moved from one that has gone while another came.
import type { TestId } from "./results.ts";

/** Past this many pairs only whole names are compared, and the rest are left to a person. */
const MOST_PAIRS = 250_000;

type Read = (file: string) => Promise<string | undefined>;

/** The tests of `gone` that have not come back with the same name or the same body. Each of `come` pairs with one at most. */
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

/** The indented source after a test's title. For one case of a table, the name of the case comes first. */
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
