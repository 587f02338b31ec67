import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { MAX_BYTES, MAX_SIZE, readBytes, type Target, writeBytes } from "./disk.ts";
import { decoderFor, withoutBom } from "./encoding.ts";

export async function readState(file: Target): Promise<JsonObject> {
  const text = withoutBom(decoderFor("utf-8")(await readBytes(file), file.path));
  let data: Json;
  try {
    data = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes a few characters of the file, too few for a secret among them to be masked.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new Error(`${file.path} is not valid JSON${position ? ` ${position}` : ""}.`);
  }
  if (!isJsonObject(data)) throw new Error(`${file.path} must hold a JSON object.`);
  return data;
}

/** Gives the size of the file. */
export async function writeState(file: Target, data: JsonObject, createParents: boolean): Promise<number> {
  const bytes = Buffer.from(`${sortedJson(data, "\n")}\n`);
  if (bytes.length > MAX_BYTES) throw new Error(`The state for ${file.path} is larger than the limit of ${MAX_SIZE}.`);
  await writeBytes(file, bytes, { createParents });
  return bytes.length;
}

// JSON.stringify cannot sort: an object always lists keys such as "10" first, in numeric order.
function sortedJson(value: Json, margin: string): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = `${margin}  `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const members = Array.isArray(value)
    ? value.map((item) => sortedJson(item, inner))
    : Object.entries(value)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, item]) => `${JSON.stringify(key)}: ${sortedJson(item, inner)}`);
  return members.length === 0 ? `${open}${close}` : `${open}${inner}${members.join(`,${inner}`)}${margin}${close}`;
}
