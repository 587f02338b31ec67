import { randomUUID } from "node:crypto";
import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { mapNumbers, parseData } from "../../base/parse-json.ts";
import { MAX_BYTES, MAX_SIZE, readBytes, type Target, writeBytes } from "./disk.ts";
import { decoderFor, withoutBom } from "./encoding.ts";

/** Begins a text that stands for a number, whose spelling follows. */
const SPELLED = randomUUID();

export async function readState(file: Target): Promise<JsonObject> {
  return stateIn(await textOf(file), file);
}

/** Writes the file back as `change` has it. Its other numbers keep their spelling, though a double cannot hold a long id. */
export async function changeState(
  file: Target,
  change: (state: JsonObject) => JsonObject,
  { isNew, createParents }: { isNew: boolean; createParents: boolean },
): Promise<JsonObject> {
  const text = isNew ? "{}" : await textOf(file);
  const state = stateIn(text, file);
  const spelled = mapNumbers(text, (token) => (String(Number(token)) === token ? token : `"${SPELLED}${token}"`));
  await writeState(file, change(JSON.parse(spelled)), createParents);
  return change(state);
}

async function textOf(file: Target): Promise<string> {
  return withoutBom(decoderFor("utf-8")(await readBytes(file), file.path));
}

function stateIn(text: string, file: Target): JsonObject {
  let data: Json;
  try {
    data = parseData(text) ?? JSON.parse(text);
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
  if (typeof value === "string" && value.startsWith(SPELLED)) return value.slice(SPELLED.length);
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
