// What each format is read into, before anything is known of the workflow's inputs.
import type { Json } from "../../base/json.ts";

export type Entry = { place: string } & ({ value: Json } | { leftOutAs: string });

/** The list cannot be read, or could be read in two ways. The message continues a sentence that begins with `place`. */
export class UnclearList extends Error {
  readonly place: string;

  constructor(place: string, message: string) {
    super(message);
    this.place = place;
  }
}

export const lineAt = (index: number): string => `Line ${index + 1}`;

const BOX = /^\[([ xX]?)\](?:\s+|$)/;

export function hasBox(text: string): boolean {
  return BOX.test(text);
}

/** An item of a list, which may have a box to tick. */
export function itemEntry(place: string, text: string): Entry[] {
  const value = text.replace(BOX, "").trim();
  if (value === "") return [];
  const isDone = Boolean(BOX.exec(text)?.[1]?.trim()) || /^~~[^~\n]+~~$/m.test(value.split("\n", 1)[0] ?? "");
  return [isDone ? { place, leftOutAs: "done" } : { place, value }];
}
