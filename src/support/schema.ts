import { Ajv, type ErrorObject, type SchemaObject, type ValidateFunction } from "ajv";
import { clip, didYouMean, listNames, quote } from "../base/text.ts";
import { plainlyFits } from "./plain-fit.ts";

export type Schema = SchemaObject;
export type Path = (string | number)[];

/** One thing wrong with a value. `path` leads to it; `message` is a sentence that names it. */
export interface Problem {
  path: Path;
  message: string;
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  null: "empty",
};

const ajv = new Ajv({
  allErrors: true,
  verbose: true,
  useDefaults: true,
  strict: false,
  // Our own schemas are checked by the tests, so the meta-schema need not be compiled at run time.
  validateSchema: false,
  meta: false,
  // Tidying the generated code takes as long as generating it, and most checks run a few times.
  code: { optimize: false },
});

/** Checks a value against one of our own schemas, and fills in the schema's defaults. */
export function findProblems(schema: Schema, value: unknown, subject = "The value"): Problem[] {
  return plainlyFits(schema, value) ? [] : problemsFrom(ajv.compile(schema), value, subject);
}

export function problemsFrom(validate: ValidateFunction, value: unknown, subject: string): Problem[] {
  if (validate(value)) return [];
  // An `if` error only says that a branch failed, and the branch's own errors say why.
  const problems = (validate.errors ?? [])
    .filter(({ keyword }) => keyword !== "if")
    .map((error) => explain(error, subject));
  // An empty value can break several rules, and is named once.
  return problems.filter(({ message }, at) => message !== problems[at - 1]?.message);
}

/** `steps[2].id` */
export function pathText(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? `[${key}]` : `${at ? "." : ""}${clip(key, 80)}`)).join("");
}

function explain(error: ErrorObject, subject: string): Problem {
  const path: Path = error.instancePath
    .split("/")
    .slice(1)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  const name = path.length > 0 ? pathText(path) : subject;
  const { params, data } = error;
  const found = (): string => clip(JSON.stringify(data) ?? "nothing", 80);
  if (error.parentSchema?.needsValue && isBlank(data))
    return { path, message: `${name} is left empty. Give it a value, or take it out.` };
  switch (error.keyword) {
    case "required":
      return { path, message: `${pathText([...path, params.missingProperty])} is required.` };
    case "additionalProperties": {
      const key: string = params.additionalProperty;
      const hint = didYouMean(key, Object.keys(error.parentSchema?.properties ?? {})) || keysOf(error);
      const place = path.length > 0 ? ` in ${name}` : "";
      return { path: [...path, key], message: `Unknown key ${quote(key)}${place}.${hint}` };
    }
    case "type": {
      const expected = [params.type].flat().map((type: string) => TYPE_NAMES[type]);
      return {
        path,
        message: `${name} must be ${expected.join(" or ")}, not ${found()}.${params.type === "object" ? keysOf(error) : ""}`,
      };
    }
    case "enum":
      return { path, message: `${name} must be ${listNames(params.allowedValues.map(String), "or")}, not ${found()}.` };
    case "minLength":
    case "minItems":
      return { path, message: params.limit === 1 ? `${name} must not be empty.` : `${name} ${error.message}.` };
    default:
      return { path, message: `${name} ${error.message}.` };
  }
}

function isBlank(value: unknown): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length === 0 : String(value).trim() === "";
}

function keysOf({ parentSchema }: ErrorObject): string {
  const known = Object.keys(parentSchema?.properties ?? {});
  return known.length > 0 ? ` Known keys: ${known.join(", ")}.` : "";
}
