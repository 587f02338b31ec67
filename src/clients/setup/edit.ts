// Changes to files that belong to the user. All are worked out before any is made.
import { existsSync, readFileSync } from "node:fs";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { CommandFailed, messageOf } from "../../support/errors.ts";

const BOM = "\ufeff";

export interface Edit {
  file: string;
  /** What of ours the file holds, such as "the hooks". */
  holds: string;
  /** Undefined stands for no file. */
  before: string | undefined;
  after: string | undefined;
  /** Gives `after` from `before`, and is asked again when the edit is made. */
  change(text: string | undefined): string | undefined;
  /** The folder that the client makes while it writes the file. */
  lock?: string;
  /** A new file is readable by its owner alone, unless it is `shared`. With `secret`, an existing file becomes so too. */
  privacy?: "shared" | "secret";
}

export function changesFile({ before, after }: Edit): boolean {
  return before !== after;
}

export function readText(file: string): string | undefined {
  return existsSync(file)
    ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file))
    : undefined;
}

/** Reads a file, if it is there, and names it in whatever goes wrong with its text. */
export function readWith<Value>(file: string, read: (text: string | undefined) => Value): Value {
  try {
    return read(readText(file));
  } catch (error) {
    throw new CommandFailed(`Cannot use ${file}: ${messageOf(error).trimEnd()}\nMend the file, then try again.`);
  }
}

export function planEdit(file: string, holds: string, change: Edit["change"]): Edit {
  return readWith(file, (before) => ({ file, holds, before, after: change(before), change }));
}

/** The BOM, if there is one, and the rest. */
export function splitBom(text: string = ""): [string, string] {
  return text.startsWith(BOM) ? [BOM, text.slice(1)] : ["", text];
}

export function parseSettings(text: string | undefined): JsonObject {
  const value: Json = text?.trim() ? JSON.parse(splitBom(text)[1]) : {};
  if (!isJsonObject(value)) throw new Error("it must hold a JSON object.");
  return value;
}

export function lineEndOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}
