import type { Json } from "../base/json.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Schema } from "../support/schema.ts";

const MOST_PROBLEMS = 10;

/** Models send `"2"` for 2, and null or "" for an argument that they mean to leave out. Those are read as meant. */
export function readArguments(schema: Schema, given: Record<string, unknown>): { args: Json; problem?: string } {
  const isOptional = (name: string): boolean =>
    Object.hasOwn(schema.properties ?? {}, name) && !schema.required?.includes(name);
  const meant = Object.entries(given).filter(([name, value]) => value !== "" || !isOptional(name));
  const args = coerce(schema, Object.fromEntries(meant) as Json);
  const problems = findProblems(schema, args, "The arguments").slice(0, MOST_PROBLEMS);
  return { args, problem: problems.map(({ message }) => message).join(" ") || undefined };
}
