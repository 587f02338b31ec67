// What a schema cannot say about a step workflow.
import { isJsonObject, type Json } from "../base/json.ts";
import { testsExitCode } from "../base/shell-failures.ts";
import { clip, didYouMean, listNames, quote } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import type { Problem } from "../support/schema.ts";
import { TOOL_SETS } from "../support/settings.ts";
import { shellWord } from "../support/shell-word.ts";
import { asDeclared, inputVariable } from "./inputs.ts";
import { listOf } from "./schema-parts.ts";
import { checkReferences } from "./steps-references.ts";
import { VALUE_TYPES } from "./workflow.ts";
import { allWritten, type Written } from "./written-steps.ts";
import { needsQuotes } from "./yaml-errors.ts";

const LOOP_KEYS = ["id", "description", "for_each", "max_visits"];
const INCLUDE_KEYS = ["id", "description", "include", "with", "may_end"];

/** A problem at one key of a step. */
type KeyProblem = [key: string, message: string];

export async function checkSteps(document: Json, steps: Written[], blockTypes: readonly string[]): Promise<Problem[]> {
  if (!isJsonObject(document)) return [];
  const lists = [steps, ...steps.flatMap(({ body }) => (body ? [body] : []))];
  const inSteps = lists.flatMap((list) =>
    list.flatMap((written, at) =>
      [
        ...checkKind(written, list !== steps),
        ...checkMayEnd(written, list !== steps),
        ...checkVerify(written),
        ...checkRoute(written),
        ...checkTask(written, blockTypes),
        ...checkFileGates(written, [list[at - 1], list[at + 1]], document.checkpoints === false),
      ].map(([key, message]) => ({ path: [...written.path, key], message })),
    ),
  );
  return [
    ...checkReferences(steps, Object.keys(isJsonObject(document.inputs) ? document.inputs : {})),
    ...inSteps,
    ...allWritten(steps).flatMap(checkTextChecks),
    ...(await checkOutputSchemas(allWritten(steps))),
    ...checkInputs(document.inputs),
    ...checkTools(document.tools),
  ];
}

/** A gate on a loop or an include would hold nothing, and must not seem to. */
function checkKind({ step, body }: Written, isInLoop: boolean): KeyProblem[] {
  const others = (allowed: string[], advice: string): KeyProblem[] =>
    Object.keys(step).flatMap((key): KeyProblem[] =>
      allowed.includes(key) || key.startsWith("x-") ? [] : [[key, `${key} ${advice}`]],
    );
  if (body || step.for_each !== undefined) {
    if (isInLoop) return [["for_each", "A loop cannot stand inside another."]];
    if (!body) return [["for_each", "for_each needs steps: what is done for each item."]];
    if (step.for_each === undefined) return [["steps", "steps needs for_each: the list to do them for."]];
    return others(LOOP_KEYS, "cannot stand on a loop, which has no work of its own. Put it on one of its steps.");
  }
  if (step.include !== undefined)
    return others(INCLUDE_KEYS, "cannot stand on an include, which has no work of its own.");
  return step.with ? [["with", "with is for a step with include."]] : [];
}

function checkMayEnd({ step }: Written, isInLoop: boolean): KeyProblem[] {
  if (!step.may_end) return [];
  return faultsAmong([
    [
      "may_end",
      isInLoop && "may_end ends the whole run, so it cannot stand in a loop, whose other items would be dropped.",
    ],
    ["may_end", step.type !== undefined && "may_end is for a step that an agent does."],
  ]);
}

function checkVerify({ step }: Written): KeyProblem[] {
  const checks = listOf(step.verify) ?? [];
  const commands = checks.flatMap((check) => (typeof check === "string" ? check : (check.run ?? [])));
  const isUnclear = checks.some(
    (check) => typeof check !== "string" && (check.run === undefined) === (check.use === undefined),
  );
  return faultsAmong([
    [
      "tests",
      step.tests === "red" && step.read_only && "A read_only step cannot write the test that tests: red asks for.",
    ],
    ["recheck", step.recheck && checks.length === 0 && "recheck needs a verify to run again."],
    ["verify", isUnclear && "A check needs either run or use, and not both."],
    ["verify", commands.some(hasOnlyComments) && "A check has only comments, and so would always pass."],
    // YAML reads `[ -f file ]` as a list that holds `-f file`.
    ["verify", commands.some((command) => command.startsWith("-")) && needsQuotes("[")],
  ]);
}

