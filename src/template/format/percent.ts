import { asDict, asIndex, asInteger, asNumber } from "../coerce.ts";
import { fail, mention } from "../errors.ts";
import { repeatText, rewrite } from "../limits.ts";
import { truncate } from "../numbers.ts";
import { ascii, repr, str } from "../print.ts";
import { pad, substring } from "../strings.ts";
import { Dict, isTuple, type Value } from "../values.ts";
import { character, floatNumeral, integerNumeral, type Notation, type Numeral } from "./digits.ts";

const FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gs;
const TEXT_TYPES: Record<string, (value: Value) => string> = {
  s: str,
  r: repr,
  a: ascii,
  c: (value) => (typeof value === "string" ? value : character(asInteger(value))),
};

/** Python's `text % values`. */
export function percentFormat(text: string, values: Value): string {
  const queue = Array.isArray(values) && isTuple(values) ? values : [values];
  let used = 0;
  const next = (): Value => (used < queue.length ? (queue[used++] ?? null) : fail("the format needs more values"));
  const count = (written: string): number => (written === "*" ? asIndex(next()) : Number(written));

  const result = rewrite(text, FIELD, ([whole, key, flags = "", wide = "", places, type = ""]) => {
    if (whole === "%%") return "%";
    const width = count(wide);
    const precision = places === undefined ? undefined : Math.max(0, count(places));
    const value = key === undefined ? next() : asDict(values).get(key);
    if (value === undefined) fail(`the format needs the key ${mention(key ?? "")}`);
    const left = flags.includes("-") || width < 0;
    const align = (field: string): string => pad(field, Math.abs(width), " ", (room) => (left ? 0 : room));

    const print = TEXT_TYPES[type];
    if (print) return align(precision === undefined ? print(value) : substring(print(value), 0, precision));
    const sign = ["+", " "].find((flag) => flags.includes(flag)) ?? "";
    const { prefix, digits } = numeral(value, { type, precision, alternate: flags.includes("#") }, sign);
    const zeros = flags.includes("0") && !left ? width - prefix.length - digits.length : 0;
    return align(prefix + repeatText("0", zeros) + digits);
  });
  // Python treats a dict or a list here as a mapping, which the format need not use.
  const mayGoUnused = values instanceof Dict || (Array.isArray(values) && !isTuple(values));
  if (used < queue.length && !mayGoUnused) fail("the format does not use all of its values");
  return result;
}

function numeral(value: Value, notation: Notation, sign: string): Numeral {
  if (/[eEfFgG]/.test(notation.type)) return floatNumeral(Number(asNumber(value)), notation, sign);
  if (/[oxX]/.test(notation.type)) return integerNumeral(asInteger(value), notation, sign);
  if (!/[diu]/.test(notation.type)) fail(`"%${notation.type}" is not a format; write %% for a percent sign`);
  const number = asNumber(value);
  return integerNumeral(typeof number === "number" ? truncate(number) : number, notation, sign);
}
