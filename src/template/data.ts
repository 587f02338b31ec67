import type { Json } from "../base/json.ts";
import { wouldBeRounded } from "../base/long-integers.ts";
import { fail } from "./errors.ts";
import { nested, spend, spendText } from "./limits.ts";
import { floatText } from "./numbers.ts";
import { Dict, kindOf, Undefined, type Value } from "./values.ts";

/** JSON as a template sees it. Maps are converted as they are read, and the original is never changed. */
export function fromJson(json: Json): Value {
  // JSON has one kind of number. A whole one becomes an int, unless it is so large that it prints with an exponent.
  if (typeof json === "number") return Number.isInteger(json) && Math.abs(json) < 1e21 ? BigInt(String(json)) : json;
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) {
    spend(json.length);
    return nested(() => json.map(fromJson));
  }
  return new Dict({
    keys: () => Object.keys(json),
    get: (key) => (Object.hasOwn(json, key) ? fromJson(json[key] ?? null) : undefined),
  });
}

export function toJson(value: Value): Json {
  if (typeof value === "string") spendText(value.length);
  else spend();
  if (typeof value === "bigint" || typeof value === "number") {
    const number = Number(value);
    if (typeof value === "bigint") return wouldBeRounded(String(value)) ? String(value) : number;
    return Number.isFinite(number) ? number : floatText(value);
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return nested(() => value.map(toJson));
  if (value instanceof Dict) {
    return nested(() => Object.fromEntries(value.data().map(([key, item]) => [jsonKey(key), toJson(item)])));
  }
  if (value instanceof Undefined && value.lenient) return null;
  return fail(`a ${kindOf(value)} is not data`);
}

export function jsonKey(key: Value): string {
  if (typeof key === "number") return floatText(key);
  return typeof key !== "object" || key === null ? String(key) : fail(`a ${kindOf(key)} cannot be a key in JSON`);
}
