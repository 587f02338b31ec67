import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import { wouldBeRounded } from "./long-integers.ts";

/** Gives undefined if the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** As `parseJson`, for a workflow's data, in which a long integer must keep its digits. */
export function parseData(text: string): Json | undefined {
  return parseMarking("", text);
}

/** An integer that a double would round becomes text: the mark, and then its digits. */
export function parseMarking(mark: string, text: string): Json | undefined {
  const parsed = parseJson(text);
  if (parsed === undefined || !/(?<![\w."])\d{16}/.test(text)) return parsed;
  return JSON.parse(mapNumbers(text, (number) => (wouldBeRounded(number) ? `"${mark}${number}"` : number)));
}

/** Rewrites each number in valid JSON. A pattern for a whole string would overflow the stack on a long one. */
export function mapNumbers(json: string, change: (spelling: string) => string): string {
  let isInString = false;
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : change(token);
  });
}

/** Parses text that holds JSON, even in a Markdown fence, as agents often send it. Any other value is returned as it is. */
export function readJson(value: Json): Json {
  const parsed =
    typeof value === "string" ? parseData(value.trim().replace(/^```\w*\r?\n([\s\S]*)```$/, "$1")) : undefined;
  return parsed === undefined ? value : parsed;
}

/** Follows a path of keys. Text that is met on the way, such as a command's `stdout`, is parsed as JSON. */
export function valueAt(value: Json | undefined, keys: string[]): Json | undefined {
  return keys.reduce((outer, key) => {
    const read = readJson(outer ?? null);
    const has = Array.isArray(read) ? /^\d+$/.test(key) : isJsonObject(read) && Object.hasOwn(read, key);
    return has ? (read as JsonObject)[key] : undefined;
  }, value);
}
