import { asDict, asIndex, isTruthy, itemsOf, lengthOf, optionalString } from "../coerce.ts";
import { fail } from "../errors.ts";
import { percentFormat } from "../format/percent.ts";
import { joinText, repeatText, rewrite, spendText } from "../limits.ts";
import { str } from "../print.ts";
import { lines, matches, replace, splitFromEnd } from "../split.ts";
import { capitalize, center, strip, substring } from "../strings.ts";
import type { Value } from "../values.ts";
import { type Builtins, builtins } from "./builtin.ts";
import { wrap } from "./wrap.ts";

/** Lets text filters take any value, by printing it first. */
export function onPrinted(filters: Builtins<string>): Builtins {
  return new Map(
    Array.from(filters, ([name, filter]) => [
      name,
      (value, args, named) => {
        const text = str(value);
        spendText(text.length);
        return filter(text, args, named);
      },
    ]),
  );
}

export const textFilters = onPrinted(
  builtins<string>({
    "string|safe": (text) => text,
    lower: (text) => text.toLowerCase(),
    upper: (text) => text.toUpperCase(),
    capitalize,
    title: (text) => rewrite(text, /[^-\s({[<]+/g, ([word]) => capitalize(word)),
    wordcount: (text) => BigInt(matches(text, /[\p{L}\p{N}_]+/gu, () => null).length),
    "trim(chars?)": (text, chars = null) => strip(text, optionalString(chars)),
    "center(width?)": (text, width = 80n) => center(text, asIndex(width), " "),
    "replace(old, new, count?)": (text, old, fresh, count = null) =>
      replace(text, str(old), str(fresh), asIndex(count ?? -1n)),
    "format(*args, **kwargs)": (text, args, named) => {
      if (asDict(named).isEmpty) return percentFormat(text, args);
      return itemsOf(args).length === 0
        ? percentFormat(text, named)
        : fail("format takes values by position or by name, not both");
    },
    "indent(width?, first?, blank?)": (text, width = 4n, first = false, blank = false) => {
      const margin = typeof width === "string" ? width : repeatText(" ", asIndex(width));
      const indented = (line: string, index: number): boolean =>
        index === 0 ? isTruthy(first) : line !== "" || isTruthy(blank);
      return joinText(
        lines(`${text}\n`).map((line, index) => (indented(line, index) ? margin + line : line)),
        "\n",
      );
    },
    "truncate(length?, killwords?, end?, leeway?)": (
      text,
      length = 255n,
      cutWords = false,
      end = "...",
      leeway = null,
    ) => {
      const room = asIndex(length) - lengthOf(end);
      if (room < 0) fail("the length is less than that of the ending");
      if (lengthOf(text) <= asIndex(length) + asIndex(leeway ?? 5n)) return text;
      const kept = substring(text, 0, room);
      return (isTruthy(cutWords) ? kept : splitFromEnd(kept, " ", 1)[0]) + str(end);
    },
    "wordwrap(width?, break_long_words?, wrapstring?, break_on_hyphens?)": wordwrap,
  }),
);

function wordwrap(
  text: string,
  width: Value = 79n,
  breakWords: Value = true,
  newline: Value = null,
  atHyphens: Value = true,
): string {
  const options = { width: asIndex(width), breakWords: isTruthy(breakWords), atHyphens: isTruthy(atHyphens) };
  if (options.width < 1) fail("the width must be at least 1");
  const separator = optionalString(newline) ?? "\n";
  return joinText(
    lines(text).map((line) => joinText(wrap(line, options), separator)),
    separator,
  );
}
