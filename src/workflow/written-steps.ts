// The well-formed parts of a document's steps, so that its other problems are reported with those of its shape.
import { isJsonObject, type Json } from "../base/json.ts";
import type { Path, Problem } from "../support/schema.ts";
import type { StepDocument } from "./steps-schema.ts";

export interface Written {
  step: Partial<Omit<StepDocument, "steps">>;
  path: Path;
  /** Present if it has `steps`. */
  body?: Written[];
}

export function writtenSteps(document: Json, shapeProblems: Problem[]): Written[] {
  const malformed = new Set(shapeProblems.flatMap(({ path }) => [3, 5].map((depth) => path.slice(0, depth).join("/"))));
  const read = (outer: Json, at: Path): Written[] =>
    stepsIn(outer).map((given, index) => {
      const path = [...at, "steps", index];
      const { steps, ...keys } = isJsonObject(given) ? given : { steps: undefined };
      const step = Object.entries(keys).filter(([key]) => !malformed.has([...path, key].join("/")));
      // What stands in a loop inside a loop has not been checked at all.
      const body = steps === undefined ? undefined : at.length === 0 ? read(given, path) : [];
      return { step: Object.fromEntries(step), path, body };
    });
  return read(document, []);
}

/** In the order of `allSteps`. */
export function allWritten(steps: Written[]): Written[] {
  return steps.flatMap((written) => [written, ...(written.body ?? [])]);
}

export function stepsIn(document: Json | undefined): Json[] {
  return isJsonObject(document) && Array.isArray(document.steps) ? document.steps : [];
}

/** The stage of each step. Consecutive steps of one group share theirs. */
export function stagesOf(steps: Pick<StepDocument, "group">[]): number[] {
  let stage = -1;
  return steps.map(({ group }, at) => (group && group === steps[at - 1]?.group ? stage : ++stage));
}
