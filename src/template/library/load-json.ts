import { checkItemCount, nested, spend, spendText } from "../limits.ts";
import { parseInteger } from "../numbers.ts";
import { Dict, type Value } from "../values.ts";

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /true|false|null|NaN|-?Infinity|-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const STRING_STOP = /["\\]/g;
const WORDS = new Map<string, Value>(Object.entries({ true: true, false: false, null: null }));

/**
 * Python's `json.loads()`, throwing SyntaxError for text that is not JSON. `JSON.parse` would turn `2.0` into `2`,
 * round long integers and move keys that look like numbers to the front.
 */
export function loadJson(text: string): Value {
  spendText(text.length);
  let offset = 0;

  function refuse(): never {
    throw new SyntaxError(
      offset < text.length ? `the text is not JSON at character ${offset + 1}` : "the text ends before its JSON does",
    );
  }

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) offset = pattern.lastIndex;
    return match;
  }

  function accept(char: string): boolean {
    if (text.charCodeAt(offset) <= 32) take(SPACE);
    if (text[offset] !== char) return false;
    offset++;
    return true;
  }

  function restOfString(): string {
    const start = offset;
    while ((take(STRING_STOP) ?? refuse())[0] === "\\") {
      spend();
      offset++;
    }
    try {
      return JSON.parse(text.slice(start - 1, offset));
    } catch {
      offset = start - 1;
      return refuse();
    }
  }

  function sequence<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    if (accept(close)) return items;
    do checkItemCount(items.push(nested(item)));
    while (accept(","));
    return accept(close) ? items : refuse();
  }

  function member(): [string, Value] {
    const key = accept('"') ? restOfString() : refuse();
    return accept(":") ? [key, value()] : refuse();
  }

  function value(): Value {
    if (accept('"')) return restOfString();
    if (accept("[")) return sequence("]", value);
    if (accept("{")) return Dict.of(sequence("}", member));
    const [word, fraction, exponent] = take(SCALAR) ?? refuse();
    if (WORDS.has(word)) return WORDS.get(word) ?? null;
    if (fraction || exponent || !/\d/.test(word)) return Number(word);
    return word.length < 20 ? BigInt(word) : (parseInteger(word) ?? refuse());
  }

  const result = value();
  take(SPACE);
  return offset === text.length ? result : refuse();
}
