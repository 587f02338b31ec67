import { missing, position } from "../access.ts";
import { asDict, asIndex, copyOf, entriesOf, isTruthy, itemsOf } from "../coerce.ts";
import { equal, sortedBy } from "../compare.ts";
import { fail } from "../errors.ts";
import { checkItemCount, spendItems, spendText } from "../limits.ts";
import { Dict, defined, isTuple, kindOf, Opaque, tuple, type Value } from "../values.ts";
import { type Builtins, builtins } from "./builtin.ts";
import { stringMethods } from "./string-methods.ts";

const tupleMethods = builtins<Value[]>({
  "count(value)": (list, value) => BigInt(list.filter((item) => equal(item, value)).length),
  "index(value, start?, stop?)": (list, value, start = null, stop = null) =>
    BigInt(indexOf(list, value, position(start, list.length, 0), position(stop, list.length, list.length))),
});

const listMethods = new Map([
  ...tupleMethods,
  ...builtins<Value[]>({
    copy: copyOf,
    "append(object)": (list, item) => extend(list, [item]),
    "extend(iterable)": (list, items) => extend(list, copyOf(items)),
    "insert(index, object)": (list, index, item) => {
      splice(list, position(index, list.length, 0), 0, item);
      return null;
    },
    "pop(index?)": (list, index = -1n) => {
      const item = list.at(asIndex(index));
      if (item === undefined) fail("the list has no such item to pop");
      splice(list, position(index, list.length, 0), 1);
      return item;
    },
    "remove(value)": (list, value) => {
      splice(list, indexOf(list, value, 0, list.length), 1);
      return null;
    },
    clear: (list) => refill(list, []),
    reverse: (list) => refill(list, list.toReversed()),
    "sort(key?, reverse?)": (list, key = null, reverse = false) =>
      refill(
        list,
        sortedBy(list, (item) => (key === null ? item : call(key, [item], new Dict())), isTruthy(reverse)),
      ),
  }),
]);

const dictMethods = builtins<Dict>({
  keys: (dict) => dict.keys(),
  values: valuesOf,
  items: pairsOf,
  copy: (dict) => Dict.of(dict.entries()),
  "get(key, default?)": (dict, key, fallback = null) => getOr(dict, key, fallback),
  "fromkeys(iterable, value?)": (_, keys, value = null) => Dict.of(itemsOf(keys).map((key) => [key, value])),
  "setdefault(key, default?)": (dict, key, fallback = null) => {
    const value = getOr(dict, key, fallback);
    dict.set(key, value);
    return value;
  },
  "update(*args, **kwargs)": (dict, args, named) => {
    for (const [key, value] of dictFrom(args, named).entries()) dict.set(key, value);
    return null;
  },
  "pop(key, default?)": (dict, key, fallback = missing(dict, key)) => {
    const value = defined(getOr(dict, key, fallback));
    dict.delete(key);
    return value;
  },
  popitem: (dict) => {
    const [key, value] = dict.entries().at(-1) ?? fail("the dict is empty");
    dict.delete(key);
    return tuple([key, value]);
  },
  clear: (dict) => {
    for (const key of dict.keys()) dict.delete(key);
    return null;
  },
});

const floatMethods = builtins<number>({ is_integer: (value) => Number.isInteger(value) });

/** A method of a str, list, tuple, dict or float, bound to it. */
export function findMethod(target: Value, name: string): Opaque | undefined {
  if (typeof target === "string") return bound(stringMethods, target, name);
  if (typeof target === "number") return bound(floatMethods, target, name);
  if (Array.isArray(target)) return bound(isTuple(target) ? tupleMethods : listMethods, target, name);
  return target instanceof Dict ? bound(dictMethods, target, name) : undefined;
}

export function call(callee: Value, args: Value[], named: Dict): Value {
  if (!(callee instanceof Opaque && callee.traits.call)) fail(`${kindOf(callee)} cannot be called`);
  return callee.traits.call(args, named);
}

export function valuesOf(dict: Dict): Value[] {
  return dict.entries().map(([, value]) => value);
}

export function pairsOf(dict: Dict): Value[] {
  spendItems(dict.size);
  return dict.entries().map(([key, value]) => tuple([key, value]));
}

/** Python's `dict(*args, **kwargs)`. */
export function dictFrom(args: Value, named: Value): Dict {
  return Dict.of([...itemsOf(args).flatMap(entriesOf), ...asDict(named).entries()]);
}

function bound<Self>(methods: Builtins<Self>, self: Self, name: string): Opaque | undefined {
  const method = methods.get(name);
  if (!method) return undefined;
  return new Opaque("method", {
    call(args, named) {
      if (typeof self === "string") spendText(self.length);
      return method(self, args, named);
    },
  });
}

function getOr(dict: Dict, key: Value, fallback: Value): Value {
  const value = dict.get(key);
  return value === undefined ? fallback : value;
}

function indexOf(list: Value[], value: Value, start: number, stop: number): number {
  for (let index = start; index < stop; index++) if (equal(list[index] ?? null, value)) return index;
  return fail("the value is not in the list");
}

function extend(list: Value[], items: Value[]): null {
  checkItemCount(list.length + items.length);
  for (const item of items) list.push(item);
  return null;
}

function splice(list: Value[], index: number, removed: number, ...added: Value[]): void {
  spendItems(list.length - index);
  list.splice(index, removed, ...added);
}

function refill(list: Value[], items: Value[]): null {
  spendItems(items.length);
  list.length = 0;
  return extend(list, items);
}
