import type { BlockContext, BlockType, Finished } from "./block.ts";
import { absolutePath, inspect, MAX_SIZE } from "./files/disk.ts";
import { pathInput, pathOutput } from "./files/schema.ts";
import { readState } from "./files/state.ts";

interface Inputs {
  path: string;
  required: boolean;
}

export const readJsonState: BlockType<Inputs> = {
  description: `Reads a file that holds a JSON object of up to ${MAX_SIZE}.`,
  inputs: {
    type: "object",
    required: ["path"],
    additionalProperties: false,
    properties: {
      path: pathInput,
      required: { type: "boolean", default: false, description: "If true, a missing file crashes the block." },
    },
  },
  outputs: {
    data: { description: "The object, or an empty one if the file is missing.", empty: {} },
    found: { description: "Whether the file exists.", empty: false },
    path: pathOutput,
  },

  async run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const file = await inspect(absolutePath(inputs.path, context));
    const found = file.stats !== undefined;
    return { outputs: { data: found || inputs.required ? await readState(file) : {}, found, path: file.path } };
  },
};
