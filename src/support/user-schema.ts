import { createContext, Script } from "node:vm";
import { Ajv, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { type Json, type JsonObject, mapStrings } from "../base/json.ts";
import { isLongInteger } from "../base/long-integers.ts";
import { messageOf } from "./errors.ts";
import { plainlyFits } from "./plain-fit.ts";
import { type Problem, problemsFrom, type Schema } from "./schema.ts";

type Draft = typeof Ajv | typeof Ajv2019 | typeof Ajv2020;

const CHECK_LIMIT_MS = 1000;
const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  strict: false,
  logger: false,
  validateFormats: false,
  validateSchema: false,
  ownProperties: true,
  // Without it, binary fractions keep 19.99 from being a multiple of 0.01.
  multipleOfPrecision: 9,
  code: { regExp: Object.assign(toRegExp, { code: "toRegExp" }) },
};

const NAMES: Schema = { type: "array", items: { type: "string" }, minItems: 1, uniqueItems: true };
const plainSchema = (inner: Schema | false): Schema => ({
  type: "object",
  additionalProperties: false,
  properties: {
    type: { enum: ["string", "number", "integer", "boolean", "array", "object", "null"] },
    description: { type: "string" },
    enum: NAMES,
    required: NAMES,
    items: inner,
    properties: { type: "object", additionalProperties: inner },
    additionalProperties: { type: "boolean" },
  },
});
/** Schemas that are valid in every draft and sure to compile. Most are such, and a listing loads many that it never uses. */
const PLAIN = Array.from({ length: 6 }).reduce<Schema>((inner) => plainSchema(inner), plainSchema(false));

/** A meta-schema is slow to compile, so one instance per draft is kept. No user's schema is ever added to it. */
const inspectors = new Map<Draft, InstanceType<Draft>>();
let sandbox: { check?: () => Problem[] } | undefined;
const callCheck = new Script("check()");

/** Compiles a JSON Schema that a user wrote: draft-07, unless its `$schema` names 2019-09 or 2020-12. */
export function compileUserSchema(schema: JsonObject): (value: Json, subject: string) => Problem[] {
  // `$async` is Ajv's own keyword, and would turn the verdict into a promise.
  const { $schema, $async: _, ...rules } = schema;
  const draft = String($schema).includes("2020-12") ? Ajv2020 : String($schema).includes("2019-09") ? Ajv2019 : Ajv;
  try {
    let compiled: ValidateFunction | undefined;
    if (!plainlyFits(PLAIN, rules)) {
      inspect(draft, rules);
      compiled = new draft(OPTIONS).compile(rules);
    }
    return (value, subject) => {
      compiled ??= new draft(OPTIONS).compile(rules);
      const validate = compiled;
      return withinLimit(() => problemsEitherWay(validate, value, subject), subject);
    };
  } catch (error) {
    throw new Error(`Not a valid JSON Schema: ${messageOf(error).replace(/\.?$/, ".")}`);
  }
}

/** A block gets a bound such as 2^63 - 1 as text, which no validator or provider takes. */
export function withNumericBounds(schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    /^(exclusive)?(min|max)imum$/i.test(key) && typeof value === "string" && isLongInteger(value)
      ? Number(value)
      : value,
  );
}

/** A long integer is held as text, so it may fit as text or as a number. */
function problemsEitherWay(validate: ValidateFunction, value: Json, subject: string): Problem[] {
  const problems = problemsFrom(validate, value, subject);
  if (problems.length === 0) return problems;
  const counted = mapStrings(value, (text) => (isLongInteger(text) ? Number(text) : text));
  const faulty = new Set(problemsFrom(validate, counted, subject).map(({ path }) => String(path)));
  return problems.filter(({ path }) => faulty.has(String(path)));
}

function inspect(draft: Draft, rules: JsonObject): void {
  const inspector = inspectors.get(draft) ?? new draft({ ...OPTIONS, allErrors: false });
  inspectors.set(draft, inspector);
  const [problem] = problemsFrom(inspector.compile(metaSchemaOf(inspector)), rules, "The schema");
  if (problem) throw new Error(problem.message);
}

function metaSchemaOf(inspector: InstanceType<Draft>): JsonObject {
  return inspector.getSchema(String(inspector.defaultMeta()))?.schema as JsonObject;
}

/** Unicode mode refuses harmless escapes such as `\-` and `\_`, which other validators accept. */
function toRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

/** A script's time-out is the only thing that interrupts a regular expression on this thread. */
function withinLimit(check: () => Problem[], subject: string): Problem[] {
  sandbox ??= createContext({});
  sandbox.check = check;
  try {
    return callCheck.runInContext(sandbox, { timeout: CHECK_LIMIT_MS });
  } catch (error) {
    // The time-out is an error of the sandbox, so it is no instance of our own `Error`.
    const timedOut = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    const reason = timedOut ? "it took over a second. Simplify the schema's patterns" : messageOf(error);
    return [{ path: [], message: `${subject} could not be checked against the schema: ${reason}.` }];
  } finally {
    sandbox.check = undefined;
  }
}
