import { asIndex, asNumber, expected, isNumeric, isTruthy } from "../coerce.ts";
import { fail, mention } from "../errors.ts";
import { fixed } from "../format/digits.ts";
import { parseDecimal, parseInteger, round, truncate } from "../numbers.ts";
import { defined, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";

export const numberFilters = builtins({
  abs: (value) => {
    const number = asNumber(value);
    return typeof number === "number" ? Math.abs(number) : number < 0 ? -number : number;
  },
  "float(default?)": (value, fallback = 0) => toFloat(value) ?? fallback,
  "int(default?, base?)": (value, fallback = 0n, base = 10n) => {
    const exact = typeof value === "string" ? parseInteger(value, asIndex(base)) : value;
    if (typeof exact === "bigint") return exact;
    const float = toFloat(value);
    return float !== undefined && Number.isFinite(float) ? truncate(float) : fallback;
  },
  "round(precision?, method?)": (value, precision = 0n, method = "common") => {
    if (precision === null) return typeof value === "number" ? truncate(Number(round(value, 0))) : asNumber(value);
    if (method === "common") return round(asNumber(value), asIndex(precision));
    if (method !== "ceil" && method !== "floor") fail('round goes by "common", "ceil" or "floor"');
    const scale = Number(`1e${asIndex(precision)}`);
    return Number(truncate(Math[method](Number(asNumber(value)) * scale))) / scale;
  },
  "filesizeformat(binary?)": (value, binary = false) => {
    const bytes = toFloat(value) ?? notNumber(value);
    const base = isTruthy(binary) ? 1024 : 1000;
    const whole = truncate(bytes);
    if (bytes < base) return bytes === 1 ? "1 Byte" : `${whole} Bytes`;
    let power = 1;
    while (power < 8 && bytes >= base ** (power + 1)) power++;
    const unit = base === 1024 ? `${"KMGTPEZY"[power - 1]}iB` : `${"kMGTPEZY"[power - 1]}B`;
    return `${fixed((base * bytes) / base ** (power + 1), 1)} ${unit}`;
  },
});

export function toFloat(value: Value): number | undefined {
  if (typeof value === "string") return parseDecimal(value);
  return isNumeric(defined(value)) ? Number(value) : undefined;
}

export function notNumber(value: Value): never {
  return typeof value === "string"
    ? fail(`${mention(value)} is not a number of that kind`)
    : expected("a number", value);
}
