import type { Json, JsonObject } from "../engine/json.ts";
import { clip } from "../engine/text.ts";

type Validate = (value: Json, subject: string) => { message: string }[];

const compiled = new WeakMap<JsonObject, Validate>();

/** How an output misses a schema, if it does. Text that holds JSON may fit either as that JSON or as text. */
export async function findMismatch(schema: JsonObject, output: Json): Promise<string | undefined> {
  const validate = compiled.get(schema) ?? (await import("../support/user-schema.ts")).compileUserSchema(schema);
  compiled.set(schema, validate);
  const problems = validate(readJson(output), "The output");
  if (problems.length === 0 || (schema.type === "string" && validate(output, "").length === 0)) return undefined;
  return clip(problems.map(({ message }) => message).join(" "), 3000);
}

export function readJson(output: Json): Json {
  try {
    return typeof output === "string" ? JSON.parse(output) : output;
  } catch {
    return output;
  }
}