function checkTextChecks({ step: { verify }, path }: Written): Problem[] {
  return (listOf(verify) ?? []).flatMap((check, at) => {
    if (typeof check !== "string" || !testsExitCode(check)) return [];
    const lax = JSON.stringify(`sh -c ${shellWord(clip(check.trim(), 1000))}`);
    const message = `A check stops at its first failure, so the $? that this one reads is always 0. Use \`COMMAND || code=$?\`, or { run: COMMAND, expect: failure }. To have only its last exit code count, write ${lax}.`;
    return { path: [...path, "verify", ...(Array.isArray(verify) ? [at] : [])], message };
  });
}

function hasOnlyComments(command: string): boolean {
  return command.includes("#") && command.split("\n").every((line) => /^\s*(#|$)/.test(line));
}

function checkRoute({ step: { route } }: Written): KeyProblem[] {
  if (!route) return [];
  const [passing, jumping] = [listOf(route.pass) ?? [], Object.keys(route.to ?? {})];
  const both = passing.filter((value) => jumping.includes(value));
  return faultsAmong([
    ["route", passing.length + jumping.length === 0 && "route needs a value in pass or to."],
    ["route", both.length > 0 && `route has ${listNames(both)} in both pass and to.`],
  ]);
}

function checkTask({ step }: Written, blockTypes: readonly string[]): KeyProblem[] {
  const { type } = step;
  if (type === undefined) {
    const given = (["inputs", "retry_delay", "rerun"] as const).filter((key) => step[key] !== undefined);
    return given.map((key) => [key, `${key} is for a step with a type, which the server does.`]);
  }
  if (step.agent)
    return [["agent", "A step is done by an agent or by a block, so it cannot have both agent and type."]];
  if (blockTypes.includes(type)) return [];
  const hint = didYouMean(type, blockTypes) || ` Known types: ${blockTypes.join(", ")}.`;
  return [["type", `Unknown block type ${quote(type)}.${hint}`]];
}

/** The steps of a group work in one folder at one time, so nobody can say which of them changed a file. */
function checkFileGates(
  { step }: Written,
  neighbours: (Written | undefined)[],
  withoutCheckpoints: boolean,
): KeyProblem[] {
  const { group = "", commit, read_only } = step;
  const isMixed =
    read_only && neighbours.some((other) => group && other?.step.group === group && !other.step.read_only);
  return faultsAmong([
    ["commit", commit && group !== "" && "A step of a group cannot commit. Commit in a step after the group."],
    ["commit", commit && withoutCheckpoints && "commit needs checkpoints, which this workflow switches off."],
    ["read_only", isMixed && `The steps of ${quote(group)} share their files, so all must be read_only, or none.`],
  ]);
}

function faultsAmong(candidates: [key: string, message: string | false | undefined][]): KeyProblem[] {
  return candidates.filter((candidate): candidate is KeyProblem => Boolean(candidate[1]));
}

async function checkOutputSchemas(steps: Written[]): Promise<Problem[]> {
  if (!steps.some(({ step }) => step.output_schema)) return [];
  const { compileUserSchema } = await import("../support/user-schema.ts");
  const checked = new Set<string>();
  return steps.flatMap(({ step: { output_schema: schema }, path }) => {
    if (!schema || checked.has(JSON.stringify(schema))) return [];
    checked.add(JSON.stringify(schema));
    try {
      compileUserSchema(schema);
      return [];
    } catch (error) {
      return { path: [...path, "output_schema"], message: `output_schema: ${messageOf(error)}` };
    }
  });
}

function checkTools(tools: Json | undefined): Problem[] {
  const unknown = [tools ?? []]
    .flat()
    .filter((name) => typeof name === "string" && !TOOL_SETS.some((set) => set === name));
  return unknown.map((name) => ({
    path: ["tools"],
    message: `tools must be of ${listNames(TOOL_SETS, "or")}, not ${quote(String(name))}.`,
  }));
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
