import type { JsonObject } from "../base/json.ts";
import type { BlockType } from "./block.ts";

export const workflow: BlockType<{ workflow: string; inputs: JsonObject }> = {
  description: "Runs a named block workflow as a child, whose outputs become this block's.",
  inputs: {
    type: "object",
    required: ["workflow"],
    additionalProperties: false,
    properties: {
      workflow: { type: "string", description: "The child's name. A workflow may call itself." },
      inputs: { type: "object", jsonText: true, default: {}, description: "All that the child sees." },
      timeout_ms: { type: "number", description: "Accepted and ignored." },
    },
  },
  outputs: {},
  run: ({ workflow: name, inputs }, { runChild }) => runChild(name, inputs),
};
