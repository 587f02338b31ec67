import type { Json } from "../base/json.ts";
import { fromJson, jsonKey } from "./data.ts";
import { fail } from "./errors.ts";
import { joinText, nested, repeatText, rewrite, spendText } from "./limits.ts";
import { floatText } from "./numbers.ts";
import { Dict, defined, type Entry, isTuple, kindOf, Opaque, Undefined, type Value } from "./values.ts";

const ESCAPED = /[\\'"]|(?! )[\p{C}\p{Z}]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A value as a template prints it: `True`, `None`, `[1, 'a']`. */
export function printValue(value: Json): string {
  return str(fromJson(value));
}

/** JSON as Python writes it by default: `{"a": 1, "b": [true]}`, in ASCII. */
export function spacedJson(value: Json): string {
  return jsonText(fromJson(value));
}

/** Python's `str()`. */
export function str(value: Value): string {
  if (typeof value === "string") return value;
  return defined(value) instanceof Undefined ? "" : repr(value);
}

/** Python's `repr()`. */
export function repr(value: Value): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number") return floatText(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value === null) return "None";
  if (typeof value === "bigint") {
    const digits = String(value);
    spendText(digits.length * 8);
    return digits;
  }
  if (value instanceof Opaque) return nested(() => value.traits.text?.() ?? `<${value.kind}>`);
  if (value instanceof Undefined) return "Undefined";
  const parts = nested(() =>
    value instanceof Dict ? value.data().map(([key, item]) => `${repr(key)}: ${repr(item)}`) : value.map(repr),
  );
  const inside = joinText(parts, ", ");
  if (value instanceof Dict) return `{${inside}}`;
  return isTuple(value) ? `(${inside}${value.length === 1 ? "," : ""})` : `[${inside}]`;
}

/** Python's `ascii()`. */
export function ascii(value: Value): string {
  return rewrite(repr(value), /[^ -~]/gu, ([char]) => escapeCharacter(char));
}

function quoted(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const inside = rewrite(text, ESCAPED, ([char]) => {
    if (char === "'" || char === '"') return char === mark ? `\\${char}` : char;
    return SHORT_ESCAPES[char] ?? escapeCharacter(char);
  });
  return mark + inside + mark;
}

function escapeCharacter(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

interface JsonStyle {
  indent?: string;
  comma?: string;
  colon?: string;
  ascii?: boolean;
  order?(entries: Entry[]): Entry[];
}

/** Python's `json.dumps()`. */
export function jsonText(root: Value, style: JsonStyle = {}): string {
  const { indent, comma = indent === undefined ? ", " : ",", colon = ": ", ascii = true, order } = style;

  function enclose(open: string, parts: string[], close: string, level: number): string {
    if (indent === undefined || parts.length === 0) return open + joinText(parts, comma) + close;
    const margin = `\n${repeatText(indent, level)}`;
    return open + margin + indent + joinText(parts, comma + margin + indent) + margin + close;
  }

  function write(value: Value, level: number): string {
    if (typeof value === "string") return jsonString(value, ascii);
    if (typeof value === "bigint" || (typeof value === "number" && Number.isFinite(value))) return repr(value);
    if (typeof value !== "object" || value === null) return String(value);
    if (Array.isArray(value)) {
      const items = nested(() => value.map((item) => write(item, level + 1)));
      return enclose("[", items, "]", level);
    }
    if (!(value instanceof Dict)) fail(`a ${kindOf(value)} cannot be written as JSON`);
    const entries = order ? order(value.data()) : value.data();
    const members = nested(() =>
      entries.map(([key, item]) => jsonString(jsonKey(key), ascii) + colon + write(item, level + 1)),
    );
    return enclose("{", members, "}", level);
  }

  return write(root, 0);
}

function jsonString(text: string, ascii: boolean): string {
  spendText(text.length);
  const json = JSON.stringify(text);
  if (!ascii || !/[^ -~]/.test(json)) return json;
  return rewrite(json, /[^ -~]/g, ([unit]) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
