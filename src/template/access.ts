import { didYouMean } from "../base/text.ts";
import { asIndex, expected, lengthOf } from "./coerce.ts";
import { fail, mention } from "./errors.ts";
import { joinText, spendItems } from "./limits.ts";
import { repr } from "./print.ts";
import { characters, substring } from "./strings.ts";
import { Dict, isTuple, kindOf, Opaque, tuple, Undefined, type Value } from "./values.ts";

const MOST_SUGGESTIONS = 200;

const fieldNames = new WeakMap<Value[], string[]>();

/** A tuple whose items can also be read by name. */
export function namedTuple(fields: Record<string, Value>): Value[] {
  const items = tuple(Object.values(fields));
  fieldNames.set(items, Object.keys(fields));
  return items;
}

/** `target.name`. Methods are not looked up here. */
export function findAttribute(target: Value, name: string): Value | undefined {
  if (target instanceof Undefined) fail(target.reason());
  if (target instanceof Dict) return target.attribute(name);
  if (target instanceof Opaque) return target.traits.attribute?.(name);
  return Array.isArray(target) ? target[fieldNames.get(target)?.indexOf(name) ?? -1] : undefined;
}

/** `target[key]`, which falls back on the attribute of that name. */
export function getItem(target: Value, key: Value): Value {
  if (target instanceof Undefined) fail(target.reason());
  if (key instanceof Undefined) fail(key.reason());
  const found = findItem(target, key);
  if (found !== undefined) return found;
  if (target instanceof Opaque && target.traits.dottedOnly) fail(`write ${target.kind}.NAME, with a dot`);
  const attribute = typeof key === "string" ? findAttribute(target, key) : undefined;
  return attribute === undefined ? missing(target, key) : attribute;
}

export function findItem(target: Value, key: Value): Value | undefined {
  if (target instanceof Dict) return target.get(key);
  if (typeof key !== "bigint" && typeof key !== "boolean") return undefined;
  if (Array.isArray(target)) return target.at(asIndex(key));
  if (typeof target !== "string") return undefined;
  const length = lengthOf(target);
  const index = asIndex(key) + (asIndex(key) < 0 ? length : 0);
  return index >= 0 && index < length ? substring(target, index, index + 1) : undefined;
}

export function missing(target: Value, key: Value): Undefined {
  return new Undefined(() => {
    if (typeof key !== "string") return `the ${kindOf(target)} has no item ${repr(key)}`;
    const known = target instanceof Dict ? target.keys().slice(0, MOST_SUGGESTIONS) : [];
    const hint = didYouMean(
      key,
      known.filter((name) => typeof name === "string"),
    );
    return `${mention(key)} is undefined in ${target === null ? "None" : `this ${kindOf(target)}`}.${hint}`;
  });
}

/** The index that a bound of a slice stands for, kept within the sequence. */
export function position(bound: Value, length: number, fallback: number, step = 1): number {
  if (bound === null) return fallback;
  const index = asIndex(bound);
  const shift = step < 0 ? -1 : 0;
  return index < 0 ? Math.max(shift, index + length) : Math.min(length + shift, index);
}

export function slice(target: Value, [from = null, to = null, by = null]: Value[]): Value {
  if (typeof target !== "string" && !Array.isArray(target)) expected("a list or a str", target);
  const step = by === null ? 1 : asIndex(by);
  if (step === 0) fail("the step of a slice cannot be zero");
  const length = lengthOf(target);
  const start = position(from, length, step > 0 ? 0 : length - 1, step);
  const end = position(to, length, step > 0 ? length : -1, step);

  function pick<T>(items: T[]): T[] {
    const count = Math.max(0, Math.ceil((end - start) / step));
    spendItems(count);
    if (step === 1) return items.slice(start, end);
    return Array.from({ length: count }, (_, index) => items[start + index * step] as T);
  }

  if (typeof target !== "string") return isTuple(target) ? tuple(pick(target)) : pick(target);
  return step === 1 ? substring(target, start, end) : joinText(pick(characters(target)));
}
