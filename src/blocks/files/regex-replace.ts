import { runInNewContext } from "node:vm";
import { messageOf } from "../../support/errors.ts";
import { CONTROLS } from "./python-characters.ts";
import { compilePattern, type Pattern, type RegexFlag } from "./python-pattern.ts";

export const REGEX_SECONDS = 2;

type Part = (match: RegExpMatchArray) => string;

/** Python's `re.sub`, within a time limit. `checkSize` is told how long the result has grown. */
export function regexReplace(
  text: string,
  { pattern, replacement, flags = [] }: { pattern: string; replacement: string; flags?: RegexFlag[] },
  checkSize: (size: number) => void,
): string {
  return withinTimeLimit(() => {
    const { regex, groups } = compile(pattern, flags);
    const parts = parseReplacement(replacement, groups);
    let [result, end] = ["", 0];
    for (const match of text.matchAll(regex)) {
      // V8 tries assertions between the halves of a surrogate pair too.
      if ((text.codePointAt(match.index - 1) ?? 0) > 0xffff) continue;
      result += text.slice(end, match.index);
      for (const part of parts) {
        result += part(match);
        checkSize(result.length);
      }
      end = match.index + match[0].length;
    }
    return result + text.slice(end);
  });
}

function compile(pattern: string, flags: RegexFlag[]): Pattern {
  try {
    return compilePattern(pattern, flags);
  } catch (error) {
    // V8's message starts with the translated pattern, which the user never wrote.
    throw new Error(`Invalid pattern: ${messageOf(error).replace(/^Invalid regular expression: .*: /s, "")}.`);
  }
}

function parseReplacement(replacement: string, groups: Pattern["groups"]): Part[] {
  const pieces = replacement.matchAll(/\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-3][0-7]{2})|(\d\d?)|(.?))|[^\\]+/gs);
  return Array.from(pieces, ([written, named, octal, numbered, escaped]): Part => {
    const name = (named ?? numbered)?.replace(/^0+(?=\d)/, "");
    if (name === "0") return (match) => match[0];
    if (name !== undefined) {
      const key = groups.get(name);
      if (!key) throw new Error(`Invalid replacement: the pattern has no group ${name}.`);
      return (match) => match.groups?.[key] ?? "";
    }
    const text = octal ? String.fromCharCode(Number.parseInt(octal, 8)) : unescaped(written, escaped);
    return () => text;
  });
}

function unescaped(written: string, escaped: string | undefined): string {
  if (escaped === undefined) return written;
  const known = escaped === "\\" ? escaped : CONTROLS[escaped];
  if (!known && /^[a-z]?$/i.test(escaped)) throw new Error(`Invalid replacement: bad escape ${written}.`);
  return known ?? written;
}

/** A script's time-out is the only thing that interrupts a match on this thread. */
function withinTimeLimit(work: () => string): string {
  try {
    return runInNewContext("work()", { work }, { timeout: REGEX_SECONDS * 1000 });
  } catch (error) {
    // The time-out's error is made in the script's context, so it is no instance of our Error.
    if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error(`The pattern took more than ${REGEX_SECONDS} s. Look for nested repeats, such as (a+)+.`);
  }
}
