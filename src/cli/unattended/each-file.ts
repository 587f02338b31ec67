// The file of `--each`: one run for each line.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { listNames, quote } from "../../base/text.ts";
import { CommandFailed } from "../../support/errors.ts";
import { readDocument } from "../../workflow/load.ts";
import type { Workflow } from "../../workflow/workflow.ts";

const MOST_RUNS = 1000;

/** `shared` are the inputs of every run, unless its line says otherwise. */
export async function readEachFile(
  file: string,
  workflow: Workflow,
  shared: JsonObject,
): Promise<{ inputs: JsonObject; where: string }[]> {
  const lines = (await readDocument(file))
    .split(/\r\n?|\n/)
    .map((line, at) => ({ text: line.trim(), where: `Line ${at + 1} of ${file}` }))
    .filter(({ text }) => text !== "");
  if (lines.length === 0) throw new CommandFailed(`${file} has only blank lines, so there is nothing to run.`);
  if (lines.length > MOST_RUNS) throw new CommandFailed(`${file} has ${lines.length} lines, and the limit is 1,000.`);
  return lines.map(({ text, where }) => ({ inputs: { ...shared, ...inputsIn(text, where, workflow, shared) }, where }));
}

function inputsIn(line: string, where: string, { inputs: declared, plan }: Workflow, shared: JsonObject): JsonObject {
  const left = Object.entries(declared).filter(([name]) => !Object.hasOwn(shared, name));
  const open = left.filter(([, input]) => input.required && input.default === undefined);
  const [only] = [open, left].find((inputs) => inputs.length === 1) ?? [];
  const value = parseJson(line);
  if (isJsonObject(value)) {
    const isValue = only?.[1].type === "dict" && !Object.hasOwn(value, only[0]);
    return isValue ? { [only[0]]: value } : value;
  }
  if (/^\{\s*"/.test(line)) throw new CommandFailed(`${where} begins as a JSON map, but is not valid JSON.`);
  if (only) return { [only[0]]: line };
  const has =
    open.length === 0 ? "no required input left" : `the required inputs ${listNames(open.map(([name]) => name))}`;
  throw new CommandFailed(`${where} must be a JSON map of inputs, since ${quote(plan.name)} has ${has}.`);
}
