import { position } from "../access.ts";
import { asDict, asIndex, asString, isTruthy, itemsOf, optionalString } from "../coerce.ts";
import { fail, mention } from "../errors.ts";
import { braceFormat } from "../format/braces.ts";
import { character } from "../format/digits.ts";
import { joinText, repeatText, rewrite, spendText } from "../limits.ts";
import { lastWords, lines, replace, split, splitFromEnd, words } from "../split.ts";
import {
  capitalize,
  center,
  characters,
  countCharacters,
  isLower,
  isUpper,
  pad,
  SPACES,
  search,
  strip,
  substring,
} from "../strings.ts";
import { Dict, type Entry, isTuple, tuple, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";
import { encode } from "./bytes.ts";

const NOT_SPACE = new RegExp(`[^${SPACES}]`);

export const stringMethods = builtins<string>({
  capitalize,
  casefold: (text) => text.toUpperCase().toLowerCase(),
  lower: (text) => text.toLowerCase(),
  upper: (text) => text.toUpperCase(),
  swapcase: (text) =>
    rewrite(text, /(\p{Lu}+)|\p{Ll}+/gu, ([run, upper]) => (upper ? run.toLowerCase() : run.toUpperCase())),
  title,

  "strip(chars?)": (text, chars = null) => strip(text, optionalString(chars)),
  "lstrip(chars?)": (text, chars = null) => strip(text, optionalString(chars), "start"),
  "rstrip(chars?)": (text, chars = null) => strip(text, optionalString(chars), "end"),
  "removeprefix(prefix)": (text, affix) =>
    text.startsWith(asString(affix)) ? text.slice(asString(affix).length) : text,
  "removesuffix(suffix)": (text, affix) =>
    text.endsWith(asString(affix)) ? text.slice(0, text.length - asString(affix).length) : text,
  "center(width, fillchar?)": (text, width, fill = " ") => center(text, asIndex(width), filler(fill)),
  "ljust(width, fillchar?)": (text, width, fill = " ") => pad(text, asIndex(width), filler(fill), () => 0),
  "rjust(width, fillchar?)": (text, width, fill = " ") => pad(text, asIndex(width), filler(fill), (room) => room),
  "zfill(width)": (text, width) =>
    text.replace(/^[+-]?/, (sign) => sign + repeatText("0", asIndex(width) - countCharacters(text))),
  "expandtabs(tabsize?)": (text, size = 8n) => expandTabs(text, asIndex(size)),

  "split(sep?, maxsplit?)": (text, separator = null, limit = -1n) =>
    separator === null ? words(text, asIndex(limit)) : split(text, nonEmpty(separator), asIndex(limit)),
  "rsplit(sep?, maxsplit?)": (text, separator = null, limit = -1n) =>
    separator === null ? lastWords(text, asIndex(limit)) : splitFromEnd(text, nonEmpty(separator), asIndex(limit)),
  "splitlines(keepends?)": (text, keepEnds = false) => lines(text, isTruthy(keepEnds)),
  "partition(sep)": (text, separator) => {
    const [before = "", after] = split(text, nonEmpty(separator), 1);
    return tuple(after === undefined ? [text, "", ""] : [before, separator, after]);
  },
  "rpartition(sep)": (text, separator) => {
    const [before = "", after] = splitFromEnd(text, nonEmpty(separator), 1);
    return tuple(after === undefined ? ["", "", text] : [before, separator, after]);
  },
  "join(iterable)": (text, items) => joinText(itemsOf(items).map(asString), text),
  "replace(old, new, count?)": (text, old, fresh, count = -1n) =>
    replace(text, asString(old), asString(fresh), asIndex(count)),
  "format(*args, **kwargs)": (text, args, named) => braceFormat(text, itemsOf(args), asDict(named)),
  "format_map(mapping)": (text, named) => braceFormat(text, [], asDict(named)),
  "encode(encoding?, errors?)": (text, encoding = "utf-8", errors = "strict") =>
    encode(text, asString(encoding), asString(errors)),
  "maketrans(x, y?, z?)": (_, from, to = null, dropped = "") => translation(from, to, asString(dropped)),
  "translate(table)": (text, table) =>
    rewrite(text, /./gsu, ([char]) => {
      const found = asDict(table).get(codeOf(char));
      if (found === undefined) return char;
      return typeof found === "bigint" ? character(found) : asString(found ?? "");
    }),

  "startswith(prefix, start?, end?)": (text, prefix, ...bounds) =>
    hasAffix(within(text, bounds)?.part, prefix, "startsWith"),
  "endswith(suffix, start?, end?)": (text, suffix, ...bounds) =>
    hasAffix(within(text, bounds)?.part, suffix, "endsWith"),
  "find(sub, start?, end?)": (text, needle, ...bounds) => find(text, needle, bounds, 1) ?? -1n,
  "rfind(sub, start?, end?)": (text, needle, ...bounds) => find(text, needle, bounds, -1) ?? -1n,
  "index(sub, start?, end?)": (text, needle, ...bounds) => find(text, needle, bounds, 1) ?? notFound(needle),
  "rindex(sub, start?, end?)": (text, needle, ...bounds) => find(text, needle, bounds, -1) ?? notFound(needle),
  "count(sub, start?, end?)": (text, needle, ...bounds) => {
    const part = within(text, bounds)?.part;
    if (part === undefined) return 0n;
    return BigInt(needle === "" ? countCharacters(part) + 1 : split(part, asString(needle)).length - 1);
  },

  isalnum: without(/[^\p{L}\p{N}]/u),
  isalpha: without(/\P{L}/u),
  isdecimal: without(/\P{Nd}/u),
  isdigit: without(/[^\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]/u),
  isnumeric: without(/\P{N}/u),
  isspace: without(NOT_SPACE),
  isidentifier: without(/^[^\p{XID_Start}_]|\P{XID_Continue}/u),
  isascii: (text) => !/\P{ASCII}/u.test(text),
  isprintable: (text) => !/(?! )[\p{C}\p{Z}]/u.test(text),
  islower: isLower,
  isupper: isUpper,
  istitle: (text) => /\p{Cased}/u.test(text) && title(text) === text,
});

function without(unwanted: RegExp): (text: string) => boolean {
  return (text) => text !== "" && !unwanted.test(text);
}

function title(text: string): string {
  return rewrite(text, /\p{Cased}+/gu, ([word]) => capitalize(word));
}

function filler(fill: Value): string {
  return countCharacters(asString(fill)) === 1 ? asString(fill) : fail("the fill must be one character");
}

function nonEmpty(separator: Value): string {
  return asString(separator) || fail("the separator cannot be empty");
}

function expandTabs(text: string, size: number): string {
  let column = 0;
  return rewrite(text, /[\t\n\r]|[^\t\n\r]+/g, ([run]) => {
    const written = run === "\t" ? repeatText(" ", size > 0 ? size - (column % size) : 0) : run;
    column = run === "\n" || run === "\r" ? 0 : column + countCharacters(written);
    return written;
  });
}

function codeOf(char: Value): Value {
  return typeof char === "string" ? BigInt(char.codePointAt(0) ?? 0) : char;
}

function translation(from: Value, to: Value, dropped: string): Dict {
  if (to === null)
    return Dict.of(
      asDict(from)
        .entries()
        .map(([key, value]) => [codeOf(key), value]),
    );
  const [sources, targets] = [characters(asString(from)), characters(asString(to))];
  if (sources.length !== targets.length) fail("the two texts must have the same length");
  return Dict.of([
    ...sources.map((char, index): Entry => [codeOf(char), codeOf(targets[index] ?? null)]),
    ...characters(dropped).map((char): Entry => [codeOf(char), null]),
  ]);
}

/** The part of a text between optional bounds, unless they cross. */
function within(text: string, [from = null, to = null]: Value[]): { part: string; start: number } | undefined {
  if (from === null && to === null) return { part: text, start: 0 };
  const length = countCharacters(text);
  const [start, end] = [position(from, length, 0), position(to, length, length)];
  return start > end || asIndex(from ?? 0n) > length ? undefined : { part: substring(text, start, end), start };
}

function hasAffix(text: string | undefined, affixes: Value, method: "startsWith" | "endsWith"): boolean {
  return (isTuple(affixes) ? itemsOf(affixes) : [affixes]).map(asString).some((affix) => {
    spendText(affix.length);
    return text?.[method](affix);
  });
}

function find(text: string, needle: Value, bounds: Value[], direction: 1 | -1): bigint | undefined {
  const range = within(text, bounds);
  const offset = range ? search(range.part, asString(needle), direction > 0 ? 0 : range.part.length, direction) : -1;
  return range && offset >= 0 ? BigInt(range.start + countCharacters(range.part.slice(0, offset))) : undefined;
}

function notFound(needle: Value): never {
  return fail(`${mention(asString(needle))} is not in the text`);
}
