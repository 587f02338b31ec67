import { findAttribute, missing } from "../access.ts";
import { asString, isTruthy, itemsOf } from "../coerce.ts";
import { fail } from "../errors.ts";
import { nested } from "../limits.ts";
import { type Dict, Undefined, type Value } from "../values.ts";
import { type Builtin, type Builtins, builtins, findBuiltin } from "./builtin.ts";
import { dataFilters, stockJsonFilter } from "./data-filters.ts";
import { getter, listFilters } from "./list-filters.ts";
import { findMethod } from "./methods.ts";
import { numberFilters } from "./number-filters.ts";
import { prettyPrint } from "./pretty-print.ts";
import { valueTests } from "./tests.ts";
import { textFilters } from "./text-filters.ts";
import { webFilters } from "./web-filters.ts";

export type Library = Record<"filter" | "test", Builtins>;

const generalFilters = builtins({
  "default|d(default_value?, boolean?)": (value, fallback = "", whenFalse = false) =>
    value instanceof Undefined || (isTruthy(whenFalse) && !isTruthy(value)) ? fallback : value,
  "attr(name)": (value, name) => getAttribute(value, asString(name)),
  pprint: prettyPrint,
});

export const stockLibrary = createLibrary(stockJsonFilter);
export const workflowLibrary = createLibrary(dataFilters);

/** The workflows' library, with a `quote` that reports each result and the value behind it to `note`. */
export function libraryNotingQuotes(note: (word: string, value: Value) => void): Library {
  const quote: Builtin = (value, args, named) => {
    const word = findBuiltin(dataFilters, "filter", "quote")(value, args, named);
    note(asString(word), value);
    return word;
  };
  return createLibrary(new Map([...dataFilters, ["quote", quote]]));
}

/** `target.name`. A key comes before a method, so that `order.items` can be data. */
export function getAttribute(target: Value, name: string): Value {
  const found = findAttribute(target, name);
  return found === undefined ? (findMethod(target, name) ?? missing(target, name)) : found;
}

/** Gathers the tables, and adds the filters and tests that refer to others by name. */
function createLibrary(added: Builtins): Library {
  const filter = new Map([
    ...generalFilters,
    ...textFilters,
    ...webFilters,
    ...numberFilters,
    ...listFilters,
    ...added,
  ]);
  const test = new Map(valueTests);
  const library = { filter, test };

  function applying(kind: keyof Library, [name = null, ...args]: Value[], named: Dict): (item: Value) => Value {
    const builtin = findBuiltin(library[kind], kind, asString(name));
    return (item) => nested(() => builtin(item, args, named));
  }

  function selecting(wanted: boolean, byAttribute: boolean): Builtin {
    return (value, args, named) => {
      if (!isTruthy(value)) return [];
      if (byAttribute && args.length === 0) fail("the name of an attribute is missing");
      const get = getter(byAttribute ? (args[0] ?? null) : null);
      const rest = byAttribute ? args.slice(1) : args;
      const passes = rest.length === 0 ? isTruthy : applying("test", rest, named);
      return itemsOf(value).filter((item) => passes(get(item)) === wanted);
    };
  }

  filter.set("select", selecting(true, false));
  filter.set("reject", selecting(false, false));
  filter.set("selectattr", selecting(true, true));
  filter.set("rejectattr", selecting(false, true));
  filter.set("map", (value, args, named) => {
    if (!isTruthy(value)) return [];
    if (args.length > 0) return itemsOf(value).map(applying("filter", args, named));
    const path = named.get("attribute") ?? fail("map needs the name of a filter, or attribute=");
    return itemsOf(value).map(getter(path, named.get("default")));
  });
  test.set("filter", (name) => typeof name === "string" && filter.has(name));
  test.set("test", (name) => typeof name === "string" && test.has(name));
  return library;
}
