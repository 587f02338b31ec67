import { getItem } from "../access.ts";
import { asNumber, isNumeric } from "../coerce.ts";
import { fail, mention } from "../errors.ts";
import { joinText, repeatText, rewrite, spend } from "../limits.ts";
import { ascii, repr, str } from "../print.ts";
import { matches } from "../split.ts";
import { pad, substring } from "../strings.ts";
import { type Dict, kindOf, type Value } from "../values.ts";
import { character, floatNumeral, integerNumeral, type Notation, type Numeral } from "./digits.ts";

const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!([sra]))?(?::((?:[^{}]|\{[^{}]*\}){0,200}))?\}|[{}]/g;
const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d*)([,_])?(?:\.(\d+))?([bcdeEfFgGnosxX%]?)$/su;
const CONVERSIONS: Record<string, (value: Value) => string> = { s: str, r: repr, a: ascii };

/** Python's `text.format(...)`. */
export function braceFormat(text: string, args: Value[], named: Dict): string {
  let automatic = 0;

  function lookUp(field: string): Value {
    const [first = ""] = field.split(/[.[]/, 1);
    const root = /^\d*$/.test(first) ? args[first === "" ? automatic++ : Number(first)] : named.get(first);
    if (root === undefined) fail(`the format has no value for ${mention(`{${first}}`)}`);
    const keys = matches(
      field,
      /\.([^.[]*)|\[([^\]]*)\]?/g,
      ([, name, key = ""]) => name ?? (/^\d{1,15}$/.test(key) ? BigInt(key) : key),
    );
    return keys.reduce<Value>(getItem, root);
  }

  function fill(template: string): string {
    return rewrite(template, FIELD, ([whole, field, conversion = "", spec = ""]) => {
      if (field === undefined) return whole[1] ?? fail(`the format has a stray "${whole}"; write it twice`);
      const value = lookUp(field);
      return formatValue(CONVERSIONS[conversion]?.(value) ?? value, spec && fill(spec));
    });
  }

  return fill(text);
}

function formatValue(value: Value, spec: string): string {
  if (spec === "") return str(value);
  spend(8);
  const refuse = (): never => fail(`${mention(spec)} is not a format for ${kindOf(value)}`);
  const [, filler, alignment, sign, hash, zero, wide, separator, places, type = ""] = SPEC.exec(spec) ?? refuse();
  const precision = places === undefined ? undefined : Number(places);
  const width = Number(wide);
  const fill = filler ?? zero ?? " ";
  const align = (text: string, side: string): string =>
    pad(text, width, fill, (room) => (side === "<" ? 0 : side === "^" ? Math.floor(room / 2) : room));

  if (typeof value === "string") {
    if (sign || hash || separator || alignment === "=" || !"s".includes(type)) refuse();
    return align(substring(value, 0, precision ?? Infinity), alignment ?? "<");
  }
  if (!isNumeric(value)) return refuse();
  const notation = { type, precision, alternate: hash !== undefined };
  const { prefix, digits } = numeral(asNumber(value), notation, sign === "-" ? "" : (sign ?? "")) ?? refuse();
  const side = alignment ?? (zero ? "=" : ">");
  const room = side === "=" ? width - prefix.length : 0;
  const body = separator ? grouped(digits, separator, type, fill === "0" ? room : 0) : digits;
  return align(prefix + repeatText(fill, room - body.length) + body, side);
}

function numeral(value: bigint | number, notation: Notation, sign: string): Numeral | undefined {
  const { type, precision } = notation;
  if (typeof value === "bigint" && /^[bcdnoxX]?$/.test(type)) {
    if (precision !== undefined) return undefined;
    return type === "c" ? { prefix: "", digits: character(value) } : integerNumeral(value, notation, sign);
  }
  return /^[eEfFgGn%]?$/.test(type) ? floatNumeral(Number(value), notation, sign) : undefined;
}

/** Separates thousands. Zeros that fill the number out to `width` are grouped too. */
function grouped(digits: string, separator: string, type: string, width: number): string {
  const size = /[boxX]/.test(type) ? 4 : 3;
  const whole = size === 4 ? digits : (/^\d*/.exec(digits)?.[0] ?? "");
  if (whole === "") return digits;
  const rest = digits.slice(whole.length);
  const room = width - rest.length;
  const padded = repeatText("0", room - Math.floor((room - 1) / (size + 1)) - whole.length) + whole;
  const groups = [];
  for (let end = padded.length; end > 0; end -= size) {
    spend();
    groups.push(padded.slice(Math.max(0, end - size), end));
  }
  return joinText(groups.reverse(), separator) + rest;
}
