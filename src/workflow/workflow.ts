import type { Json, JsonObject } from "../base/json.ts";
import type { Amounts } from "../engine/amounts.ts";
import type { Plan, ValueType } from "../engine/plan.ts";
import type { Path } from "../support/schema.ts";
import type { ToolSetName } from "../support/settings.ts";
import type { Located } from "./problems.ts";

/** A document that has loaded. Only its plan goes into a run, once `bindToProject` has filled in each `use`. */
export interface Workflow {
  plan: Plan;
  inputs: Record<string, InputDeclaration>;
  version?: string;
  author?: string;
  tags: string[];
  /** What is allowed but probably not meant. */
  warnings: Located[];
  /** Places a remark under one of `allSteps`, given by its index. */
  locate(step: number, keys: Path, message: string): Located;
  /** The tool sets that its instructions need. */
  tools?: ToolSetName[];
  /** Its includes, by the index of their step. The library removes this once it has put their steps in. */
  includes?: Map<number, { name: string; given: JsonObject }>;
  /** What does not stop it loading, but is sure to fail a block. */
  faults?: Located[];
  /** Its real path, if it was read from a file. */
  file?: string;
  /** The files of the workflows that it includes, at any depth. */
  includedFiles?: string[];
  /** Where a named workflow was found. */
  shelf?: Shelf;
  /** Where its runs work by default, if it was found above the server's folder. */
  folder?: string;
}

export type Shelf = "shipped" | "personal" | "project" | "template path";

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

/** A limit that a person gives takes the place of the workflow's own in that unit. */
export function withBudget(workflow: Workflow, budget: Amounts | undefined): Workflow {
  const { plan } = workflow;
  return budget ? { ...workflow, plan: { ...plan, budget: { ...plan.budget, ...budget } } } : workflow;
}
