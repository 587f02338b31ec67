import { quote } from "../../base/text.ts";
import { fail } from "../errors.ts";
import type { Token } from "./lexer.ts";

/** A position among the tokens of one tag. */
export class Cursor {
  readonly #tokens: Token[];
  #position = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#position + ahead];
  }

  next(): Token | undefined {
    return this.#tokens[this.#position++];
  }

  at(...texts: string[]): boolean {
    return texts.includes(this.peek()?.text ?? "");
  }

  /** Moves past the next token if it is one of these, and returns it. */
  accept(...texts: string[]): string | undefined {
    return this.at(...texts) ? this.next()?.text : undefined;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.refuse(quote(text));
  }

  expectEnd(): void {
    if (this.peek()) this.refuse("the end of the tag");
  }

  name(): string {
    const token = this.peek();
    if (token?.kind !== "name") this.refuse("a name");
    this.next();
    return token.text;
  }

  /** Reads items separated by commas, up to and including `close`. A final comma is allowed. */
  until<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.at(close)) {
      items.push(item());
      if (!this.accept(",")) break;
    }
    this.expect(close);
    return items;
  }

  refuse(expected: string): never {
    const found = this.peek();
    return fail(`expected ${expected} but found ${found ? quote(found.text) : "the end of the tag"}`);
  }
}
