// Takes a value as the type that an operation needs, or fails with an error that names both types.
import { isLongInteger } from "../base/long-integers.ts";
import { fail } from "./errors.ts";
import { spendItems } from "./limits.ts";
import { parseInteger } from "./numbers.ts";
import { characters, countCharacters } from "./strings.ts";
import { Dict, defined, type Entry, kindOf, Opaque, Undefined, type Value } from "./values.ts";

export function expected(wanted: string, value: Value): never {
  return fail(`expected ${wanted} but got ${kindOf(value)}`);
}

export function isNumeric(value: Value): value is boolean | bigint | number {
  return typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";
}

/** A long integer arrives from another block as text, and still counts as its number. */
export function asCounted(value: Value): Value {
  return typeof value === "string" && isLongInteger(value) ? (parseInteger(value) ?? value) : value;
}

export function asNumber(given: Value): bigint | number {
  const value = asCounted(given);
  if (!isNumeric(value)) expected("a number", value);
  return typeof value === "boolean" ? BigInt(value) : value;
}

export function asInteger(value: Value): bigint {
  return typeof value === "bigint" || typeof value === "boolean" ? BigInt(value) : expected("an int", value);
}

/** An int used as a position, a width or a count. */
export function asIndex(value: Value): number {
  const size = Number.MAX_SAFE_INTEGER;
  return Math.max(-size, Math.min(size, Number(asInteger(value))));
}

export function asString(value: Value): string {
  return typeof value === "string" ? value : expected("a str", value);
}

export function optionalString(value: Value): string | undefined {
  return value === null ? undefined : asString(value);
}

export function asDict(value: Value): Dict {
  return value instanceof Dict ? value : expected("a dict", value);
}

export function isIterable(value: Value): boolean {
  if (value instanceof Opaque) return value.traits.items !== undefined;
  return typeof value === "string" || (typeof value === "object" && value !== null);
}

/** What a loop over the value would see. A list is returned itself, so copy it before changing it. */
export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return characters(value);
  if (value instanceof Dict) return value.keys();
  if (defined(value) instanceof Undefined) return [];
  const items = value instanceof Opaque ? value.traits.items?.() : undefined;
  return items ?? expected("a list, a dict or a str", value);
}

export function copyOf(value: Value): Value[] {
  const items = itemsOf(value);
  spendItems(items.length);
  return [...items];
}

export function lengthOf(value: Value): number {
  if (typeof value === "string") return countCharacters(value);
  return value instanceof Dict ? value.size : itemsOf(value).length;
}

/** The entries of a dict, or of a list of pairs. */
export function entriesOf(value: Value): Entry[] {
  if (value instanceof Dict) return value.entries();
  return itemsOf(value).map((pair) => {
    const [key, item, extra] = itemsOf(pair);
    return key === undefined || item === undefined || extra !== undefined ? fail("expected pairs") : [key, item];
  });
}

export function hasItems(value: Value): value is Value[] | Dict {
  return Array.isArray(value) ? value.length > 0 : value instanceof Dict && !value.isEmpty;
}

export function isTruthy(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Dict) return !value.isEmpty;
  if (defined(value) instanceof Undefined) return false;
  return Boolean(value) || Number.isNaN(value);
}
