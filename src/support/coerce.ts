import { isJsonObject, type Json } from "../base/json.ts";
import { parseData } from "../base/parse-json.ts";
import type { Schema } from "./schema.ts";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const YES = /^(true|1|yes|on|y)$/i;
const NO = /^(false|0|no|off|n|)$/i;

/**
 * Reads a value as the schema means it: `"3"` where a number belongs, `"yes"` for a boolean, JSON text where the
 * schema says `jsonText`, and an optional key left empty as absent, unless the schema says `needsValue`. What does not
 * fit is left for validation to name.
 */
export function coerce(schema: Schema | undefined, value: Json): Json {
  if (!schema) return value;
  if (typeof value === "string") return fromText(schema, value);
  if (Array.isArray(value)) return schema.items ? value.map((item) => coerce(schema.items, item)) : value;
  if (schema.type === "boolean" && (value === 0 || value === 1)) return value === 1;
  if (!isJsonObject(value) || !(schema.properties || schema.additionalProperties)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      if (!Object.hasOwn(schema.properties ?? {}, key)) return [[key, coerce(schema.additionalProperties, item)]];
      const leftEmpty = item === null && !schema.required?.includes(key) && !schema.properties[key].needsValue;
      return leftEmpty ? [] : [[key, coerce(schema.properties[key], item)]];
    }),
  );
}

/** A schema without our own keywords, which other validators would refuse. */
export function publicSchema(schema: Schema): Schema {
  return JSON.parse(
    JSON.stringify(schema, (key, value) => (key === "jsonText" || key === "needsValue" ? undefined : value)),
  );
}

function fromText(schema: Schema, text: string): Json {
  const types = [schema.type].flat();
  const trimmed = text.trim();
  if (types.includes("string") || text.length < schema.minLength || (schema.needsValue && !trimmed)) return text;
  if ((types.includes("number") || types.includes("integer")) && NUMBER.test(trimmed)) return Number(trimmed);
  if (types.includes("boolean") && (YES.test(trimmed) || NO.test(trimmed))) return YES.test(trimmed);
  if (!schema.jsonText) return text;
  const parsed = parseData(text);
  return typeof parsed === "object" ? coerce(schema, parsed) : text;
}
