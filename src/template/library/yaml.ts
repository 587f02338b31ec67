import { hasItems } from "../coerce.ts";
import { joinText, nested, rewrite } from "../limits.ts";
import { ascii, jsonText, repr } from "../print.ts";
import type { Value } from "../values.ts";

const YAML_SYNTAX = /^$|^[ #,[\]{}&*!|>'"%@`]|^[-?:]( |$)|^(---|\.\.\.)|: | #|[ :]$/;
const YAML_WORD = /^(~|null|true|false|yes|no|on|off|<<|=|[-+]?\.(inf|nan))$/i;
const YAML_NUMBER = /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|\d[\d_:]*(\.[\d_]*([eE][-+]\d+)?)?|\.\d[\d_]*([eE][-+]\d+)?)$/;
const YAML_DATE = /^\d{4}-\d\d?-\d\d?($|[Tt ]+\d\d?:\d\d:\d\d)/;

/** Block-style YAML 1.1. */
export function yamlText(value: Value, margin = ""): string {
  if (!hasItems(value)) return yamlScalar(value);
  const inner = `${margin}  `;
  const rows = nested(() =>
    Array.isArray(value)
      ? value.map((item) => `- ${yamlText(item, inner)}`)
      : value.data().map(([key, item]) => {
          const below = Array.isArray(item) ? margin : inner;
          return `${yamlScalar(key)}:${hasItems(item) ? `\n${below}` : " "}${yamlText(item, below)}`;
        }),
  );
  return joinText(rows, `\n${margin}`);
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
