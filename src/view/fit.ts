import { asText, type Json } from "../base/json.ts";
import { head } from "../base/text.ts";

/** For a whole reply, text and structure together: in Codex's code mode the model is shown both. */
const REPLY_CHARACTERS = 29_000;

/** Ever smaller allowances, as the characters of one text and the rows of one list. */
const ALLOWANCES = [
  [13_000, 200],
  [8000, 200],
  [4000, 200],
  [2000, 200],
  [1000, 100],
  [1000, 50],
  [500, 25],
  [300, 10],
  [200, 3],
  [60, 1],
] as const;

/** How much of each text and list a view may show. It remembers whether anything had to be cut. */
export class Room {
  readonly characters: number;
  readonly rows: number;
  shortened = false;

  constructor(characters: number, rows: number) {
    this.characters = characters;
    this.rows = rows;
  }

  /** A value that is too long becomes the start of its text. `share` gives it only a part of the allowance. */
  cut<Value extends Json | undefined>(value: Value, share = 1): Value | string {
    const length = Math.ceil(this.characters * share);
    const text = value === undefined ? "" : asText(value);
    if (text.length <= length) return value;
    this.shortened = true;
    return `${head(text, length)}… [shortened: ${text.length} characters in all]`;
  }

  some(texts: string[] | undefined): string[] | undefined {
    if (texts && texts.length > this.rows) this.shortened = true;
    return texts?.slice(0, this.rows);
  }

  cutList(texts: string[] | undefined): string[] | undefined {
    return this.some(texts)?.map((text) => this.cut(text, 1 / 2));
  }
}

/** Builds a reply with the most room that keeps it under the limit. */
export function fit<View extends object>(build: (room: Room) => View): { view: View; text: string } {
  for (let level = 0; ; level++) {
    const [characters, rows] = ALLOWANCES[level] ?? [0, 1];
    const view = build(new Room(characters, rows));
    const text = JSON.stringify(view);
    if (level === ALLOWANCES.length || text.length + JSON.stringify(text).length <= REPLY_CHARACTERS)
      return { view, text };
  }
}
