import { isJsonObject, type Json, type JsonObject } from "../base/json.ts";
import { isUnsafeInteger } from "../base/long-integers.ts";
import { parseData } from "../base/parse-json.ts";
import { wellFormed } from "../base/well-formed.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Schema } from "../support/schema.ts";

const MOST_PROBLEMS = 10;
/** Such text is not taken for a list's only item: it may be several items, or malformed JSON. */
const LIKE_A_LIST = /^\s*($|[[{])|,/;

/** Reads a tool's arguments as the model meant them. Whatever stays unclear is left for the tool to refuse. */
export function asMeant(schema: Schema, given: Record<string, unknown>): JsonObject {
  const filled = Object.entries(given).filter(([name, value]) => value !== "" || !isOptional(schema, name));
  const args = meantMap(schema, Object.fromEntries(filled) as JsonObject);
  try {
    return wellFormed(args);
  } catch {
    // It is nested too deeply to be written out, which the tool will say.
    return args;
  }
}

/** The arguments with their defaults filled in, and what is wrong with them. */
export function readArguments(schema: Schema, given: Record<string, unknown>): { args: Json; problem?: string } {
  const args = { ...given } as JsonObject;
  const problems = findProblems(schema, args, "The arguments").slice(0, MOST_PROBLEMS);
  return { args, problem: problems.map(({ message }) => message).join(" ") || roundingIn(args) };
}

/** Most clients have rounded a long id before it arrives, so no reading of the message could save its digits. */
export function roundingIn(args: JsonObject): string | undefined {
  const values: Json[] = [args];
  for (const value of values) {
    if (isUnsafeInteger(value)) return `${value} is past 2^53, so its digits may have been rounded. Give it as text.`;
    if (typeof value === "object") for (const item of Object.values(value ?? {})) values.push(item);
  }
  return undefined;
}

function meant(schema: Schema | undefined, value: Json): Json {
  if (!schema) return value;
  if (schema.enum) return meantChoice(schema.enum, value);
  // A model may give a YAML document as a map. Its JSON is valid YAML.
  if (schema.type === "string" && schema.jsonText && isJsonObject(value)) return JSON.stringify(value, null, 2);
  // A fraction is not turned into text: 1.1 may have been meant as the step "1.10".
  if (schema.type === "string") return Number.isSafeInteger(value) || typeof value === "boolean" ? `${value}` : value;
  if (schema.type !== "object" && schema.type !== "array") return coerce(schema, value);

  const parsed = typeof value === "string" ? parseData(value) : undefined;
  const read = typeof parsed === "object" ? parsed : value;
  if (schema.type === "object") return isJsonObject(read) ? meantMap(schema, read) : read;
  const list = isLoneItem(read) ? [read] : read;
  return Array.isArray(list) ? list.map((item) => meant(schema.items, item)) : list;
}

function meantMap(schema: Schema, map: JsonObject): JsonObject {
  const entries = Object.entries(map).flatMap(([key, given]): [string, Json][] => {
    if (!Object.hasOwn(schema.properties ?? {}, key)) return [[key, given]];
    const property: Schema = schema.properties[key];
    const value = meant(property, given);
    const isLeftEmpty = value === null || (given === "" && !takesEmptyText(property));
    return isLeftEmpty && isOptional(schema, key) ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

function meantChoice(choices: Json[], value: Json): Json {
  if (typeof value !== "string") return value;
  return choices.find((choice) => String(choice).toLowerCase() === value.trim().toLowerCase()) ?? value;
}

function isLoneItem(value: Json): boolean {
  return typeof value === "string" ? !LIKE_A_LIST.test(value) : typeof value === "number" || isJsonObject(value);
}

function isOptional({ properties = {}, required }: Schema, key: string): boolean {
  return Object.hasOwn(properties, key) && !required?.includes(key);
}

function takesEmptyText({ type, enum: choices, reads }: Schema): boolean {
  return type === "string" && !choices && !reads;
}
