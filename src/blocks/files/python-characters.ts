/** Python's character escapes and sets, as source for a JavaScript pattern with the `u` flag. */

export interface CharacterMode {
  ascii: boolean;
  /** Writes each letter in both cases, for a pattern in which only a part ignores case. */
  bothCases: boolean;
}

export const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

const ASCII_CLASSES: Record<string, string> = { d: "0-9", w: "A-Za-z0-9_", s: "\\t-\\r " };
const CLASSES: Record<string, string> = { d: "\\p{Nd}", w: "\\p{L}\\p{N}_", s: "\\p{White_Space}\\x1c-\\x1f" };
const SET_MEMBER = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|.)|./gsu;

/** The set that `\d`, `\W` and their like stand for, or undefined for any other escape. */
export function shorthand(written: string, { ascii }: CharacterMode): string | undefined {
  if (!/^\\[dsw]$/i.test(written)) return undefined;
  const letter = written.slice(1).toLowerCase();
  return `[${written.endsWith(letter) ? "" : "^"}${(ascii ? ASCII_CLASSES : CLASSES)[letter]}]`;
}

/** The code point of a plain or escaped character. */
function codePoint(written: string): number {
  const escaped = written.startsWith("\\") ? written.slice(1) : undefined;
  if (escaped === undefined) return written.codePointAt(0) ?? 0;
  if (/^[xuU]./.test(escaped)) return Number.parseInt(escaped.slice(1), 16);
  if (/^[0-7]/.test(escaped)) return Number.parseInt(escaped, 8);
  const character = CONTROLS[escaped] ?? escaped;
  if (/^[a-z\d]?$/i.test(character)) throw new Error(`bad escape ${written}`);
  return character.codePointAt(0) ?? 0;
}

export function literal(written: string, mode: CharacterMode): string {
  const point = codePoint(written);
  return mode.bothCases ? `[${range(point, point, mode)}]` : hex(point);
}

/** Translates a whole `[...]`. */
export function characterSet(written: string, mode: CharacterMode): string {
  const negated = written.startsWith("[^");
  const members = written.slice(negated ? 2 : 1, -1).match(SET_MEMBER) ?? [];
  const choices: string[] = [];
  let inside = "";
  for (let at = 0; at < members.length; at++) {
    const first = members[at] ?? "";
    const set = shorthand(first, mode);
    if (members[at + 1] === "-" && at + 2 < members.length) {
      at += 2;
      inside += range(codePoint(first), codePoint(members[at] ?? ""), mode);
    } else if (set?.startsWith("[^")) choices.push(set);
    else inside += set?.slice(1, -1) ?? range(codePoint(first), codePoint(first), mode);
  }
  if (choices.length === 0) return `[${negated ? "^" : ""}${inside}]`;
  // A negated set cannot be nested in another. Looking ahead leaves one way to match, so nothing backtracks.
  return `(?:(?${negated ? "!" : "="}[${inside}]|${choices.join("|")})[^])`;
}

function range(from: number, to: number, { bothCases }: CharacterMode): string {
  let source = from === to ? hex(from) : `${hex(from)}-${hex(to)}`;
  for (let point = from; bothCases && point <= to; point++) {
    const character = String.fromCodePoint(point);
    for (const other of [character.toLowerCase(), character.toUpperCase()]) {
      if (other !== character && other.length === character.length) source += other;
    }
  }
  return source;
}

function hex(point: number): string {
  return `\\u{${point.toString(16)}}`;
}
