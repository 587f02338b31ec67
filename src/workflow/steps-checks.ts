// What a schema cannot say about a step workflow: that its names are unique and its references lead somewhere.
import { isJsonObject, type Json } from "../base/json.ts";
import { didYouMean, quote } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import type { Problem } from "../support/schema.ts";
import { asDeclared, INPUT_REFERENCE, inputVariable } from "./inputs.ts";
import type { OneOrMore, StepDocument, StepsDocument } from "./steps-schema.ts";
import { VALUE_TYPES } from "./workflow.ts";
import { needsQuotes } from "./yaml-errors.ts";

/** Suggesting a spelling compares with every id, so a file of nothing but mistakes gets only the first few. */
const MOST_HINTS = 50;

export function listOf(value: OneOrMore | undefined): string[] | undefined {
  return typeof value === "string" ? [value] : value;
}

/** Works on whatever is well formed, so that these problems come together with those of shape. */
export async function checkSteps(
  document: Json,
  shapeProblems: Problem[],
  blockTypes: readonly string[],
): Promise<Problem[]> {
  if (!isJsonObject(document)) return [];
  const malformed = new Set(shapeProblems.map(({ path }) => path.slice(0, 3).join("/")));
  const steps = (Array.isArray(document.steps) ? document.steps : []).map((step, at): Partial<StepDocument> => {
    const entries = Object.entries(isJsonObject(step) ? step : {});
    return Object.fromEntries(entries.filter(([key]) => !malformed.has(`steps/${at}/${key}`)));
  });
  return [
    ...checkReferences(steps),
    ...steps.flatMap((step, at) => checkKeys(step, at, blockTypes)),
    ...checkFileGates(steps, document.checkpoints === false),
    ...(await checkOutputSchemas(steps)),
    ...checkInputs(document.inputs),
  ];
}

function checkReferences(steps: Partial<StepDocument>[]): Problem[] {
  const problems: Problem[] = [];
  const targets = new Set(steps.flatMap(({ id, group }) => [id ?? [], group ?? []].flat()));
  const seen = new Set<string>();
  const hint = (name: string, known: Set<string>): string =>
    problems.length < MOST_HINTS ? didYouMean(name, known) : "";
  const earlier = new Set<string>();
  let stage: string[] = [];
  for (const [at, { id, group, next, uses }] of steps.entries()) {
    if (!group || group !== steps[at - 1]?.group) {
      for (const finished of stage) earlier.add(finished);
      stage = [];
    }
    if (id !== undefined && seen.has(id))
      problems.push({ path: ["steps", at, "id"], message: `Duplicate step id ${quote(id)}: each step needs its own.` });
    for (const [index, name] of listOf(next)?.entries() ?? []) {
      if (targets.has(name)) continue;
      problems.push({
        path: ["steps", at, "next", index],
        message: `next names ${quote(name)}, which is no step or group.${hint(name, targets)}`,
      });
    }
    for (const [index, name] of listOf(uses)?.entries() ?? []) {
      if (earlier.has(name)) continue;
      problems.push({
        path: ["steps", at, "uses", index],
        message: `uses names ${quote(name)}, which is not an earlier step.${hint(name, earlier)}`,
      });
    }
    if (id === undefined) continue;
    seen.add(id);
    stage.push(id);
  }
  return problems;
}

function checkKeys(step: Partial<StepDocument>, at: number, blockTypes: readonly string[]): Problem[] {
  const problems: Problem[] = [];
  const add = (key: string, message: string): number => problems.push({ path: ["steps", at, key], message });
  const commands = listOf(step.verify) ?? [];
  if (step.recheck && commands.length === 0) add("recheck", "recheck needs a verify to run again.");
  if (commands.some((command) => command.trim() === "")) add("verify", "A command must not be blank.");
  // YAML reads `[ -f file ]` as a list that holds `-f file`.
  if (commands.some((command) => command.startsWith("-"))) add("verify", needsQuotes("["));
  if (step.type === undefined) {
    for (const key of ["inputs", "retry_delay", "rerun"] as const) {
      if (step[key] !== undefined) add(key, `${key} is for a step with a type, which the server does.`);
    }
  } else if (!blockTypes.includes(step.type)) {
    add(
      "type",
      `Unknown block type ${quote(step.type)}.${didYouMean(step.type, blockTypes) || ` Known types: ${blockTypes.join(", ")}.`}`,
    );
  }
  return problems;
}

/** The steps of a group work in one folder at one time, so nobody can say which of them changed a file. */
function checkFileGates(steps: Partial<StepDocument>[], withoutCheckpoints: boolean): Problem[] {
  return steps.flatMap(({ group, commit, read_only }, at) => {
    const problems: Problem[] = [];
    const add = (key: string, message: string): number => problems.push({ path: ["steps", at, key], message });
    const neighbours = [steps[at - 1], steps[at + 1]].filter((other) => group && other?.group === group);
    if (commit && group) add("commit", "A step of a group cannot commit. Commit in a step after the group.");
    if (commit && withoutCheckpoints) add("commit", "commit needs checkpoints, which this workflow switches off.");
    if (read_only && neighbours.some((other) => !other?.read_only))
      add("read_only", `The steps of ${quote(group ?? "")} share their files, so all must be read_only, or none.`);
    return problems;
  });
}

async function checkOutputSchemas(steps: Partial<StepDocument>[]): Promise<Problem[]> {
  if (!steps.some((step) => step.output_schema)) return [];
  const { compileUserSchema } = await import("../support/user-schema.ts");
  const checked = new Set<string>();
  return steps.flatMap(({ output_schema: schema }, at) => {
    if (!schema || checked.has(JSON.stringify(schema))) return [];
    checked.add(JSON.stringify(schema));
    try {
      compileUserSchema(schema);
      return [];
    } catch (error) {
      return { path: ["steps", at, "output_schema"], message: `output_schema: ${messageOf(error)}` };
    }
  });
}

function checkInputs(inputs: Json | undefined): Problem[] {
  const variables = new Set<string>();
  return Object.entries(isJsonObject(inputs) ? inputs : {}).flatMap(([name, input]): Problem | [] => {
    const variable = inputVariable(name);
    if (variables.has(variable))
      return { path: ["inputs", name], message: `Two inputs would both reach commands as ${variable}. Rename one.` };
    variables.add(variable);
    const type = isJsonObject(input) && VALUE_TYPES.find((known) => known === input.type);
    if (!type || input.default === undefined || asDeclared(input.default, type) !== undefined) return [];
    return { path: ["inputs", name, "default"], message: `The default of ${quote(name)} is not of its type, ${type}.` };
  });
}

export function findWarnings({ steps, inputs = {} }: StepsDocument): Problem[] {
  return steps.flatMap((step, at) => {
    const warnings: Problem[] = [];
    const warn = (key: string, message: string): number => warnings.push({ path: ["steps", at, key], message });
    for (const key of ["instruction", "args"] as const) {
      for (const [found, name = ""] of step[key]?.matchAll(INPUT_REFERENCE) ?? []) {
        if (!Object.hasOwn(inputs, name)) warn(key, `${found} names no declared input, so it stays as typed.`);
      }
    }
    if (/\{\{\s*(inputs|steps|secrets)\./.test(JSON.stringify([step.verify, step.inputs?.command]))) {
      const advice = "Pass the value as an environment variable, such as $INPUT_NAME.";
      warn(step.verify ? "verify" : "inputs", `A command is not a template. ${advice}`);
    }
    const { type, required, properties } = step.output_schema ?? {};
    if (!type && (required || properties))
      warn("output_schema", "Without type: object, any plain text fits this schema.");
    return warnings;
  });
}
