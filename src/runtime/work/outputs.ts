import type { Json, JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Run } from "../../engine/run.ts";
import { StorageError } from "../../store/storage-error.ts";
import { messageOf } from "../../support/errors.ts";
import { renderOutput } from "../../template/render.ts";
import { checkDepth } from "../../workflow/limits.ts";
import type { Surroundings } from "./assignment.ts";
import { withScope } from "./scope.ts";

/** A run's declared outputs. One that cannot be computed is named under `_error`, and the others are kept. */
export async function computeOutputs(run: Run, surroundings: Surroundings): Promise<JsonObject> {
  const { secrets } = surroundings.settings;
  const outputs: [string, Json][] = [];
  const errors: string[] = [];
  for (const [name, { value, type }] of Object.entries(run.plan.outputs ?? {})) {
    try {
      const output = await withScope(run, undefined, surroundings, (scope) =>
        renderOutput(secrets.restore(value), type, scope, (rendered) => secrets.mask(rendered)),
      );
      checkDepth(output, "resultDepth");
      outputs.push([name, output]);
    } catch (error) {
      if (error instanceof StorageError) throw error;
      errors.push(`Output ${quote(name)}: ${messageOf(error)}`);
    }
  }
  if (errors.length > 0)
    outputs.push(
      ["_error", errors.join("\n")],
      ["_note", "The outputs named in _error could not be computed, and are left out."],
    );
  return Object.fromEntries(outputs);
}
