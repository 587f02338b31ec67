// A command or a statement with a mark in place of each value, so that it can be parsed without them.

import { clip } from "../base/text.ts";
import { type Part, textOf, type ValuePart } from "../template/parts.ts";
import { InvalidInputs } from "./block.ts";

/** No command or statement can hold this character, so it can stand for a value. */
export const MARK = "\0";

export class Marked {
  readonly text: string;
  /** With the values in place of the marks. Never to be run. */
  readonly shown: string;
  readonly values: ValuePart[];
  #taken = 0;

  constructor(parts: Part[]) {
    if (parts.some(({ kind, text }) => kind === "code" && text.includes(MARK))) {
      throw new InvalidInputs("Code cannot hold a NUL character.");
    }
    this.text = parts.map(({ kind, text }) => (kind === "code" ? text : MARK)).join("");
    this.shown = textOf(parts);
    this.values = parts.filter((part) => part.kind !== "code");
  }

  /** Gives the value of the next mark. Marks must be taken in order. */
  take(): ValuePart {
    const value = this.values[this.#taken++];
    if (!value) throw new Error("A value was read twice.");
    if (value.text.includes(MARK)) refuse(value, "holds a NUL character. Pass it in a file, or with | b64encode.");
    return value;
  }

  /** Replaces each mark in a piece of the text with its value. Pieces must be given in order. */
  fill(piece: string, write: (value: ValuePart, at: number) => string = ({ text }) => text): string {
    return piece.replaceAll(MARK, (_, at: number) => write(this.take(), at));
  }

  /** Passes over the marks in a comment. */
  drop(piece: string): string {
    this.#taken += piece.split(MARK).length - 1;
    return piece.replaceAll(MARK, "_");
  }
}

/** Names the tag and never its value, which may be a secret. */
export function refuse({ source }: ValuePart, why: string): never {
  throw new InvalidInputs(`${clip(source.replace(/\s+/g, " "), 200)} ${why}`);
}
