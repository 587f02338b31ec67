// Tells a test that was renamed or moved from one that has gone while another came.
import { add, notKept, wordsOf } from "./kept-lines.ts";
import type { TestId } from "./results.ts";
import { type TestLine, testLinesOf, titlesIn } from "./test-lines.ts";

/** Past this many pairs only equal bodies are paired, and the rest are left to a person. */
const MOST_PAIRS = 2500;

type Read = (file: string) => Promise<string | undefined>;

interface Body {
  /** Which case it is, if its own title is made as it runs. */
  which: string;
  /** All that stands under those of its titles that the source spells out. */
  lines: TestLine[];
}

/** The tests of `gone` that have not come back with the same name, or with all of their body. Each of `come` pairs with one at most. */
export async function notRenamed<Test extends TestId>(
  gone: Test[],
  come: TestId[],
  read: { before: Read; after: Read },
): Promise<Test[]> {
  const [moved, others] = pairedBy(gone, come, ({ name }) => name);
  if (moved.length === 0 || others.length === 0) return moved;
  const bodies = new Map([...(await bodiesOf(moved, read.before)), ...(await bodiesOf(others, read.after))]);
  const [edited, free] = pairedBy(moved, others, (test) => {
    const body = bodies.get(test);
    return body && `${body.which}\0${body.lines.flatMap(wordsOf).join(" ")}`;
  });
  if (edited.length * free.length > MOST_PAIRS) return edited;
  return edited.filter((test) => {
    const at = free.findIndex((other) => hasGrownInto(bodies.get(test), bodies.get(other)));
    return at < 0 || free.splice(at, 1).length === 0;
  });
}

function hasGrownInto(old?: Body, now?: Body): boolean {
  if (!old || old.which !== now?.which) return false;
  const saysSomething = old.which !== "" || old.lines.some((line) => wordsOf(line).length > 0);
  return saysSomething && notKept(old.lines, now.lines).length === 0;
}

/** What is left of each list once those with the same mark are paired. */
function pairedBy<Test extends TestId>(
  gone: Test[],
  come: TestId[],
  markOf: (test: TestId) => string | undefined,
): [Test[], TestId[]] {
  const free = new Map<string | undefined, TestId[]>();
  for (const test of come) add(free, markOf(test), test);
  const left = gone.filter((test) => markOf(test) === undefined || !free.get(markOf(test))?.pop());
  return [left, [...free.values()].flat()];
}

async function bodiesOf(tests: TestId[], read: Read): Promise<[TestId, Body][]> {
  const byFile = new Map<string, TestId[]>();
  for (const test of tests) add(byFile, test.file, test);
  const bodies: [TestId, Body][] = [];
  for (const [file, own] of byFile) {
    const text = await read(file);
    if (!text) continue;
    const lines = testLinesOf({ file, text, isRun: true }, new Set(own.flatMap(({ name }) => titlesIn(name))));
    const spelled = new Set(lines.flatMap(({ titles }) => titles));
    for (const test of own) bodies.push([test, bodyOf(titlesIn(test.name), spelled, lines)]);
  }
  return bodies;
}

function bodyOf(titles: string[], spelled: Set<string>, lines: TestLine[]): Body {
  const [around, own = ""] = [titles.filter((title) => spelled.has(title)), titles.at(-1)];
  // pytest numbers a value that it cannot print by its row, and a new row moves those after it.
  const which = spelled.has(own) ? "" : own.replace(/^\w+\[.*/, (id) => id.replace(/^\w+|(?<=[a-z_])\d+\b/g, ""));
  const inside = lines.filter((line) => around.every((title) => line.titles.includes(title)));
  return { which, lines: inside };
}
