// Writes a value that stands outside quotes.

import type { ValuePart } from "../../template/parts.ts";
import { str } from "../../template/print.ts";
import { Dict, type Value } from "../../template/values.ts";
import { refuse } from "../values.ts";
import type { Engine } from "./driver.ts";
import type { Place } from "./places.ts";
import { textLiteral } from "./quoting.ts";

/** The SQL on each side, with every string as `''` and every blank or comment as one space. */
export interface Around {
  before: string;
  after: string;
  place: Place;
}

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const DIGITS = /^\d+$/;
/** SQLite reads text as a name where only a name can stand. */
const BEFORE_SQLITE_NAME = /\b(FROM|JOIN|INTO|UPDATE|TABLE|EXISTS) $/i;
const JOINED_TO_NAME = /^[\p{L}\d_.'\0]/u;
/** SQLite ranks any text above any number, unless one side is a column. So in a comparison, "2" is written as 2. */
const BEFORE_ORDERED = /((?<![<>-])[<>]=? ?|\bBETWEEN (\S+ AND )?|\b(count|sum|length) ?\([^()]*\) ?(!?=|<>) ?)$/i;
const AFTER_ORDERED = /^ ?[<>](?![<>])/;
export const OPENS_LIST = /\bIN ?\( ?$/i;
export const NOT_A_LIST = "is one text, not a list. Give the list itself, as in IN ({{ names }}).";

export function writeBare(part: ValuePart, around: Around, engine: Engine): string {
  const { value } = part;
  const { before, after, place } = around;
  if (Array.isArray(value)) return writeList(part, value, around, engine);
  if (value instanceof Dict) refuse(part, "is a map. Write it with | tojson, or pass it in params.");
  const constant = constantOf(value);
  if (constant) return apart(constant, engine);

  const text = str(value);
  const trimmed = text.trim();
  if (!takesText(around, engine)) {
    if (NUMBER.test(trimmed)) return apart(trimmed, engine);
    if (trimmed === "" || (place !== "column" && DIGITS.test(trimmed))) return trimmed;
    refuse(
      part,
      `stands where SQL takes a name or a clause. Put it in ${engine === "mariadb" ? "backticks" : "double quotes"} for a name or in single quotes for text, or end it in | safe if it is SQL.`,
    );
  }
  if (OPENS_LIST.test(before) && after.trimStart().startsWith(")") && text.includes(",")) {
    return text.split(",").every((item) => NUMBER.test(item.trim())) ? trimmed : refuse(part, NOT_A_LIST);
  }
  const isOrdered = engine === "sqlite" && (BEFORE_ORDERED.test(before) || AFTER_ORDERED.test(after));
  return isOrdered && NUMBER.test(trimmed) ? apart(trimmed, engine) : textLiteral(text, engine);
}

function takesText({ before, after, place }: Around, engine: Engine): boolean {
  if (before.endsWith(".") || JOINED_TO_NAME.test(after)) return false;
  return place === "value" || (engine === "sqlite" && BEFORE_SQLITE_NAME.test(before));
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

/** The SQL for a number, a boolean or null. Undefined for any other value. */
function constantOf(value: Value): string | undefined {
  if (value === null) return "NULL";
  return typeof value === "bigint" || typeof value === "boolean" || Number.isFinite(value) ? str(value) : undefined;
}
