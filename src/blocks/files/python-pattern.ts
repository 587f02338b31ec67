import { type CharacterMode, characterSet, literal, shorthand } from "./python-characters.ts";

export const REGEX_FLAGS = { IGNORECASE: "i", MULTILINE: "m", DOTALL: "s" };
export type RegexFlag = keyof typeof REGEX_FLAGS;

export interface Pattern {
  regex: RegExp;
  /** Where each Python group, by number and by name, is found in a match of `regex`. */
  groups: Map<string, string>;
}

interface Group {
  opening: string;
  flags: string;
  /** Translated pieces, each of which a repeat can follow. */
  pieces: string[];
}

const TOKEN = new RegExp(
  [
    /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|0[0-7]{0,2}|[0-3][0-7]{2}|\d\d?|.)/,
    /\[(?:\^|(?!\^))(?:\\.|[^\\])(?:\\.|[^\\\]])*\]/,
    /\(\?(?:#[^)]*\)|P=[^)]*\)|P<[^>]*>|<?[=!]|>|[aimsux]*(?:-[imsx]+)?:)/,
    /(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?/,
    /\(\?.|./,
  ]
    .map(({ source }) => source)
    .join("|"),
  "suy",
);
const REPEAT = /^([*+?]|\{.+\})([?+]?)$/;

/** Compiles a pattern written for Python's `re`. Conditional groups and `\N{...}` are refused. */
export function compilePattern(written: string, flagNames: RegexFlag[]): Pattern {
  const [prefix = ""] = /^(?:\(\?[aimsux]+\))+/.exec(written) ?? [];
  const flags = prefix + flagNames.map((name) => REGEX_FLAGS[name]).join("");
  const source = written.slice(prefix.length);
  // Node 20 can ignore case only in a whole pattern, and only by Unicode's rules.
  const spellCases = flags.includes("a") || /\(\?[amsux-]*i[aimsux-]*:/.test(source);
  const groups = new Map<string, string>();
  const parents: Group[] = [];
  let group: Group = { opening: "", flags, pieces: [] };
  let [captures, atomics] = [0, 0];

  const atomic = (inside: string): string => `(?:(?=(?<a${++atomics}>${inside}))\\k<a${atomics}>)`;
  const reference = (name: string): string => {
    if (!groups.has(name)) throw new Error(`there is no group ${name}`);
    return `\\k<${groups.get(name)}>`;
  };

  function open(token: string): Group {
    const [, on, off = ""] = /^\(\?(\w*)(?:-(\w+))?:$/.exec(token) ?? [];
    const inner = [...group.flags, ...(on ?? "")].filter((flag) => !off.includes(flag)).join("");
    if (on !== undefined) return { opening: "(?:", flags: inner, pieces: [] };
    if (/^\(\?(<?[=!]|>)$/.test(token)) return { opening: token, flags: inner, pieces: [] };
    const name = /^\(\?P<([\p{L}_][\p{L}\p{N}_]*)>$/u.exec(token)?.[1];
    if (token !== "(" && (!name || groups.has(name))) throw new Error(`${token} is not supported here`);
    groups.set(String(++captures), `g${captures}`);
    if (name) groups.set(name, `g${captures}`);
    return { opening: `(?<g${captures}>`, flags: inner, pieces: [] };
  }

  function close(): void {
    const [{ opening, pieces }, parent] = [group, parents.pop()];
    if (!parent) throw new Error("a ) closes nothing");
    parent.pieces.push(opening === "(?>" ? atomic(pieces.join("")) : `(?:${opening}${pieces.join("")}))`);
    group = parent;
  }

  function repeat(times: string, manner: string): void {
    const piece = group.pieces.pop();
    if (piece === undefined || piece === "|") throw new Error("nothing to repeat");
    const repeated = piece + times.replace("{,", "{0,");
    group.pieces.push(manner === "+" ? atomic(repeated) : repeated + manner);
  }

  for (let at = 0; at < source.length; ) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(source)?.[0] ?? "";
    at += token.length;
    const verbose = group.flags.includes("x");
    const [, times, manner = ""] = REPEAT.exec(token) ?? [];
    if (token.startsWith("(?#") || (verbose && /^[\t-\r ]$/.test(token))) continue;
    if (verbose && token === "#") at = source.indexOf("\n", at) + 1 || source.length;
    else if (times) repeat(times, manner);
    else if (token.startsWith("(?P=")) group.pieces.push(reference(token.slice(4, -1)));
    else if (/^\\[1-9]\d?$/.test(token)) group.pieces.push(reference(token.slice(1)));
    else if (token === ")") close();
    else if (token.startsWith("(")) {
      parents.push(group);
      group = open(token);
    } else group.pieces.push(translate(token, group.flags, spellCases));
  }
  if (parents.length > 0) throw new Error("a ( is never closed");
  return { regex: new RegExp(group.pieces.join(""), flags.includes("i") && !spellCases ? "giu" : "gu"), groups };
}

function translate(token: string, flags: string, spellCases: boolean): string {
  const mode: CharacterMode = { ascii: flags.includes("a"), bothCases: spellCases && flags.includes("i") };
  const word = shorthand("\\w", mode);
  const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
  switch (token) {
    case "|":
      return token;
    // JavaScript's own flags would also take \r, U+2028 and U+2029 for ends of lines.
    case ".":
      return flags.includes("s") ? "[^]" : "[^\\n]";
    case "^":
      return flags.includes("m") ? "(?<=^|\\n)" : "^";
    case "$":
      return flags.includes("m") ? "(?=\\n|$)" : "(?=\\n?$)";
    case "\\A":
      return "^";
    case "\\Z":
      return "$";
    case "\\b":
      return `(?:${boundary})`;
    case "\\B":
      return `(?!${boundary})`;
    case "[":
      throw new Error("a [ is never closed");
    default:
      return token.startsWith("[") ? characterSet(token, mode) : (shorthand(token, mode) ?? literal(token, mode));
  }
}
