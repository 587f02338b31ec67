import type { Json, JsonObject } from "../base/json.ts";

export type ValueType = "str" | "num" | "bool" | "list" | "dict";

/**
 * What both kinds of document compile to: steps in stages, and who does each.
 * A stage is a lone step, a parallel group, or one wave of a dependency graph.
 */
export interface Plan {
  /** A failed step ends a `steps` run. A `blocks` run carries on, and ends by computing its outputs. */
  kind: "steps" | "blocks";
  name: string;
  description?: string;
  jumps: "any" | "back" | "none";
  /** In order of stage. */
  steps: PlanStep[];
  outputs?: Record<string, { value: Json; type: ValueType; description?: string }>;
  /** A failed block that nothing depends on optionally fails the run. */
  strict?: boolean;
  /** False keeps a run from recording its files, even in a Git repository. */
  checkpoints?: false;
}

export interface PlanStep extends Gates {
  id: string;
  stage: number;
  maxAttempts: number;
  group?: string;
  description?: string;
  instruction?: string;
  skill?: string;
  args?: string;
  interactive?: boolean;
  uses?: string[];
  needs?: { step: string; required: boolean }[];
  /** Present when the server does the step. */
  task?: Task;
}

interface Gates {
  verify?: { commands: string[]; timeoutSeconds: number };
  protect?: string[];
  recheck?: string[];
  readOnly?: boolean;
  commit?: boolean;
  outputSchema?: JsonObject;
  approval?: boolean;
  next?: string[];
  maxVisits?: number;
}

/** The engine never looks inside `inputs`, `condition` or `over`: they are templates, evaluated outside. */
export interface Task {
  type: string;
  inputs: JsonObject;
  condition?: string;
  loop?: { over: Json; sequential: boolean; maxParallel: number; continueOnError: boolean };
  fileOutputs?: Record<string, FileOutput>;
  retryDelaySeconds?: number;
  /** False when an interrupted task must fail rather than run again. */
  rerun?: boolean;
}

export interface FileOutput {
  type: ValueType;
  path: string;
  required: boolean;
  unsafe: boolean;
}

export function isGated({ verify, protect, readOnly, commit, outputSchema, approval, task }: PlanStep): boolean {
  return Boolean(verify || protect || readOnly || commit || outputSchema || approval || task);
}

interface Layout {
  positions: Map<string, number>;
  /** Where each stage begins in `steps`. */
  stageStarts: number[];
  rechecked: string[];
  /** The blocks that something depends on optionally. */
  tolerated: Set<string>;
}

const layouts = new WeakMap<Plan, Layout>();

/** Look-up tables, so that a step of a long run costs no more than a step of a short one. */
export function layoutOf(plan: Plan): Layout {
  let layout = layouts.get(plan);
  if (!layout) {
    layout = { positions: new Map(), stageStarts: [], rechecked: [], tolerated: new Set() };
    for (const [position, step] of plan.steps.entries()) {
      layout.positions.set(step.id, position);
      layout.stageStarts[step.stage] ??= position;
      if (step.recheck) layout.rechecked.push(step.id);
      for (const need of step.needs ?? []) if (!need.required) layout.tolerated.add(need.step);
    }
    layouts.set(plan, layout);
  }
  return layout;
}
