import type { Json } from "../base/json.ts";
import type { Plan, ValueType } from "../engine/plan.ts";
import type { Located } from "./problems.ts";

/** A document that has loaded. Only its plan goes into a run. */
export interface Workflow {
  plan: Plan;
  inputs: Record<string, InputDeclaration>;
  version?: string;
  author?: string;
  tags: string[];
  /** What is allowed but probably not meant. */
  warnings: Located[];
  /** Places a remark at one key of the step with this index. */
  locate?(step: number, key: string, message: string): Located;
  /** What does not stop it loading, but is sure to fail a block. */
  faults?: Located[];
  /** Its real path, if it was read from a file. */
  file?: string;
}

export interface InputDeclaration {
  type: ValueType;
  description?: string;
  default?: Json;
  required: boolean;
}

export const VALUE_TYPES: ValueType[] = ["str", "num", "bool", "list", "dict"];

export function typeOf(value: Json): ValueType | undefined {
  if (value === null) return undefined;
  if (typeof value === "object") return Array.isArray(value) ? "list" : "dict";
  return typeof value === "string" ? "str" : typeof value === "number" ? "num" : "bool";
}
