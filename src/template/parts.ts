// Keeps a template's own text apart from its values, for the inputs that are a command or a statement.

import { isTruthy } from "./coerce.ts";
import { evaluate } from "./evaluate.ts";
import type { Frame, Printer } from "./frame.ts";
import { checkItemCount, spendText } from "./limits.ts";
import { str } from "./print.ts";
import type { Expression, Statement } from "./syntax/tree.ts";
import type { Value } from "./values.ts";

export type Part = { kind: "code"; text: string } | ValuePart;

export interface ValuePart {
  /** A `word` is a result of `| quote`: `text` has the quotes, and `value` does not. */
  kind: "value" | "word";
  /** As the template prints it. */
  text: string;
  value: Value;
  /** The tag, for messages. */
  source: string;
}

const QUOTED_WORD = /'[^']*'(?:"'"'[^']*')*/g;

export function textOf(parts: Part[]): string {
  return parts.map(({ text }) => text).join("");
}

export class PartsPrinter implements Printer {
  parts: Part[] = [];
  readonly #whole: Statement[];
  /** The latest parts of each macro and `{% set %}` block. Printing its text unchanged prints these parts. */
  readonly #named = new Map<string, Part[]>();
  /** The value behind each result of `| quote`. A result is recognised by its text, even after a `join` or a `set`. */
  readonly #quoted = new Map<string, Value>();
  /** Like `#quoted`, for the results made inside the current `{{ }}`. They are forgotten after it. */
  #quotedHere: Map<string, Value> | undefined;

  constructor(template: Statement[]) {
    this.#whole = wholeOutputs(template);
  }

  noteQuoted(word: string, value: Value): void {
    (this.#quotedHere ?? this.#quoted).set(word, word === str(value) ? value : str(value));
  }

  own(text: string): string {
    return this.#add({ kind: "code", text });
  }

  output(statement: Statement & { kind: "output" }, frame: Frame): string {
    const outer = this.#quotedHere;
    this.#quotedHere ??= new Map();
    const text = this.#print(statement.value, statement, frame, isOwn(statement.value));
    this.#quotedHere = outer;
    return text;
  }

  apart(name: string | undefined, work: () => string): string {
    const outer = this.parts;
    this.parts = [];
    const text = work();
    if (name) this.#named.set(name, this.parts);
    this.parts = outer;
    return text;
  }

  result(value: Value, statement: Statement, node?: Expression): string {
    const text = str(value);
    const { source } = statement;
    spendText(text.length);
    const callee = node?.kind === "call" ? node.target : node;
    const known = callee?.kind === "name" ? this.#named.get(callee.name) : undefined;
    if (known && textOf(known) === text) return known.map((part) => this.#add(part)).join("");
    const filter = statement.kind === "capture" ? statement.filters.at(-1) : node?.kind === "filter" && node;
    if (this.#whole.includes(statement) || (filter && filter.name === "safe")) return this.own(text);
    this.#addValue(value, text, source);
    return text;
  }

  #addValue(value: Value, text: string, source: string): void {
    const add = (kind: ValuePart["kind"], piece: string, behind: Value = piece): string =>
      this.#add({ kind, text: piece, value: behind, source });
    const hasWords = typeof value === "string" && (this.#quoted.size > 0 || this.#quotedHere?.size);
    const words = hasWords ? text.matchAll(this.#quotedHere?.has(text) ? /.+/gs : QUOTED_WORD) : [];
    let done = 0;
    for (const { 0: word, index } of words) {
      const quoted = this.#quotedHere?.has(word) ? this.#quotedHere : this.#quoted;
      if (!quoted.has(word)) continue;
      if (index > done) add("value", text.slice(done, index));
      add("word", word, quoted.get(word));
      done = index + word.length;
    }
    if (done === 0) add("value", text, value);
    else if (done < text.length) add("value", text.slice(done));
  }

  #print(node: Expression, statement: Statement, frame: Frame, isAuthors: boolean): string {
    const print = (inner: Expression): string => this.#print(inner, statement, frame, isAuthors);
    if (node.kind === "choice") {
      const chosen = isTruthy(evaluate(node.condition, frame)) ? node.chosen : node.otherwise;
      return chosen ? print(chosen) : "";
    }
    if (isAuthors && node.kind === "binary") return print(node.left) + print(node.right);
    if (isAuthors && node.kind === "literal") return this.own(str(node.value));
    return this.result(evaluate(node, frame), statement, node);
  }

  #add(part: Part): string {
    checkItemCount(this.parts.push(part));
    return part.text;
  }
}

/** Whether it is made only of string literals, `| quote` and `| safe`, combined with `if` and `~`. */
function isOwn(node: Expression): boolean {
  if (node.kind === "choice") return isOwn(node.chosen) && (!node.otherwise || isOwn(node.otherwise));
  if (node.kind === "binary") return node.operator === "~" && isOwn(node.left) && isOwn(node.right);
  if (node.kind === "filter") return node.name === "quote" || node.name === "safe";
  return node.kind === "literal" && typeof node.value === "string";
}

/** The `{{ }}` tags that are the template's only output, perhaps in the branches of an `{% if %}`. */
function wholeOutputs(statements: Statement[]): Statement[] {
  const [only, other] = statements.filter(prints);
  if (only?.kind === "if" && !other) return only.branches.flatMap(({ body }) => wholeOutputs(body));
  return only?.kind === "output" && !other ? [only] : [];
}

function prints(statement: Statement): boolean {
  if (statement.kind === "text") return statement.source.trim() !== "";
  return statement.kind === "capture" ? !statement.target : statement.kind !== "set" && statement.kind !== "macro";
}
