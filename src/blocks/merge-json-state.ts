import { isJsonObject, type JsonObject } from "../base/json.ts";
import type { BlockContext, BlockType, Finished } from "./block.ts";
import { absolutePath, inspect, MAX_SIZE } from "./files/disk.ts";
import { queueStateChange } from "./files/io-queue.ts";
import { createdOutput, createParentsInput, pathInput, pathOutput } from "./files/schema.ts";
import { changeState } from "./files/state.ts";

interface Inputs {
  path: string;
  updates: JsonObject;
  create_if_missing: boolean;
  create_parents: boolean;
}

export const mergeJsonState: BlockType<Inputs> = {
  description: `Merges a map into a JSON file of up to ${MAX_SIZE}. Merges take turns, also between servers.`,
  inputs: {
    type: "object",
    required: ["path", "updates"],
    additionalProperties: false,
    properties: {
      path: pathInput,
      updates: { type: "object", description: "Maps are merged at every depth; any other value replaces the old one." },
      create_if_missing: { type: "boolean", default: true, description: "If false, a missing file crashes the block." },
      create_parents: createParentsInput,
    },
  },
  outputs: {
    path: pathOutput,
    created: createdOutput,
    merged_data: { description: "The file's new content.", empty: {} },
  },

  run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const path = absolutePath(inputs.path, context);
    return queueStateChange(path, context, async () => {
      const file = await inspect(path);
      const created = !file.stats && inputs.create_if_missing;
      const how = { isNew: created, createParents: inputs.create_parents };
      const merged = await changeState(file, (state) => merge(state, inputs.updates), how);
      return { outputs: { path, created, merged_data: merged } };
    });
  },
};

function merge(base: JsonObject, updates: JsonObject): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(updates)) {
    const old = merged.get(key);
    merged.set(key, isJsonObject(old) && isJsonObject(value) ? merge(old, value) : value);
  }
  return Object.fromEntries(merged);
}
