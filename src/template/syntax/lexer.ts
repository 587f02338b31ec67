import { blame, fail } from "../errors.ts";
import { character } from "../format/digits.ts";
import { rewrite, spend, spendText } from "../limits.ts";
import { parseInteger } from "../numbers.ts";

export interface Token {
  kind: "name" | "symbol" | "literal";
  text: string;
  value?: string | number | bigint;
}

export interface Piece {
  kind: "text" | "output" | "statement";
  source: string;
  tokens: Token[];
}

const OPENING = /\{([{%#])([-+]?)/g;
const RAW = /\s*raw\s*(-?)%\}/y;
const END_RAW = /\{%([-+]?)\s*endraw\s*([-+]?)%\}/g;
const END_COMMENT = /(-?)#\}/g;
const CLOSING = { output: /(-?)\}\}/y, statement: /([-+]?)%\}/y };
const SPACE = /\s*/y;
const NAME = /[\p{ID_Start}_]\p{ID_Continue}*/uy;
const SYMBOL = /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/y;
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/sy;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b[01_]+|0o[0-7_]+|0x[\da-f_]+|\d[\d_]*/iy;
const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gs;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\n": "" };

/** Cuts a template into text and tags. Comments, raw sections and whitespace control are all handled here. */
export function lex(template: string): Piece[] {
  spendText(template.length);
  const source = template.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const pieces: Piece[] = [];
  let position = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = position;
    const match = pattern.exec(source);
    if (match) position = pattern.lastIndex;
    return match;
  }

  function addText(start: number, end: number | undefined, nextSign: string | undefined): void {
    const text = source.slice(start, end);
    pieces.push({ kind: "text", source: nextSign === "-" ? text.trimEnd() : text, tokens: [] });
  }

  function token(): Token {
    spend(8);
    const name = take(NAME)?.[0];
    if (name) return { kind: "name", text: name };
    const symbol = take(SYMBOL)?.[0];
    if (symbol) return { kind: "symbol", text: symbol };
    const string = take(STRING)?.[0];
    if (string) return { kind: "literal", text: string, value: rewrite(string.slice(1, -1), ESCAPE, unescaped) };
    const float = take(FLOAT)?.[0];
    if (float) return { kind: "literal", text: float, value: Number(float.replaceAll("_", "")) };
    const integer = take(INTEGER)?.[0];
    if (integer) return { kind: "literal", text: integer, value: parseInteger(integer, 0) ?? fail("bad number") };
    const char = source[position];
    if (char === undefined) fail("the tag is never closed");
    return fail(char === '"' || char === "'" ? "a string is never closed" : `unexpected character "${char}"`);
  }

  // These three read to the end of their construct and return its closing whitespace sign.
  function tag(kind: "output" | "statement", start: number): string | undefined {
    const tokens: Token[] = [];
    for (let braces = 0; ; ) {
      take(SPACE);
      const closing = braces > 0 ? null : take(CLOSING[kind]);
      if (closing) {
        pieces.push({ kind, source: source.slice(start, position), tokens });
        return closing[1];
      }
      const next = token();
      tokens.push(next);
      if (next.text === "{") braces++;
      if (next.text === "}") braces--;
    }
  }

  function raw(sign: string | undefined): string | undefined {
    if (sign === "-") take(SPACE);
    const start = position;
    const end = take(END_RAW) ?? fail("{% endraw %} is missing");
    addText(start, end.index, end[1]);
    return end[2];
  }

  function comment(): string | undefined {
    return (take(END_COMMENT) ?? fail("{# opens a comment that never ends; put such text in {% raw %}"))[1];
  }

  function construct({ 1: mark, index }: RegExpExecArray): string | undefined {
    if (mark === "#") return comment();
    if (mark === "{") return tag("output", index);
    const opensRaw = take(RAW);
    return opensRaw ? raw(opensRaw[1]) : tag("statement", index);
  }

  for (;;) {
    const start = position;
    const opening = take(OPENING);
    addText(start, opening?.index, opening?.[2]);
    if (!opening) return pieces.filter((piece) => piece.source !== "");
    try {
      spend(8);
      if (construct(opening) === "-") take(SPACE);
    } catch (error) {
      const lineEnd = source.indexOf("\n", position);
      throw blame(error, source.slice(opening.index, lineEnd < 0 ? undefined : lineEnd));
    }
  }
}

function unescaped([whole, octal, hex, char = ""]: RegExpExecArray): string {
  if (octal) return String.fromCodePoint(Number.parseInt(octal, 8));
  if (hex) return character(BigInt(`0x${hex.slice(1)}`));
  if ("xuU".includes(char)) fail(`the escape ${whole} lacks its digits`);
  return ESCAPES[char] ?? (`\\'"`.includes(char) ? char : whole);
}
