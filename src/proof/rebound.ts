// A line that is kept word for word asks something else if its names now stand for something else.
import { add, placeOf, textOf } from "./kept-lines.ts";
import type { Source, TestLine } from "./test-lines.ts";

const IMPORT = /(?:\bfrom|\bimport|\brequire\()\s*["']([^"'\n]+)|^\s*from (\S+) import |^\s*use ([\w:]+)/gm;
const MODULE_NAME = /([^/]+?)(?:\/(?:index|mod|__init__))?\.\w+$/;

/** The old lines before which a new assignment now overwrites a value that they read. */
export function overwritten(old: TestLine[], now: TestLine[]): TestLine[] {
  const wasSaid = new Set(old.map(textOf));
  const kept = new Map<string, TestLine[]>();
  for (const line of now) add(kept, keyOf(line), line);
  return old.filter((line) =>
    [...line.reads].some(([name, giver]) => {
      // A giver that was itself edited is judged as any other line.
      if (!kept.has(keyOf(giver))) return false;
      const givers = kept.get(keyOf(line))?.flatMap(({ reads }) => reads.get(name) ?? []) ?? [];
      const isNew = (other: TestLine): boolean => other.assigns.includes(name) && !wasSaid.has(textOf(other));
      return givers.some(isNew) && !givers.map(textOf).includes(textOf(giver));
    }),
  );
}

/** The imports that a test file has given up while it took to one of the `added` files of code. */
export function importsReplaced(before: Source, after: Source, added: string[]): string[] {
  const [old, now] = [importsOf(before), importsOf(after)];
  const modules = new Set(added.map((path) => MODULE_NAME.exec(path)?.[1]));
  const usesAdded = now.some((path) => !old.includes(path) && path.split(/[/.:]/).some((part) => modules.has(part)));
  const count = (paths: string[], wanted: string): number => paths.filter((path) => path === wanted).length;
  return usesAdded ? [...new Set(old)].filter((path) => count(now, path) < count(old, path)) : [];
}

function importsOf({ text }: Source): string[] {
  return [...text.matchAll(IMPORT)].map(([, quoted, dotted, used]) => quoted ?? dotted ?? used ?? "");
}

function keyOf(line: TestLine): string {
  return `${placeOf(line)}\0${textOf(line)}`;
}
