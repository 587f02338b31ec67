// Once init has filled the user's `"deny": []`, nothing in the file tells it from a list that init made. So it notes the
// blanks that it fills, in a file of its own, and `--remove` puts them back.
import { join } from "node:path";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import type { Settings } from "../../support/settings.ts";
import { type Edit, parseSettings, planEdit, readWith, splitBom } from "./edit.ts";
import type { Blank } from "./json.ts";
import { valueAt } from "./values.ts";

interface Note {
  /** A blank with an empty path stands for the whole file. */
  blanks: Blank[];
  /** Not every client reads a file that has a BOM, so init takes it off. */
  bom: string;
}

export function noteOn(file: string, settings: Settings): Note | undefined {
  return readWith(notesFile(settings), parseNotes)[file];
}

/** What brings the notes up to date with these edits. */
export function planNotes(edits: Edit[], remove: boolean, settings: Settings): Edit {
  return planEdit(notesFile(settings), "the notes for --remove", (text) => {
    const notes = parseNotes(text);
    for (const { file, before, after } of edits.filter((edit) => edit.file.endsWith(".json"))) {
      const blanks = [...filledIn(before, after), ...(notes[file]?.blanks ?? [])];
      const bom = splitBom(before)[0] || (notes[file]?.bom ?? "");
      if (!remove && (blanks.length > 0 || bom)) notes[file] = { blanks, bom };
      else delete notes[file];
    }
    return Object.keys(notes).length > 0 ? `${JSON.stringify(notes)}\n` : undefined;
  });
}

/** Puts back the empty lists and maps that were removed along with Stepgate's settings. */
export function restoreBlanks(document: JsonObject, before: JsonObject, blanks: Blank[]): void {
  for (const { path, text } of blanks.filter((blank) => valueAt(before, blank.path))) {
    let parent: Json = document;
    for (const [at, key] of path.entries()) {
      if (!isJsonObject(parent)) break;
      parent = parent[key] ??= at === path.length - 1 ? JSON.parse(text) : {};
    }
  }
}

function filledIn(before: string | undefined, after: string | undefined): Blank[] {
  if (before === undefined) return [];
  const [document, root] = [parseSettings(before), parseTree(before)];
  if (!root || isBlank(document)) return [{ path: [], text: before }];
  // No deeper, since the server's own entry goes whole.
  const paths = Object.entries(document).flatMap(([key, value]) => [
    [key],
    ...Object.keys(isJsonObject(value) ? value : {}).map((inner) => [key, inner]),
  ]);
  const filled = parseSettings(after);
  return paths.flatMap((path) => {
    const node = isBlank(valueAt(document, path)) && !isBlank(valueAt(filled, path)) && findNodeAtLocation(root, path);
    return node ? { path, text: before.slice(node.offset, node.offset + node.length) } : [];
  });
}

function isBlank(value: Json | undefined): boolean {
  return typeof value === "object" && Object.keys(value ?? {}).length === 0;
}

function notesFile({ home }: Settings): string {
  return join(home, ".workflows", "init.json");
}

function parseNotes(text: string | undefined): Record<string, Note> {
  return JSON.parse(text ?? "{}");
}
