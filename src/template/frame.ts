import { quote } from "../base/text.ts";
import { itemsOf } from "./coerce.ts";
import { fail } from "./errors.ts";
import type { Library } from "./library/library.ts";
import type { Expression, Statement, Target } from "./syntax/tree.ts";
import { defined, Opaque, Undefined, type Value } from "./values.ts";

type Lookup = (name: string) => Value | undefined;

/** Receives each piece that a template prints, by its origin. Each method returns the piece's text. */
export interface Printer {
  /** Text that the author wrote outside any tag. */
  own(text: string): string;
  output(statement: Statement & { kind: "output" }, frame: Frame): string;
  /** A value that a statement prints. `node` is the expression that gave it. */
  result(value: Value, statement: Statement, node?: Expression): string;
  /** Runs a macro or a `{% set %}` block, whose text becomes a value and is not printed yet. */
  apart(name: string | undefined, work: () => string): string;
}

/** The variables of a template, a loop's turn or a macro's call. An assignment never changes an outer frame. */
export class Frame {
  readonly library: Library;
  readonly printer: Printer;
  readonly #outer: Lookup;
  readonly #variables = new Map<string, Value>();

  constructor(library: Library, printer: Printer, outer: Lookup) {
    this.library = library;
    this.printer = printer;
    this.#outer = outer;
  }

  inner(): Frame {
    return new Frame(this.library, this.printer, (name) => this.get(name));
  }

  get(name: string): Value {
    const value = this.#variables.has(name) ? this.#variables.get(name) : this.#outer(name);
    return value === undefined ? new Undefined(() => `${quote(name)} is undefined`) : value;
  }

  set(name: string, value: Value): void {
    this.#variables.set(name, value);
  }

  assign(target: Target, value: Value): void {
    if (Array.isArray(target)) {
      const items = itemsOf(value);
      if (items.length !== target.length) fail(`expected ${target.length} values to unpack but got ${items.length}`);
      for (const [index, part] of target.entries()) this.assign(part, items[index] ?? null);
    } else if (target.attribute === undefined) {
      this.set(target.name, value);
    } else {
      const owner = defined(this.get(target.name));
      if (!(owner instanceof Opaque && owner.traits.assign)) fail("only a namespace() can have an attribute set");
      owner.traits.assign(target.attribute, value);
    }
  }
}
