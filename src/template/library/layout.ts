// Data laid out over several lines: as YAML, and as Python's pprint.
import { sortedBy } from "../compare.ts";
import { joinText, nested, repeatText, rewrite } from "../limits.ts";
import { ascii, jsonText, repr } from "../print.ts";
import { Dict, type Entry, isTuple, tuple, type Value } from "../values.ts";

const PAGE_WIDTH = 80;
const YAML_SYNTAX = /^$|^[ #,[\]{}&*!|>'"%@`]|^[-?:]( |$)|^(---|\.\.\.)|: | #|[ :]$/;
const YAML_WORD = /^(~|null|true|false|yes|no|on|off|<<|=|[-+]?\.(inf|nan))$/i;
const YAML_NUMBER = /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|\d[\d_:]*(\.[\d_]*([eE][-+]\d+)?)?|\.\d[\d_]*([eE][-+]\d+)?)$/;
const YAML_DATE = /^\d{4}-\d\d?-\d\d?($|[Tt ]+\d\d?:\d\d:\d\d)/;

/** Block-style YAML 1.1. It is written here because a library would lose the point of `2.0` and count no work. */
export function yamlText(value: Value, margin = ""): string {
  if (!isBlock(value)) return yamlScalar(value);
  const inner = `${margin}  `;
  const rows = nested(() =>
    Array.isArray(value)
      ? value.map((item) => `- ${yamlText(item, inner)}`)
      : value.data().map(([key, item]) => {
          const below = Array.isArray(item) ? margin : inner;
          return `${yamlScalar(key)}:${isBlock(item) ? `\n${below}` : " "}${yamlText(item, below)}`;
        }),
  );
  return joinText(rows, `\n${margin}`);
}

function isBlock(value: Value): value is Value[] | Dict {
  return Array.isArray(value) ? value.length > 0 : value instanceof Dict && !value.isEmpty;
}

function yamlScalar(value: Value): string {
  if (typeof value === "number")
    return repr(value)
      .replace(/inf|nan/, ".$&")
      .replace(/^(-?\d)e/, "$1.0e");
  if (typeof value !== "string") return jsonText(value);
  if (/[^ -~]/.test(value)) return `"${rewrite(value, /[^ -~]|["\\]/gu, ([char]) => yamlEscape(char))}"`;
  const plain = ![YAML_SYNTAX, YAML_WORD, YAML_NUMBER, YAML_DATE].some((pattern) => pattern.test(value));
  const text = rewrite(value, /'/g, () => (plain ? "'" : "''"));
  return plain ? text : `'${text}'`;
}

function yamlEscape(char: string): string {
  return char === '"'
    ? '\\"'
    : ascii(char)
        .slice(1, -1)
        .replace(/(?<=^..).+/, (hex) => hex.toUpperCase());
}

export function sortedEntries(entries: Entry[]): Entry[] {
  return sortedBy(entries, ([key]) => key);
}

export function prettyPrint(value: Value): string {
  return fitted(withSortedKeys(value), 0, 0);
}

function withSortedKeys(value: Value): Value {
  if (value instanceof Dict)
    return nested(() => Dict.of(sortedEntries(value.data()).map(([key, item]) => [key, withSortedKeys(item)])));
  if (!Array.isArray(value)) return value;
  const items = nested(() => value.map(withSortedKeys));
  return isTuple(value) ? tuple(items) : items;
}

/** `reserved` is the room that closing brackets will take on the last line. */
function fitted(value: Value, column: number, reserved: number): string {
  const flat = repr(value);
  if (flat.length <= PAGE_WIDTH - column - reserved || !isBlock(value)) return flat;
  const rows = Array.isArray(value)
    ? value.map((item) => ({ label: "", item }))
    : value.entries().map(([key, item]) => ({ label: `${repr(key)}: `, item }));
  const close = flat.slice(isTuple(value) && rows.length === 1 ? -2 : -1);
  const printed = nested(() =>
    rows.map(
      ({ label, item }, index) =>
        label + fitted(item, column + 1 + label.length, index === rows.length - 1 ? reserved + close.length : 1),
    ),
  );
  return flat[0] + joinText(printed, `,\n${repeatText(" ", column + 1)}`) + close;
}
