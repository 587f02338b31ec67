import { isJsonObject, type Json, type JsonObject } from "./json.ts";

/** The value that a text spells, or undefined if it is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** An agent may give JSON, or text that holds JSON, with or without Markdown's fence around it. */
export function readJson(value: Json): Json {
  const parsed =
    typeof value === "string" ? parseJson(value.trim().replace(/^```\w*\r?\n([\s\S]*)```$/, "$1")) : undefined;
  return parsed === undefined ? value : parsed;
}

/** What lies under these keys. Text on the way, such as a command's `stdout`, is read as JSON. */
export function valueAt(value: Json | undefined, keys: string[]): Json | undefined {
  return keys.reduce((outer, key) => {
    const read = readJson(outer ?? null);
    const has = Array.isArray(read) ? /^\d+$/.test(key) : isJsonObject(read) && Object.hasOwn(read, key);
    return has ? (read as JsonObject)[key] : undefined;
  }, value);
}
