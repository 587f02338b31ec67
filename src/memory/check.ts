import { isJsonObject, type Json } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Path, pathText, type Schema } from "../support/schema.ts";
import { invalid } from "./errors.ts";
import { isUuid } from "./ids.ts";
import { FIELD } from "./schema.ts";
import { readTime } from "./time.ts";

const PROBLEMS_SHOWN = 5;
/** PostgreSQL cannot store a NUL, and a lone surrogate has no UTF-8 form. */
const NUL_OR_LONE_SURROGATE = /[\0\p{Surrogate}]/u;

/** A copy of the value with its defaults filled in, aliases renamed, and ids and times in their stored form. */
export function checked<Shape>(schema: Schema, value: Json, subject: string): Shape {
  const copy = coerce(schema, value);
  const problems = findProblems(schema, copy, subject).map(({ message }) => message);
  if (problems.length > 0) throw invalid(problems.slice(0, PROBLEMS_SHOWN).join(" "));
  return normalised(schema, copy, []) as Shape;
}

function normalised(schema: Schema, value: Json, path: Path): Json {
  if (typeof value === "string") return normalisedText(schema, value, path);
  if (Array.isArray(value)) return value.map((item, at) => normalised(schema.items, item, [...path, at]));
  if (schema === FIELD.metadata && JSON.stringify(value).length > FIELD.content.maxLength) {
    throw invalid(`${pathText(path)} must not be more than ${FIELD.content.maxLength} characters of JSON.`);
  }
  if (!isJsonObject(value) || !schema.properties) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      const { aliasOf } = schema.properties[key];
      if (aliasOf && aliasOf in value) {
        throw invalid(`${pathText([...path, key])} is another name for ${aliasOf}. Give only one of them.`);
      }
      return [aliasOf ?? key, normalised(schema.properties[key], item, [...path, key])];
    }),
  );
}

function normalisedText({ reads, minLength }: Schema, text: string, path: Path): string {
  const refuse = (problem: string): never => {
    throw invalid(`${pathText(path)} ${problem}.`);
  };
  if (reads === "anything") return text;
  if (reads === "uuid") return isUuid(text) ? text.toLowerCase() : refuse(`must be a UUID, not ${quote(text)}`);
  if (reads === "time") {
    return readTime(text) ?? refuse(`must be an ISO 8601 time, such as "2026-01-31T09:00:00Z", not ${quote(text)}`);
  }
  if (minLength && !text.trim()) refuse("must not be blank");
  return NUL_OR_LONE_SURROGATE.test(text) ? refuse("must not hold a NUL or half of a surrogate pair") : text;
}
