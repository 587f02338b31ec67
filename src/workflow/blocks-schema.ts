import type { Json, JsonObject } from "../base/json.ts";
import type { Amounts } from "../engine/amounts.ts";
import type { FileOutput, ValueType } from "../engine/plan.ts";
import type { Schema } from "../support/schema.ts";
import { BUDGET } from "./budget-schema.ts";
import { needsValue } from "./schema-parts.ts";
import { type InputDeclaration, VALUE_TYPES } from "./workflow.ts";

export interface BlocksDocument {
  name: string;
  description: string;
  version: string;
  author?: string;
  tags: string[];
  strict?: boolean;
  budget?: Amounts;
  inputs?: Record<string, InputDeclaration>;
  outputs?: Record<string, { value: Json; type: ValueType; description?: string }>;
  blocks: BlockDocument[];
}

export interface BlockDocument {
  id: string;
  type: string;
  description?: string;
  inputs: JsonObject;
  depends_on: (string | { block: string; required: boolean })[];
  condition?: string;
  for_each?: Json;
  for_each_mode: "parallel" | "sequential";
  max_parallel: number;
  continue_on_error: boolean;
  outputs?: Record<string, FileOutput>;
  max_attempts: number;
  retry_delay?: number;
  rerun?: boolean;
}

const TEXT: Schema = { type: "string" };
const VALUE_TYPE: Schema = { type: "string", enum: VALUE_TYPES };
/** Unlike a step workflow's maps, it refuses keys that begin with `x-` too. */
const strictMap = (required: string[], properties: Record<string, Schema>): Schema => ({
  type: "object",
  required,
  properties,
  additionalProperties: false,
});
const mapOf = (entry: Schema, description: string): Schema => ({
  type: "object",
  additionalProperties: entry,
  description,
});

const DEPENDENCY: Schema = {
  ...strictMap(["block"], { block: TEXT, required: { type: "boolean", default: true } }),
  type: ["string", "object"],
};

const FILE_OUTPUT = strictMap(["type", "path"], {
  type: VALUE_TYPE,
  path: TEXT,
  required: { type: "boolean", default: true },
  unsafe: { type: "boolean", default: false },
  description: TEXT,
  validation: {},
});

const BLOCK = strictMap(["id", "type"], {
  id: { type: "string", pattern: "^[a-z_][a-z0-9_]*$", maxLength: 100 },
  type: { type: "string", minLength: 1 },
  description: TEXT,
  inputs: { type: "object", default: {}, description: "Templates, rendered when the block starts." },
  depends_on: {
    type: "array",
    items: DEPENDENCY,
    default: [],
    description: "A required dependency that does not succeed skips the block.",
  },
  condition: { type: "string", description: "One {{ expression }} that gives a boolean." },
  for_each: { type: ["string", "array", "object"], description: "A list or a map, or a template that gives one." },
  for_each_mode: { type: "string", enum: ["parallel", "sequential"], default: "parallel" },
  max_parallel: { type: "integer", minimum: 1, maximum: 20, default: 5 },
  continue_on_error: { type: "boolean", default: false, description: "The loop runs its other items after one fails." },
  outputs: mapOf(FILE_OUTPUT, "Values read from files after a Shell command."),
  max_attempts: { type: "integer", minimum: 1, default: 1 },
  retry_delay: {
    type: "number",
    minimum: 0,
    maximum: 3600,
    description: "Seconds before the second attempt, doubling after that.",
  },
  rerun: needsValue({
    type: "boolean",
    description: "False fails a block that was interrupted, instead of running it again.",
  }),
});

const INPUT = strictMap(["type", "description"], {
  type: VALUE_TYPE,
  description: TEXT,
  default: {},
  required: { type: "boolean", default: true },
});
const OUTPUT = strictMap(["value"], { value: {}, type: { ...VALUE_TYPE, default: "str" }, description: TEXT });

export const BLOCKS_SCHEMA: Schema = {
  ...strictMap(["name", "description", "blocks"], {
    name: { type: "string", pattern: "^[a-z0-9]+(-[a-z0-9]+)*$", maxLength: 100 },
    description: { type: "string", minLength: 1 },
    version: { type: "string", pattern: "^\\d+\\.\\d+(\\.\\d+)?$", default: "1.0" },
    author: TEXT,
    tags: { type: "array", items: TEXT, default: [] },
    strict: needsValue({
      type: "boolean",
      description: "A failed block that nothing depends on optionally fails the run.",
    }),
    budget: BUDGET,
    inputs: mapOf(INPUT, "Values given when the run starts."),
    outputs: mapOf(OUTPUT, "Templates, evaluated after the last block."),
    blocks: { type: "array", minItems: 1, items: BLOCK },
    flush_memory_on_complete: {},
    knowledge_context: {},
  }),
  // A place for anchors.
  patternProperties: { "^x-": {} },
};
