// The inputs of a step workflow, which are checked against their declarations.
import { asText, type Json, type JsonObject } from "../engine/json.ts";
import type { Plan, ValueType } from "../engine/plan.ts";
import { clip, didYouMean, quote } from "../engine/text.ts";
import { coerce } from "../support/coerce.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { typeOf, type Workflow } from "./workflow.ts";

export const INPUT_REFERENCE = /\{\{ *inputs\.([^{}\s]+) *\}\}/g;

const JSON_TYPES: Record<ValueType, string> = {
  str: "string",
  num: "number",
  bool: "boolean",
  list: "array",
  dict: "object",
};

export function inputVariable(name: string): string {
  return `INPUT_${name.toUpperCase().replace(/[^\p{L}\p{N}_]/gu, "_")}`;
}

/** The value as its declared type, or undefined. Prompts and command lines give only text, so text is read. */
export function asDeclared(value: Json, type: ValueType): Json | undefined {
  if (type === "str" && typeof value === "number") return String(value);
  const read = coerce({ type: JSON_TYPES[type], jsonText: true }, value);
  return typeOf(read) === type ? read : undefined;
}

export function resolveInputs(
  { inputs: declared }: Workflow,
  given: JsonObject,
): { inputs: JsonObject; problems: string[] } {
  const names = Object.keys(declared);
  const problems = Object.keys(given)
    .filter((name) => !Object.hasOwn(declared, name))
    .map((name) => `${quote(name)} is not an input of this workflow.${didYouMean(name, names)}`);
  const entries = Object.entries(declared).flatMap(([name, { type, required, description, default: fallback }]) => {
    const supplied = Object.hasOwn(given, name) ? given[name] : undefined;
    const value = supplied ?? fallback;
    if (value === undefined || (value === "" && required && fallback === undefined)) {
      if (required)
        problems.push(`The input ${quote(name)} (${type}) is required${description ? `: ${description}` : "."}`);
      return [];
    }
    const read = asDeclared(value, type);
    if (read === undefined)
      problems.push(`The input ${quote(name)} must be of type ${type}, not ${clip(JSON.stringify(value), 80)}.`);
    return [[name, read ?? null]];
  });
  return { inputs: Object.fromEntries(entries), problems };
}

/** Replaces `{{inputs.NAME}}` in what the agent is told. It is one pass, so a value is never read as a reference. */
export function fillInputs({ plan, inputs: declared }: Workflow, inputs: JsonObject): Plan {
  const texts = new Map(
    Object.keys(declared).map((name) => [name, Object.hasOwn(inputs, name) ? asText(inputs[name] ?? "") : ""]),
  );
  let added = 0;
  const fill = (text: string | undefined): string | undefined =>
    text?.replace(INPUT_REFERENCE, (found, name: string) => {
      const value = texts.get(name) ?? found;
      added += value.length;
      if (added > LIMITS.expandedCharacters) throw new LimitExceeded("expandedCharacters");
      return value;
    });
  return {
    ...plan,
    steps: plan.steps.map((step) => ({ ...step, instruction: fill(step.instruction), args: fill(step.args) })),
  };
}
