import type { Json, JsonObject } from "../../base/json.ts";
import { readJson } from "../../base/parse-json.ts";
import { clip } from "../../base/text.ts";
import type { Secrets } from "../../support/secrets.ts";

type Validate = (value: Json, subject: string) => { message: string }[];

const compiled = new WeakMap<JsonObject, Validate>();

/** How an output misses a schema, if it does. Text that holds JSON may fit either as that JSON or as text. */
export async function findMismatch(schema: JsonObject, output: Json, secrets?: Secrets): Promise<string | undefined> {
  const validate =
    compiled.get(schema) ??
    (await import("../../support/user-schema.ts")).compileUserSchema(secrets?.restore(schema) ?? schema);
  compiled.set(schema, validate);
  const value = readJson(output);
  const problems = validate(value, "The output");
  // A schema with no type accepts any text, which must not excuse a map or a list that misses it.
  const mayBeText = typeof value !== "object" || [schema.type].flat().includes("string");
  if (problems.length === 0 || (mayBeText && validate(output, "").length === 0)) return undefined;
  return clip(problems.map(({ message }) => message).join(" "), 3000);
}
