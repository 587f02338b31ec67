// The tests that stand in a file of code: Python's and Rust's documented examples, and Rust's unit tests.
import { joinRust, lengthOfBlock, splitRust } from "./rust-tests.ts";

/** A part of a source that belongs to one `item`, which has no name if it is the whole file. */
interface Span {
  item: string;
  start: number;
  text: string;
}

const PYTHON_DOCS =
  /(?:^(?:#.*\r?\n|\r?\n)*|\b(?:def|class) (?<item>\w+)(?:(?!:[ \t]*(?:#.*)?\r?\n|\b(?:def|class) )[\s\S]){0,2000}:.*\r?\n[ \t]+)(?<text>[ru]?(?<quotes>"""|''')[\s\S]*?\k<quotes>)/dg;
const RUST_DOCS =
  /^(?<text>(?:[ \t]*\/\/!.*\r?\n)+|(?:[ \t]*\/\/\/.*\r?\n)+(?=(?:[ \t]*#\[.*\r?\n)*(?<item>[^(<{=:;\r\n]*)))/dgm;
/** Up to the bracket that opens its body. */
const RUST_TEST = /^[ \t]*(?<text>#\[(?:\w+::)?test\b[^{]*?\bfn (?<item>\w+)[^{]*\{)/dgm;

export function mayHoldTests(path: string): boolean {
  return /\.(py|rs)$/.test(path);
}

/** The first source, with the tests of the second. */
export function withInlineTests(path: string, own: string, other: string): string {
  if (path.endsWith(".py")) return grafted(own, other, (source) => spansIn(source, PYTHON_DOCS), />>> /);
  const [ours, theirs] = [splitRust(own), splitRust(other)];
  const documented = grafted(ours.code, theirs.code, (source) => spansIn(source, RUST_DOCS), /```/);
  const code = grafted(documented, theirs.code, rustTestsIn, /test/);
  return ours.tests === theirs.tests ? code + ours.tests : joinRust(code, theirs.tests);
}

/** Takes the span of each item that both have, if either's is a test. Namesakes are paired in their order. */
function grafted(own: string, other: string, find: (source: string) => Span[], isTest: RegExp): string {
  const others = find(other);
  let [result, end] = ["", 0];
  for (const { item, start, text } of find(own)) {
    const at = others.findIndex((span) => span.item === item);
    const [wanted] = at < 0 ? [] : others.splice(at, 1);
    if (!wanted || start < end || !isTest.test(text + wanted.text)) continue;
    result += own.slice(end, start) + wanted.text;
    end = start + text.length;
  }
  return result + own.slice(end);
}

function spansIn(source: string, pattern: RegExp): Span[] {
  return [...source.matchAll(pattern)].map(({ groups, indices }) => ({
    item: groups?.item?.trim() ?? "",
    start: indices?.groups?.text?.[0] ?? 0,
    text: groups?.text ?? "",
  }));
}

function rustTestsIn(source: string): Span[] {
  return spansIn(source, RUST_TEST).map(({ item, start, text }) => {
    const body = start + text.length;
    return { item, start, text: source.slice(start, body + (lengthOfBlock(source.slice(body)) ?? 0)) };
  });
}
