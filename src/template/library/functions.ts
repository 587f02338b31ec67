import { randomBytes } from "node:crypto";
import { findAttribute, findItem } from "../access.ts";
import { asIndex, asInteger, isTruthy, itemsOf, lengthOf } from "../coerce.ts";
import { fail } from "../errors.ts";
import { spend, spendItems } from "../limits.ts";
import { parseInteger, truncate } from "../numbers.ts";
import { repr, str } from "../print.ts";
import { split } from "../split.ts";
import { strip } from "../strings.ts";
import { Dict, Opaque, Undefined, type Value } from "../values.ts";
import { type Builtins, builtins } from "./builtin.ts";
import { loadJson } from "./load-json.ts";
import { dictFrom } from "./methods.ts";
import { notNumber, toFloat } from "./number-filters.ts";

export const stockFunctions = builtins<unknown>({
  "range(start, stop?, step?)": (_, first, stop = null, step = 1n) =>
    stop === null ? range(0n, asInteger(first), 1n) : range(asInteger(first), asInteger(stop), asInteger(step)),
  "dict(*args, **kwargs)": (_, args, named) => dictFrom(args, named),
  "namespace(*args, **kwargs)": (_, args, named) => {
    const fields = dictFrom(args, named);
    return new Opaque("namespace", {
      attribute: (name) => fields.get(name),
      assign: (name, value) => fields.set(name, value),
      text: () => `<Namespace ${repr(fields)}>`,
    });
  },
  "cycler(*args)": (_, args) => cycler(itemsOf(args)),
  "joiner(sep?)": (_, separator = ", ") => {
    let calls = 0;
    return new Opaque("joiner", { call: () => (calls++ === 0 ? "" : separator) });
  },
});

/** The functions that workflows have on top of Jinja's, apart from those that need a run. */
export const addedFunctions = builtins<unknown>({
  "len(obj)": (_, value) => BigInt(lengthOf(value)),
  "str(object?)": (_, value = "") => str(value),
  "bool(x?)": (_, value = false) => isTruthy(value),
  "float(x?)": (_, value = 0) => toFloat(value) ?? notNumber(value),
  "int(x?, base?)": (_, value = 0n, base = 10n) => {
    if (typeof value === "string") return parseInteger(value, asIndex(base)) ?? notNumber(value);
    return typeof value === "number" ? truncate(value) : asInteger(value);
  },
  "get(obj, path, default?)": (_, root, path, fallback = null) => get(root, path) ?? fallback,
  now: () => {
    const now = new Date();
    return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().replace("Z", "000");
  },
  timestamp: () => BigInt(unixSeconds()),
  "generate_id(prefix?)": (_, prefix = "task") => `${str(prefix)}-${unixSeconds()}-${randomBytes(3).toString("hex")}`,
});

export function findFunction<Self>(functions: Builtins<Self>, self: Self, name: string): Opaque | undefined {
  const found = functions.get(name);
  return found && new Opaque("function", { call: (args, named) => found(self, args, named) });
}

function unixSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

function range(start: bigint, stop: bigint, step: bigint): Value[] {
  if (step === 0n) fail("the step of a range cannot be zero");
  const length = Math.max(0, Number((stop - start + step - (step > 0 ? 1n : -1n)) / step));
  spendItems(length);
  return Array.from({ length }, (_, index) => {
    spend(0.5);
    return start + BigInt(index) * step;
  });
}

function cycler(items: Value[]): Opaque {
  if (items.length === 0) fail("a cycler needs at least one item");
  let turn = 0;
  const itemAt = (index: number): Value => items[index % items.length] ?? null;
  const methods = builtins<null>({
    next: () => itemAt(turn++),
    reset: () => {
      turn = 0;
      return null;
    },
  });
  return new Opaque("cycler", {
    attribute: (name) => (name === "current" ? itemAt(turn) : findFunction(methods, null, name)),
  });
}

/** Follows a dotted path, and gives null if any step is missing. */
function get(root: Value, path: Value): Value {
  let value = root;
  for (const key of typeof path === "string" ? split(path, ".") : [path]) {
    const target = unpacked(value);
    if (key instanceof Undefined) return null;
    if (Array.isArray(target))
      value = findItem(target, typeof key === "string" ? (parseInteger(key) ?? null) : key) ?? null;
    else if (target instanceof Dict && typeof key !== "string") value = target.get(key) ?? target.get(str(key)) ?? null;
    else value = findAttribute(target, str(key)) ?? null;
  }
  return unpacked(value);
}

function unpacked(value: Value): Value {
  if (value instanceof Undefined) return null;
  if (typeof value !== "string") return value;
  const text = strip(value);
  try {
    return loadJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    spend(100);
    return text;
  }
}
