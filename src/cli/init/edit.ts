// Changes to files that belong to the user. All are worked out before any is made.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { messageOf } from "../../support/errors.ts";
import { CommandFailed } from "../main.ts";

export interface Edit {
  file: string;
  /** What of ours the file holds, such as "the hooks". */
  holds: string;
  /** Undefined stands for no file. */
  before: string | undefined;
  after: string | undefined;
}

export function changesFile({ before, after }: Edit): boolean {
  return before !== after;
}

/** Reads a file, if it is there, and names it in whatever goes wrong with its text. */
export function readWith<Value>(file: string, read: (text: string | undefined) => Value): Value {
  try {
    return read(existsSync(file) ? new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)) : undefined);
  } catch (error) {
    throw new CommandFailed(`Cannot use ${file}: ${messageOf(error).trimEnd()}\nMend the file, then try again.`);
  }
}

export function planEdit(file: string, holds: string, change: (text: string | undefined) => string | undefined): Edit {
  return readWith(file, (before) => ({ file, holds, before, after: change(before) }));
}

export function parseSettings(text: string | undefined): JsonObject {
  const value: Json = text?.trim() ? JSON.parse(text) : {};
  if (!isJsonObject(value)) throw new Error("it must hold a JSON object.");
  return value;
}

/** `change` alters the settings in place. The file keeps its indentation and line ends. */
export function planJsonEdit(file: string, holds: string, change: (settings: JsonObject) => void): Edit {
  return planEdit(file, holds, (text) => {
    const settings = parseSettings(text);
    change(settings);
    if (isDeepStrictEqual(settings, parseSettings(text))) return text;
    const json = JSON.stringify(settings, null, /^[ \t]+(?=")/m.exec(text ?? "")?.[0] ?? 2);
    return `${json}${text?.endsWith("}") ? "" : "\n"}`.replaceAll("\n", lineEndOf(text));
  });
}

export function lineEndOf(text: string | undefined): string {
  return text?.includes("\r\n") ? "\r\n" : "\n";
}

/** Changes the map under a key, which is made if need be, and dropped if the change empties it. */
export function inMap(parent: JsonObject, key: string, change: (map: JsonObject) => void): void {
  const map = parent[key] ?? {};
  if (!isJsonObject(map)) throw new Error(`"${key}" must be a map.`);
  const hadKeys = Object.keys(map).length > 0;
  change(map);
  if (Object.keys(map).length > 0) parent[key] = map;
  else if (hadKeys) delete parent[key];
}

/** The same for a list, which `change` gives anew. */
export function inList(parent: JsonObject, key: string, change: (list: Json[]) => Json[]): void {
  const list = parent[key] ?? [];
  if (!Array.isArray(list)) throw new Error(`"${key}" must be a list.`);
  const changed = change(list);
  if (changed.length > 0) parent[key] = changed;
  else if (list.length > 0) delete parent[key];
}

/** Adds the wanted items that a list lacks, and drops others of ours. The rest keep their places. */
export function merged(list: Json[], wanted: Json[], isOurs: (item: Json) => boolean = () => false): Json[] {
  const kept = list.filter((item) => wanted.includes(item) || !isOurs(item));
  return [...kept, ...wanted.filter((item) => !kept.includes(item))];
}

/** A client may read the file at any moment, so it is replaced in one go. A link and the file's mode are kept. */
export function applyEdit({ file, before, after }: Edit): void {
  const target = before === undefined ? file : realpathSync(file);
  const temporary = `${target}.${process.pid}.tmp`;
  try {
    if (after === undefined) rmSync(file);
    else {
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(temporary, after, { mode: 0o600, flush: true });
      const allowed = after.includes('"WORKFLOWS_ADMIN_TOKEN":') ? 0o700 : 0o777;
      if (before !== undefined) chmodSync(temporary, statSync(target).mode & allowed);
      renameSync(temporary, target);
    }
  } catch (error) {
    if (existsSync(temporary)) rmSync(temporary);
    throw new CommandFailed(`Cannot write ${file}: ${messageOf(error)}`);
  }
}

export function valueAt(value: Json | undefined, path: string[]): Json | undefined {
  return path.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), value);
}
