// Reads and changes the values in a parsed settings file.
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";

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

export function valueAt(value: Json | undefined, path: string[]): Json | undefined {
  return path.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), value);
}

export function mapAt(value: Json | undefined, path: string[]): JsonObject | undefined {
  const found = valueAt(value, path);
  return isJsonObject(found) ? found : undefined;
}
