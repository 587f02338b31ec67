import { getItem, namedTuple, slice } from "../access.ts";
import { calculate } from "../arithmetic.ts";
import { asDict, asIndex, copyOf, isTruthy, itemsOf, lengthOf } from "../coerce.ts";
import { equal, order, sortedBy } from "../compare.ts";
import { fail } from "../errors.ts";
import { joinText, spend, spendItems, spendText } from "../limits.ts";
import { str } from "../print.ts";
import { split } from "../split.ts";
import { identity, Undefined, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";
import { pairsOf } from "./methods.ts";

type Getter = (item: Value) => Value;

export const listFilters = builtins({
  "length|count": (value) => BigInt(lengthOf(value)),
  list: copyOf,
  first: (value) => itemAt(value, 0),
  last: (value) => itemAt(value, -1),
  random: (value) => itemAt(value, Math.floor(Math.random() * lengthOf(value))),
  reverse: (value) => (typeof value === "string" ? slice(value, [null, null, -1n]) : copyOf(value).reverse()),
  items: (value) => (value instanceof Undefined ? [] : pairsOf(asDict(value))),
  "join(d?, attribute?)": (value, separator = "", attribute = null) =>
    joinText(itemsOf(value).map(getter(attribute)).map(str), str(separator)),
  "sum(attribute?, start?)": (value, attribute = null, start = 0n) =>
    itemsOf(value)
      .map(getter(attribute))
      .reduce((total, item) => calculate("+", total, item), start),
  "min(case_sensitive?, attribute?)": (value, cased = false, attribute = null) =>
    extreme(value, sortKey(attribute, cased), -1),
  "max(case_sensitive?, attribute?)": (value, cased = false, attribute = null) =>
    extreme(value, sortKey(attribute, cased), 1),
  "sort(reverse?, case_sensitive?, attribute?)": (value, reverse = false, cased = false, attribute = null) => {
    const keys = (typeof attribute === "string" ? split(attribute, ",") : [attribute]).map((path) =>
      sortKey(path, cased),
    );
    return sortedBy(itemsOf(value), (item) => keys.map((key) => key(item)), isTruthy(reverse));
  },
  "dictsort(case_sensitive?, by?, reverse?)": (value, cased = false, by = "key", reverse = false) => {
    if (by !== "key" && by !== "value") fail('dictsort sorts by "key" or "value"');
    return sortedBy(pairsOf(asDict(value)), sortKey(by === "key" ? 0n : 1n, cased), isTruthy(reverse));
  },
  "unique(case_sensitive?, attribute?)": (value, cased = false, attribute = null) => {
    const key = sortKey(attribute, cased);
    const seen = new Set<unknown>();
    return itemsOf(value).filter((item) => seen.size < seen.add(identity(key(item))).size);
  },
  "groupby(attribute, default?, case_sensitive?)": (value, attribute, fallback = null, cased = false) => {
    const key = sortKey(attribute, cased, fallback);
    const groups: Value[][] = [];
    for (const item of sortedBy(itemsOf(value), key)) {
      const group = groups.at(-1);
      if (group && equal(key(group[0] ?? null), key(item))) group.push(item);
      else groups.push([item]);
    }
    const grouper = getter(attribute, fallback);
    return groups.map((list) => namedTuple({ grouper: grouper(list[0] ?? null), list }));
  },
  "batch(linecount, fill_with?)": (value, count, fill = null) => {
    const [items, size] = [itemsOf(value), positive(count)];
    return parts(Math.ceil(items.length / size), (index) =>
      filled(items.slice(index * size, (index + 1) * size), size, fill),
    );
  },
  "slice(slices, fill_with?)": (value, count, fill = null) => {
    const [items, slices] = [itemsOf(value), positive(count)];
    const size = Math.floor(items.length / slices);
    const start = (index: number): number => index * size + Math.min(index, items.length % slices);
    return parts(slices, (index) => filled(items.slice(start(index), start(index + 1)), size + 1, fill));
  },
});

/** Reads a dotted path such as `"user.emails.0"` from each item; with no path, the item itself. */
export function getter(path: Value, fallback: Value = null): Getter {
  const steps = typeof path === "string" ? split(path, ".").map(asKey) : path === null ? [] : [path];
  return (item) => {
    spend(1 + steps.length);
    return steps.reduce<Value>((target, key) => {
      const found = getItem(target, key);
      return found instanceof Undefined && fallback !== null ? fallback : found;
    }, item);
  };
}

function asKey(step: string): Value {
  return /^\d{1,15}$/.test(step) ? BigInt(step) : step;
}

function sortKey(path: Value, caseSensitive: Value, fallback: Value = null): Getter {
  const get = getter(path, fallback);
  if (isTruthy(caseSensitive)) return get;
  return (item) => {
    const key = get(item);
    if (typeof key !== "string") return key;
    spendText(key.length);
    return key.toLowerCase();
  };
}

function nothing(): Undefined {
  return new Undefined(() => "the sequence is empty");
}

function itemAt(value: Value, index: number): Value {
  if (lengthOf(value) === 0) return nothing();
  return getItem(typeof value === "string" ? value : itemsOf(value), BigInt(index));
}

function extreme(value: Value, key: Getter, direction: 1 | -1): Value {
  const items = itemsOf(value);
  if (items.length === 0) return nothing();
  return items.reduce((best, item) => (order(key(item), key(best)) * direction > 0 ? item : best));
}

function positive(count: Value): number {
  return asIndex(count) > 0 ? asIndex(count) : fail("the count must be at least 1");
}

function parts(length: number, part: (index: number) => Value[]): Value[] {
  spendItems(length);
  return Array.from({ length }, (_, index) => part(index));
}

function filled(items: Value[], size: number, fill: Value): Value[] {
  spendItems(fill === null ? items.length : size);
  while (fill !== null && items.length < size) items.push(fill);
  return items;
}
