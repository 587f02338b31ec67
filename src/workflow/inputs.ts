// The inputs of a step workflow, which are checked against their declarations.
import { asText, type Json, type JsonObject } from "../base/json.ts";
import { clip, didYouMean, quote } from "../base/text.ts";
import type { Plan, ValueType } from "../engine/plan.ts";
import { coerce } from "../support/coerce.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { typeOf, type Workflow } from "./workflow.ts";

export const INPUT_REFERENCE = /\{\{ *inputs\.([^{}\s]+) *\}\}/g;

/** Linux starts no program with a variable of over 128 KiB, so every check of such a run would fail. */
const VARIABLE_BYTES = 100 * 1024;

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
  { inputs: declared, plan }: Workflow,
  given: JsonObject,
): { inputs: JsonObject; problems: string[] } {
  const names = Object.keys(declared);
  const problems = Object.keys(given)
    .filter((name) => !Object.hasOwn(declared, name))
    .map((name) => `${quote(name)} is not an input of this workflow.${didYouMean(name, names)}`);
  const reachCommands = plan.steps.some(({ verify, task }) => verify || task?.type === "Shell");
  const inputs = new Map<string, Json>();
  for (const [name, { type, required, description, default: fallback }] of Object.entries(declared)) {
    const complain = (problem: string): number => problems.push(`The input ${quote(name)} ${problem}`);
    const value = (Object.hasOwn(given, name) ? given[name] : undefined) ?? fallback;
    if (value === undefined || (value === "" && required && fallback === undefined)) {
      if (required) complain(`(${type}) is required${description ? `: ${description}` : "."}`);
      continue;
    }
    const read = asDeclared(value, type);
    if (read === undefined) complain(`must be of type ${type}, not ${clip(JSON.stringify(value), 80)}.`);
    else if (reachCommands && !fitsVariable(asText(read))) {
      complain("reaches commands as a variable, so it is limited to 100 KiB with no NUL. Pass a file's path instead.");
    } else inputs.set(name, read);
  }
  return { inputs: Object.fromEntries(inputs), problems };
}

function fitsVariable(text: string): boolean {
  return Buffer.byteLength(text) <= VARIABLE_BYTES && !text.includes("\0");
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
