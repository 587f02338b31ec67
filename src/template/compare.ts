import { asCounted, asString, isNumeric, itemsOf } from "./coerce.ts";
import { fail } from "./errors.ts";
import { nested, spend, spendItems, spendText } from "./limits.ts";
import { search } from "./strings.ts";
import { Dict, defined, type Entry, isTuple, kindOf, Undefined, type Value } from "./values.ts";

export function equal(left: Value, right: Value): boolean {
  if (typeof left === "string" && typeof right === "string") {
    spend(0.125 + (left.length === right.length ? left.length / 32 : 0));
    return left === right;
  }
  spend(0.125);
  const [a, b] = [asCounted(left), asCounted(right)];
  if (isNumeric(a) && isNumeric(b)) return a <= b && a >= b;
  if (defined(left) === defined(right)) return true;
  if (Array.isArray(left) && Array.isArray(right)) {
    if (left.length !== right.length || isTuple(left) !== isTuple(right)) return false;
    return nested(() => left.every((item, index) => equal(item, right[index] ?? null)));
  }
  if (left instanceof Dict && right instanceof Dict) {
    const entries = left.data();
    const others = Dict.of(right.data());
    return entries.length === others.size && nested(() => entries.every(([key, item]) => holds(others, key, item)));
  }
  return left instanceof Undefined && right instanceof Undefined;
}

function holds(dict: Dict, key: Value, item: Value): boolean {
  const found = dict.get(key);
  return found !== undefined && equal(found, item);
}

/** Negative, zero or positive, as for `sort`. NaN if either value is NaN. */
export function order(left: Value, right: Value): number {
  spend();
  const [a, b] = [asCounted(left), asCounted(right)];
  if (isNumeric(a) && isNumeric(b)) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : NaN;
  if (typeof left === "string" && typeof right === "string") return orderTexts(left, right);
  if (!Array.isArray(left) || !Array.isArray(right) || isTuple(left) !== isTuple(right)) {
    fail(`${kindOf(left)} and ${kindOf(right)} cannot be compared`);
  }
  const index = left.findIndex((item, at) => at < right.length && !equal(item, right[at] ?? null));
  return index < 0 ? left.length - right.length : nested(() => order(left[index] ?? null, right[index] ?? null));
}

/** Compares by code point. JavaScript's `<` compares UTF-16 units. */
function orderTexts(left: string, right: string): number {
  let offset = 0;
  while (offset < left.length && left.charCodeAt(offset) === right.charCodeAt(offset)) offset++;
  spendText(offset);
  return (left.codePointAt(offset) ?? -1) - (right.codePointAt(offset) ?? -1);
}

export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => Value, reverse = false): T[] {
  spend(items.length);
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((a, b) => (reverse ? order(b.key, a.key) : order(a.key, b.key)));
  return keyed.map(({ item }) => item);
}

export function sortedEntries(entries: Entry[]): Entry[] {
  return sortedBy(entries, ([key]) => key);
}

function contains(container: Value, item: Value): boolean {
  if (container instanceof Dict) return container.get(item) !== undefined;
  if (typeof container === "string") {
    spendText(container.length);
    return search(container, asString(item)) >= 0;
  }
  const items = itemsOf(container);
  // Short strings are by far the commonest case, and the built-in search is several times faster.
  if (typeof item !== "string" || item.length > 256 || asCounted(item) !== item)
    return items.some((candidate) => equal(candidate, item));
  spendItems(items.length);
  return items.includes(item);
}

export function compare(operator: string, left: Value, right: Value): boolean {
  switch (operator) {
    case "==":
      return equal(left, right);
    case "!=":
      return !equal(left, right);
    case "in":
      return contains(right, left);
    case "not in":
      return !contains(right, left);
    case "<":
      return order(left, right) < 0;
    case "<=":
      return order(left, right) <= 0;
    case ">":
      return order(left, right) > 0;
    default:
      return order(left, right) >= 0;
  }
}
