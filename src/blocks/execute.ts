import type { JsonObject } from "../base/json.ts";
import { coerce } from "../support/coerce.ts";
import { messageOf } from "../support/errors.ts";
import { findProblems } from "../support/schema.ts";
import { type BlockContext, type BlockResult, type BlockType, InvalidInputs } from "./block.ts";

/** Checks a block's rendered inputs and runs it. Only an abort is thrown; every other ending is a result. */
export async function executeBlock(type: BlockType, rendered: JsonObject, context: BlockContext): Promise<BlockResult> {
  try {
    const inputs = coerce(type.inputs, rendered);
    const problems = findProblems(type.inputs, inputs, "The inputs");
    if (problems.length > 0) throw new InvalidInputs(problems.map(({ message }) => message).join(" "));
    return await type.run(inputs as never, context);
  } catch (error) {
    context.signal.throwIfAborted();
    const outputs = emptyOutputs(type);
    if (error instanceof InvalidInputs) return { outputs, failure: `Invalid inputs: ${error.message}` };
    return { outputs, failure: messageOf(error), crashed: true };
  }
}

export function emptyOutputs(type: BlockType): JsonObject {
  return Object.fromEntries(Object.entries(type.outputs).map(([name, { empty }]) => [name, empty]));
}
