// A value outside quotes. Text in the place of a name or a clause is refused here, since a database often takes it
// for a constant or an alias, and gives wrong rows without a word.

import type { ValuePart } from "../../template/parts.ts";
import { str } from "../../template/print.ts";
import { Dict, type Value } from "../../template/values.ts";
import { refuse } from "../values.ts";
import type { Engine } from "./driver.ts";
import { textLiteral } from "./model.ts";

/** The SQL on each side, with every string as `''` and every blank or comment as one space. */
export interface Around {
  before: string;
  after: string;
}

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const DIGITS = /^\d+$/;
const BEFORE_TEXT =
  /([-+*/%=<>|&~^!?@#(,[] ?|\b(SELECT|DISTINCT|DISTINCT FROM|I?LIKE|GLOB|REGEXP|RLIKE|MATCH|ESCAPE|IS|NOT|BETWEEN|AND|OR|WHERE|HAVING|ON|CASE|WHEN|THEN|ELSE|DEFAULT|INTERVAL|DATE|TIME|TIMESTAMP|ZONE|RETURN|RETURNING) )$/i;
/** SQLite reads text as a name where only a name can stand. */
const BEFORE_SQLITE_NAME = /\b(FROM|JOIN|INTO|UPDATE|TABLE|EXISTS) $/i;
const BEFORE_COLUMN_OR_COUNT = /\b(BY ([\w."`\0]+( ASC| DESC)? ?, ?)+|LIMIT \S+ ?, ?)$/i;
const BEFORE_CONDITION = /\b(WHERE|HAVING|ON|OR|(?<!\bBETWEEN (?:(?!\bAND\b).)*)AND)( NOT)?[ (]+$/i;
const AFTER_CONDITION = /^[ )]*($|;|(AND|OR|WHERE|GROUP|ORDER|LIMIT)\b)/i;
const JOINED_TO_NAME = /^[\p{L}\d_.'\0]/u;
/** Unless one is a column, SQLite takes any text to be greater than any number. The servers convert it. */
const BEFORE_ORDERED = /((?<![<>-])[<>]=? ?|\bBETWEEN (\S+ AND )?|\b(count|sum|length) ?\([^()]*\) ?(!?=|<>) ?)$/i;
const AFTER_ORDERED = /^ ?[<>](?![<>])/;
const IN_LIST = /\bIN ?\( ?$/i;

export function writeBare(part: ValuePart, around: Around, engine: Engine): string {
  const { value } = part;
  const { before, after } = around;
  if (Array.isArray(value)) return writeList(part, value, around, engine);
  if (value instanceof Dict) refuse(part, "is a map. Write it with | tojson, or pass it in params.");
  const constant = constantOf(value);
  if (constant) return apart(constant, engine);

  const text = str(value);
  const trimmed = text.trim();
  const isText = takesText(around, engine);
  if (!isText && (trimmed === "" || DIGITS.test(trimmed)) && !BEFORE_CONDITION.test(before)) return trimmed;
  if (!isText) {
    refuse(
      part,
      `stands where SQL takes a name or a clause. Put it in ${engine === "mariadb" ? "backticks" : "double quotes"} for a name or in single quotes for text, or end it in | safe if it is SQL.`,
    );
  }
  if (IN_LIST.test(before) && text.includes(",")) {
    if (text.split(",").every((item) => NUMBER.test(item.trim()))) return trimmed;
    if (/\bjoin\b/.test(part.source))
      refuse(part, "is one text, not a list. Give the list itself, as in IN ({{ names }}).");
  }
  const isOrdered = engine === "sqlite" && (BEFORE_ORDERED.test(before) || AFTER_ORDERED.test(after));
  return isOrdered && NUMBER.test(trimmed) ? apart(trimmed, engine) : textLiteral(text, engine);
}

function takesText({ before, after }: Around, engine: Engine): boolean {
  if (JOINED_TO_NAME.test(after) || BEFORE_COLUMN_OR_COUNT.test(before)) return false;
  if (BEFORE_CONDITION.test(before) && AFTER_CONDITION.test(after)) return false;
  return BEFORE_TEXT.test(before) || (engine === "sqlite" && BEFORE_SQLITE_NAME.test(before));
}

function writeList(part: ValuePart, items: Value[], { before }: Around, engine: Engine): string {
  const [, keyword, bracket] = /\b(IN|ARRAY) ?([([])? ?$/i.exec(before) ?? [];
  if (!keyword)
    refuse(part, "is a list, which can only follow IN or ARRAY. Write it with | tojson, or pass it in params.");
  const isArray = keyword.toUpperCase() === "ARRAY";
  if (items.length === 0 && !isArray && engine !== "sqlite") {
    refuse(part, "is an empty list, which IN does not take. Guard it with {% if %}.");
  }
  const write = (item: Value): string => {
    if (Array.isArray(item)) return isArray ? `[${item.map(write).join(", ")}]` : `(${item.map(write).join(", ")})`;
    const text = str(item);
    if (text.includes("\0")) refuse(part, "holds a NUL character. Pass it in params.");
    return constantOf(item) ?? textLiteral(text, engine);
  };
  return bracket ? items.map(write).join(", ") : write(items);
}

/** Two minus signs start a comment, but on MariaDB only if a space follows them. */
function apart(constant: string, engine: Engine): string {
  return constant.startsWith("-") && engine !== "mariadb" ? ` ${constant}` : constant;
}

/** How SQL writes what is not text. */
function constantOf(value: Value): string | undefined {
  if (value === null) return "NULL";
  return typeof value === "bigint" || typeof value === "boolean" || Number.isFinite(value) ? str(value) : undefined;
}
