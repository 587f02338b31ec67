// What the schemas of a step workflow and of stepgate.yaml are both built from.
import type { Schema } from "../support/schema.ts";

export type OneOrMore<Entry = string> = Entry | Entry[];

export function listOf<Entry>(value: OneOrMore<Entry> | undefined): Entry[] | undefined {
  if (value === undefined) return undefined;
  return Array.isArray(value) ? value : [value];
}

export const text = (description: string): Schema => ({ type: "string", description });

export const oneOrMore = (description: string): Schema => ({
  type: ["string", "array"],
  minLength: 1,
  items: { type: "string", minLength: 1 },
  description,
});

/** Refuses an empty value. An empty key otherwise counts as absent, which would silently drop a gate or a limit. */
export function needsValue(schema: Schema): Schema {
  const types = [schema.type].flat();
  return {
    ...(types.includes("string") && !schema.enum && { pattern: "\\S" }),
    ...(types.includes("array") && { minItems: 1 }),
    ...(types.includes("object") && { minProperties: 1 }),
    ...schema,
    needsValue: true,
  };
}

/** It takes no other keys, but for those that begin with `x-`. */
export const closedMap = (required: string[], properties: Record<string, Schema>): Schema => ({
  type: "object",
  required,
  properties,
  patternProperties: { "^x-": {} },
  additionalProperties: false,
});
