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
const PYTHON_EXAMPLE = /^[ \t]*>>> .*(?:\n.*\S.*)*/gm;
const RUST_EXAMPLE = /```[\s\S]*?```/g;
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

/** Of its documentation only the examples stay, and those only `withExamples`. */
export function withoutProse(path: string, source: string, withExamples: boolean): string {
  if (/\.(md|rst)$/.test(path)) return withExamples ? source : "";
  if (!mayHoldTests(path)) return source;
  const [docs, example] = path.endsWith(".py") ? [PYTHON_DOCS, PYTHON_EXAMPLE] : [RUST_DOCS, RUST_EXAMPLE];
  let [result, end] = ["", 0];
  for (const { start, text } of spansIn(source, docs)) {
    const examples = withExamples ? (text.replace(/^[ \t]*\/\/[/!]/gm, "").match(example) ?? []) : [];
    result += [source.slice(end, start), ...examples, ""].join("\n");
    end = start + text.length;
  }
  return result + source.slice(end);
}

/** For each item that both sources have, takes the other's span if either holds a test. Items of one name are paired in order. */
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
