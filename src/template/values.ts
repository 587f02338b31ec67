import { fail } from "./errors.ts";
import { checkItemCount, joinText, nested, spend, spendText } from "./limits.ts";

/**
 * All that a template can hold: Python's values. An int is a bigint, a float is a number and a tuple is a frozen
 * array. No JavaScript property is ever read by a name from a template, which is what makes this a sandbox.
 */
export type Value = null | boolean | bigint | number | string | Value[] | Dict | Opaque | Undefined;

/** The result of a lookup that found nothing. Only the `lenient` kind, from an `if` with no `else`, may be used. */
export class Undefined {
  readonly reason: () => string;
  readonly lenient: boolean;

  constructor(reason: () => string, lenient = false) {
    this.reason = reason;
    this.lenient = lenient;
  }
}

interface Traits {
  attribute?(name: string): Value | undefined;
  /** Brackets do not reach the attributes. */
  dottedOnly?: boolean;
  assign?(name: string, value: Value): void;
  call?(args: Value[], named: Dict): Value;
  items?(): Value[];
  text?(): string;
}

/** A value that is not data: a function, a macro, a namespace, `loop`. It can do only what its traits say. */
export class Opaque {
  readonly kind: string;
  readonly traits: Traits;

  constructor(kind: string, traits: Traits) {
    this.kind = kind;
    this.traits = traits;
  }
}

export type Entry = [key: Value, value: Value];

/** Where a dict fetches its entries from, each when it is first needed. */
interface Source {
  keys(): string[];
  get(key: string): Value | undefined;
}

export class Dict {
  #entries = new Map<unknown, Entry>();
  #source: Source | undefined;
  #sourceSize: number | undefined;

  constructor(source?: Source) {
    this.#source = source;
  }

  static of(entries: Iterable<Entry>): Dict {
    const dict = new Dict();
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  get size(): number {
    if (!this.#source) return this.#entries.size;
    this.#sourceSize ??= this.keys().length;
    return this.#sourceSize;
  }

  get isEmpty(): boolean {
    return this.size === 0;
  }

  /** What `dict.name` gives. */
  attribute(name: string): Value | undefined {
    return this.get(name);
  }

  /** The entries that are printed, or written as JSON. */
  data(): Entry[] {
    return this.entries();
  }

  get(key: Value): Value | undefined {
    const entry = this.#entries.get(identity(key));
    if (entry || typeof key !== "string") return entry?.[1];
    const value = this.#source?.get(key);
    // Kept, so that a change to a nested value is seen by the rest of the template.
    if (value !== undefined) this.#entries.set(identity(key), [key, value]);
    return value;
  }

  set(key: Value, value: Value): void {
    const entries = this.#all();
    const id = identity(key);
    const [firstKey] = entries.get(id) ?? [key];
    entries.set(id, [firstKey, value]);
    checkItemCount(entries.size);
  }

  delete(key: Value): void {
    this.#all().delete(identity(key));
  }

  keys(): Value[] {
    const keys = this.#source?.keys() ?? this.entries().map(([key]) => key);
    spend(keys.length / 4);
    return keys;
  }

  entries(): Entry[] {
    const entries = [...this.#all().values()];
    spend(entries.length / 4);
    return entries;
  }

  #all(): Map<unknown, Entry> {
    if (this.#source) {
      this.#entries = new Map(this.#source.keys().map((key) => [identity(key), [key, this.get(key) ?? null]]));
      this.#source = undefined;
    }
    return this.#entries;
  }
}

/** A key for a JavaScript Map. Values that are equal in Python, such as 1, 1.0 and True, get the same key. */
export function identity(key: Value): unknown {
  if (typeof key === "string") {
    spendText(key.length);
    return key.startsWith("\0") ? `\0${key}` : key;
  }
  spend();
  if (typeof key === "boolean" || (typeof key === "number" && Number.isInteger(key))) return BigInt(key);
  if (Array.isArray(key) && isTuple(key)) {
    const parts = nested(() => key.map(identity)).map((id) => `${typeof id}${String(id).length}:${id}`);
    return `\0(${joinText(parts)}`;
  }
  if (Array.isArray(key) || key instanceof Dict) fail(`a ${kindOf(key)} cannot be a key`);
  return defined(key);
}

export function tuple(items: Value[]): Value[] {
  Object.freeze(items);
  return items;
}

export function isTuple(value: Value): boolean {
  return Array.isArray(value) && Object.isFrozen(value);
}

export function defined(value: Value): Value {
  return value instanceof Undefined && !value.lenient ? fail(value.reason()) : value;
}

/** The name of a value's type, for messages. For an undefined value it throws that value's own, clearer message. */
export function kindOf(value: Value): string {
  if (value instanceof Undefined) fail(value.reason());
  if (value === null) return "None";
  if (Array.isArray(value)) return Object.isFrozen(value) ? "tuple" : "list";
  if (value instanceof Dict) return "dict";
  if (value instanceof Opaque) return value.kind;
  if (typeof value === "string") return "str";
  if (typeof value === "boolean") return "bool";
  return typeof value === "bigint" ? "int" : "float";
}
