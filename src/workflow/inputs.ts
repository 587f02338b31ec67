// A run's inputs, checked against their declarations.
import { asText, type Json, type JsonObject } from "../base/json.ts";
import { wouldBeRounded } from "../base/long-integers.ts";
import { clip, didYouMean, fitsVariable, quote } from "../base/text.ts";
import { Filler, inputsLookup } from "../engine/placing.ts";
import { allSteps, mapSteps, type Plan, runsCommands, type ValueType } from "../engine/plan.ts";
import { coerce } from "../support/coerce.ts";
import { LimitExceeded } from "./limits.ts";
import { typeOf, type Workflow } from "./workflow.ts";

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
  if (type === "num" && typeof value === "string" && wouldBeRounded(value.trim())) return value.trim();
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
  const reachCommands = allSteps(plan).some(runsCommands);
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

/** A block workflow takes undeclared inputs, and values of any type. `tmp` is what `{{tmp}}` stands for in a default. */
export function resolveBlockInputs(
  workflow: Pick<Workflow, "inputs">,
  given: JsonObject,
  tmp: string,
): { inputs: JsonObject; reason: string } {
  const inputs = new Map(Object.entries(given));
  const missing: string[] = [];
  const empty: string[] = [];
  for (const [name, { type, required, default: fallback }] of Object.entries(workflow.inputs)) {
    const value = inputs.get(name) ?? undefined;
    if (value === undefined && fallback !== undefined) {
      inputs.set(name, typeof fallback === "string" ? fallback.replaceAll("{{tmp}}", () => tmp) : fallback);
    } else if (required && value === undefined) missing.push(name);
    else if (required && type === "str" && value === "") empty.push(name);
  }
  const reason = [
    missing.length > 0 && `Missing required inputs: ${missing.join(", ")}`,
    empty.length > 0 && `Required string inputs cannot be empty: ${empty.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
  return { inputs: Object.fromEntries(inputs), reason };
}

/** Replaces `{{inputs.NAME}}` in what the agent is told. */
export function fillInputs({ plan, inputs: declared }: Workflow, inputs: JsonObject): Plan {
  const absent = Object.fromEntries(
    Object.keys(declared).flatMap((name) => (Object.hasOwn(inputs, name) ? [] : [[name, ""]])),
  );
  const [filler, ofAll, ofAbsent] = [new Filler(), inputsLookup({ ...absent, ...inputs }), inputsLookup(absent)];
  // A loop's steps get the inputs together with their item, so that neither is read as a reference to the other.
  const atTop = new Set(plan.steps);
  const steps = mapSteps(plan.steps, (step) => filler.fill(step, atTop.has(step) ? ofAll : ofAbsent));
  if (filler.isOverLimit) throw new LimitExceeded("expandedCharacters");
  return { ...plan, steps };
}
