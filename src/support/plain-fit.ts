// Compiling a schema takes a fifth of a short command's time, and most values have nothing wrong with them. This reads
// the common keywords as they stand. It never says that a value is wrong: all that it is unsure of is left to Ajv.
import type { SchemaObject } from "ajv";

type Entries = Record<string, unknown>;
type Rule = (value: unknown, given: never, schema: SchemaObject) => boolean;

const isEntries = (value: unknown): value is Entries =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: Number.isFinite,
  integer: Number.isInteger,
  array: Array.isArray,
  object: isEntries,
  null: (value) => value === null,
};

const says = (): boolean => true;
const matches = (pattern: string, text: string): boolean => new RegExp(pattern, "u").test(text);

const RULES: Record<string, Rule> = {
  description: says,
  default: says,
  jsonText: says,
  needsValue: says,
  type: (value, types: string | string[]) => [types].flat().some((type) => TYPES[type]?.(value)),
  enum: (value, allowed: unknown[]) => !Number.isNaN(value) && allowed.includes(value),
  minimum: (value, least: number) => typeof value !== "number" || value >= least,
  exclusiveMinimum: (value, bound: number) => typeof value !== "number" || value > bound,
  maximum: (value, most: number) => typeof value !== "number" || value <= most,
  // A character has one or two units.
  minLength: (value, least: number) => typeof value !== "string" || Math.ceil(value.length / 2) >= least,
  maxLength: (value, most: number) => typeof value !== "string" || value.length <= most,
  pattern: (value, pattern: string) => typeof value !== "string" || matches(pattern, value),
  minItems: (value, least: number) => !Array.isArray(value) || value.length >= least,
  maxItems: (value, most: number) => !Array.isArray(value) || value.length <= most,
  uniqueItems: (value) =>
    !Array.isArray(value) || (value.every((item) => typeof item === "string") && new Set(value).size === value.length),
  items: (value, each: SchemaObject) => !Array.isArray(value) || [...value].every((item) => plainlyFits(each, item)),
  minProperties: (value, least: number) => !isEntries(value) || Object.keys(value).length >= least,
  required: (value, keys: string[]) => !isEntries(value) || keys.every((key) => value[key] !== undefined),
  properties: (value, properties: Record<string, SchemaObject>) =>
    !isEntries(value) ||
    Object.entries(properties).every(([key, each]) => value[key] === undefined || plainlyFits(each, value[key])),
  patternProperties: (value, patterns: Record<string, SchemaObject>) =>
    !isEntries(value) ||
    Object.entries(patterns).every(([pattern, each]) =>
      Object.keys(value).every((key) => !matches(pattern, key) || plainlyFits(each, value[key])),
    ),
  additionalProperties: (value, each: SchemaObject | boolean, schema) =>
    !isEntries(value) || Object.keys(value).every((key) => isNamed(schema, key) || plainlyFits(each, value[key])),
};

/** True only if Ajv would accept the value, which then has the defaults that Ajv would have filled in. */
export function plainlyFits(schema: SchemaObject | boolean, value: unknown): boolean {
  if (!isEntries(schema)) return schema === true;
  const keywords = Object.keys(schema).filter((keyword) => schema[keyword] !== undefined);
  if (!keywords.every((keyword) => Object.hasOwn(RULES, keyword))) return false;
  if (isEntries(value)) fillDefaults(schema.properties ?? {}, value);
  return keywords.every((keyword) => RULES[keyword]?.(value, schema[keyword] as never, schema));
}

function fillDefaults(properties: Record<string, SchemaObject>, value: Entries): void {
  for (const [key, { default: preset }] of Object.entries(properties))
    if (preset !== undefined && value[key] === undefined) value[key] = JSON.parse(JSON.stringify(preset));
}

function isNamed({ properties = {}, patternProperties = {} }: SchemaObject, key: string): boolean {
  return Object.hasOwn(properties, key) || Object.keys(patternProperties).some((pattern) => matches(pattern, key));
}
