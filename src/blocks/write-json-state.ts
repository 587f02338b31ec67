import type { JsonObject } from "../base/json.ts";
import type { BlockContext, BlockType, Finished } from "./block.ts";
import { absolutePath, inspect, MAX_SIZE } from "./files/disk.ts";
import { queueStateChange } from "./files/io-queue.ts";
import { createParentsInput, pathInput, pathOutput, sizeOutput } from "./files/schema.ts";
import { writeState } from "./files/state.ts";

interface Inputs {
  path: string;
  data: JsonObject;
  create_parents: boolean;
}

export const writeJsonState: BlockType<Inputs> = {
  description: "Writes a map to a file in one atomic step, as JSON with sorted keys and a two-space indent.",
  inputs: {
    type: "object",
    required: ["path", "data"],
    additionalProperties: false,
    properties: {
      path: pathInput,
      data: { type: "object", description: `The file's whole new content, up to ${MAX_SIZE} as JSON.` },
      create_parents: createParentsInput,
    },
  },
  outputs: { path: pathOutput, size_bytes: sizeOutput },

  run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const path = absolutePath(inputs.path, context);
    return queueStateChange(path, context, async () => {
      const size = await writeState(await inspect(path), inputs.data, inputs.create_parents);
      return { outputs: { path, size_bytes: size } };
    });
  },
};
