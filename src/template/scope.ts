import type { Json, JsonObject } from "../base/json.ts";

/** What a template can see of a run. Each part is read only if the template asks for it. */
export interface Scope {
  inputs: JsonObject;
  /** The empty string for a secret that is not set. */
  secret(name: string): string;
  /** Creates the scratch folder and returns its path. */
  tmp(): string;
  /** Templates see `scratch_dir` beside these. */
  metadata?: JsonObject;
  each?: { key: string; value: Json; index: number; count: number };
  /** In a loop of a step workflow. */
  item?: Json;
  blocks?: BlockTable;
  steps?: { ids(): string[]; output(id: string): Json | undefined };
  readFile(path: string): string;
}

/** Blocks that have finished or were skipped. `get` may be called with any name, such as `__proto__`. */
export interface BlockTable {
  ids(): string[];
  get(id: string): BlockRecord | undefined;
}

/** The fields may be getters. */
export interface BlockRecord {
  inputs: JsonObject;
  outputs: JsonObject;
  /** Holds `succeeded`, `failed`, `skipped`, `status`, `outcome` and `depth`, among others. */
  metadata: JsonObject;
  /** The items of a loop, or the blocks of a child workflow. */
  blocks: BlockTable;
}
