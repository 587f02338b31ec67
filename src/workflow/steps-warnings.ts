// What a step workflow may say, and probably does not mean.
import { REFERENCE } from "../engine/placing.ts";
import type { Problem } from "../support/schema.ts";
import { listOf } from "./schema-parts.ts";
import type { Written } from "./written-steps.ts";

const OUTPUT_REFERENCE = /\{\{\s*steps\.[^{}\s]+\.output[^{}]*\}\}/;

export function findWarnings(steps: Written[], inputs: string[], isInLoop = false): Problem[] {
  return steps.flatMap(({ step, path, body = [] }) => {
    const warnings: Problem[] = [];
    const warn = (message: string, ...keys: (string | number)[]): number =>
      warnings.push({ path: [...path, ...keys], message });
    for (const key of ["instruction", "args", "with"] as const) {
      for (const message of unfilled(key === "with" ? JSON.stringify(step.with) : step[key], inputs, isInLoop))
        warn(message, key);
    }
    const checks = listOf(step.verify) ?? [];
    const commands = checks.map((check) => (typeof check === "string" ? check : check.run));
    if (/\{\{\s*((inputs|steps|secrets)\.|item\b)/.test(JSON.stringify([commands, step.inputs?.command]))) {
      const advice = `Pass the value as an environment variable, such as $INPUT_NAME${isInLoop ? " or $ITEM" : ""}.`;
      warn(`A command is not a template. ${advice}`, step.verify ? "verify" : "inputs");
    }
    const { type, required, properties } = step.output_schema ?? {};
    if (!type && (required || properties))
      warn("Without type: object, any plain text fits this schema.", "output_schema");
    if (step.route && step.next) warn("The route chooses where this step jumps, so next is ignored.", "next");
    return [...warnings, ...findWarnings(body, inputs, true)];
  });
}

function unfilled(text: string | undefined, inputs: string[], isInLoop: boolean): string[] {
  const warnings = Array.from(text?.matchAll(REFERENCE) ?? []).flatMap(([found, reference = ""]) => {
    if (reference.startsWith("item"))
      return isInLoop ? [] : `${found} is only for the steps of a loop, so it stays as typed.`;
    return inputs.includes(reference.slice("inputs.".length))
      ? []
      : `${found} names no declared input, so it stays as typed.`;
  });
  const [output] = OUTPUT_REFERENCE.exec(text ?? "") ?? [];
  return output
    ? [...warnings, `${output} stays as typed. To hand over a step's output, name the step in uses.`]
    : warnings;
}
