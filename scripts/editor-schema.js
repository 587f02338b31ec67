// `npm run generate` writes the JSON Schemas for editors from the loader's own.
// The loader reads a value as its key means it, so this widens each type to all that the loader would take.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { PROJECT_SCHEMA } from "../src/workflow/project-file.ts";
import { STEPS_SCHEMA } from "../src/workflow/steps-schema.ts";

const anyCase = (word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const NUMBER = "^\\s*[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?\\s*$";
const FLAG = `^\\s*(${anyCase("true|false|yes|no|on|off|y|n|1|0")})\\s*$`;

function widen({ jsonText, needsValue, ...schema }, isOptional) {
  const mayBeEmpty = isOptional && !needsValue;
  const { properties, required = [], items, additionalProperties: others } = schema;
  const types = [schema.type ?? []].flat();
  if (schema.enum) return { ...schema, type: undefined, enum: [...schema.enum, ...(mayBeEmpty ? [null] : [])] };
  if (types.length === 0) return schema;

  const [also, limits] = alternatives(types, jsonText, needsValue);
  const widened = Object.entries(properties ?? {}).map(([key, each]) => [key, widen(each, !required.includes(key))]);
  return {
    ...schema,
    ...limits,
    type: [...types, ...also, ...(mayBeEmpty ? ["null"] : [])],
    ...(properties && { properties: Object.fromEntries(widened), patternProperties: { "^(x-|<<$)": {} } }),
    ...(items && { items: widen(items, false) }),
    ...(others && { additionalProperties: widen(others, true) }),
  };
}

function alternatives(types, jsonText, needsValue) {
  if (types.includes("string")) return [["number", "boolean"]];
  if (types.includes("boolean"))
    return [["string", "integer"], { pattern: needsValue ? FLAG : `${FLAG}|^\\s*$`, minimum: 0, maximum: 1 }];
  if (types.includes("number") || types.includes("integer")) return [["string"], { pattern: NUMBER }];
  return jsonText ? [["string"], { pattern: "^\\s*\\{" }] : [[]];
}

const forEditors = (name, title, schema, mayBeEmpty) => ({
  file: fileURLToPath(new URL(`../schema/${name}.schema.json`, import.meta.url)),
  text: JSON.stringify(
    { $schema: "http://json-schema.org/draft-07/schema#", title, ...widen(schema, mayBeEmpty) },
    null,
    2,
  ),
});

export const EDITOR_SCHEMAS = {
  steps: forEditors("steps", "Stepgate step workflow", STEPS_SCHEMA, false),
  project: forEditors("stepgate", "Stepgate project file", PROJECT_SCHEMA, true),
};

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const { file, text } of Object.values(EDITOR_SCHEMAS)) writeFileSync(file, text);
