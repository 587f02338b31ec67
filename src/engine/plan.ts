import type { Json, JsonObject } from "../base/json.ts";
import type { Suite } from "../proof/suite.ts";
import type { Profile } from "./agents.ts";
import type { Amounts } from "./amounts.ts";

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
  /** The agents that it may start, by name. They are filled in when the run starts. */
  agents?: Record<string, Profile>;
  budget?: Amounts;
  /** What its `tests` gates run. It is filled in when the run starts. */
  suite?: Suite;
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
  /** Its agent may decline the task. A declined run proves nothing, so no trust or proof covers this. */
  mayEnd?: boolean;
  uses?: string[];
  needs?: { step: string; required: boolean }[];
  /** Present when the server does the step. */
  task?: Task;
  /** Present when it is a loop, which has no work of its own. */
  forEach?: ForEach;
  /** Present when a loop has inserted it. */
  ofItem?: OfItem;
  /** What the ids of its includes and its item begin with, innermost first. A plain id is looked for under each. */
  prefixes?: string[];
  /** The inputs of the included workflow that it comes from, which it sees in place of the run's. */
  with?: JsonObject;
}

export interface ForEach {
  list: { from: "input" | "step"; name: string; keys: string[] };
  /** Their stages count from 0. */
  steps: PlanStep[];
}

export interface OfItem {
  loop: string;
  /** From 1. */
  number: number;
  /** What people are shown for the item. */
  label: string;
  plainId: string;
}

interface Gates {
  /** The profile of the fresh agent that alone may do it. */
  agent?: string;
  /** When the run starts, this is removed, and so is `agent` if the project has no such profile. */
  isAgentOptional?: boolean;
  verify?: { commands: (string | Check)[]; timeoutSeconds: number };
  tests?: "red" | "green";
  /** Overrides the project's `test_timeout`. */
  testsTimeoutSeconds?: number;
  protect?: FileEntry[];
  recheck?: FileEntry[];
  readOnly?: boolean;
  commit?: boolean;
  outputSchema?: JsonObject;
  approval?: boolean;
  next?: string[];
  maxVisits?: number;
  route?: { key: string; pass: string[]; to: Record<string, string> };
  onFailure?: string;
}

/** An entry of `verify`. */
export interface Check {
  /** With `use`, it is filled in when the run starts. */
  run: string;
  use?: string;
  /** Where it runs, from the run's folder. */
  folder?: string;
  expect?: "failure";
  contains?: string;
  message?: string;
  /** It is true only for a while, so no proof asks for it. */
  lasting?: false;
  /** In a follow-up: the output of the original step, which the check reads in place of the current step's. */
  output?: string;
}

/** A glob, or a list that the project names. A list's globs and folder are filled in when the run starts. */
export type FileEntry = string | NamedFiles;

interface NamedFiles {
  use: string;
  globs: string[];
  folder?: string;
  /** The kinds of project that the globs were guessed for, if the project wrote none. */
  guessedFor?: string[];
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

/** Whether a step, or its seals, hold some files to what they were when it started. */
export function guardsFiles({ protect, readOnly }: { protect?: unknown; readOnly?: unknown } = {}): boolean {
  return Boolean(protect || readOnly);
}

export function isGated(step: PlanStep): boolean {
  const { verify, protect, readOnly, commit, outputSchema, approval, route, onFailure, task, forEach } = step;
  const gates = [verify, protect, readOnly, commit, outputSchema, approval, route, onFailure, task, forEach];
  return step.agent !== undefined || step.tests !== undefined || gates.some(Boolean);
}

/** The profile that a step or an `Agent` block names. A block's may be a template. */
export function agentNamedBy({ agent, task }: PlanStep): string | undefined {
  const name = task?.type === "Agent" ? task.inputs.agent : agent;
  return typeof name === "string" ? name : undefined;
}

/** A step's commands are handed the inputs and the item as variables. */
export function runsCommands({ verify, task }: PlanStep): boolean {
  return verify !== undefined || task?.type === "Shell";
}

/** The entries of `verify`, `protect` and `recheck`, each of which may be text or a map. */
export function gateEntriesOf({ verify, protect = [], recheck = [] }: PlanStep): (Check | FileEntry)[] {
  return [...(verify?.commands ?? []), ...protect, ...recheck];
}

/** The plan's steps, and the steps that each loop would insert. */
export function allSteps({ steps }: Pick<Plan, "steps">): PlanStep[] {
  return steps.flatMap((step) => (step.forEach ? [step, ...step.forEach.steps] : step));
}

/** Changes each of `allSteps`. */
export function mapSteps(steps: PlanStep[], change: (step: PlanStep) => PlanStep): PlanStep[] {
  return steps.map(change).map((step) => {
    const { forEach } = step;
    return forEach ? { ...step, forEach: { ...forEach, steps: forEach.steps.map(change) } } : step;
  });
}

export function commandOf(check: string | Pick<Check, "run">): string {
  return typeof check === "string" ? check : check.run;
}

/** The globs from the run's folder, for showing to a reader. */
export function globsOf(entries: FileEntry[] = []): string[] {
  return entries.flatMap((entry) => {
    if (typeof entry === "string") return entry;
    const { globs, folder } = entry;
    return folder ? globs.map((glob) => glob.replace(/^(!(?!\())?\/?/, (_, not = "") => `${not}${folder}/`)) : globs;
  });
}

interface Layout {
  positions: Map<string, number>;
  /** Where each stage begins in `steps`. */
  stageStarts: number[];
  rechecked: string[];
  /** The blocks that something depends on optionally. */
  tolerated: Set<string>;
  /** By step: the loops that run over a list in its output. */
  loopsOver: Map<string, PlanStep[]>;
}

const layouts = new WeakMap<Plan, Layout>();

/** Look-up tables, so that a step of a long run costs no more than a step of a short one. */
export function layoutOf(plan: Plan): Layout {
  let layout = layouts.get(plan);
  if (!layout) {
    layout = { positions: new Map(), stageStarts: [], rechecked: [], tolerated: new Set(), loopsOver: new Map() };
    for (const [position, step] of plan.steps.entries()) {
      layout.positions.set(step.id, position);
      layout.stageStarts[step.stage] ??= position;
      if (step.recheck) layout.rechecked.push(step.id);
      for (const need of step.needs ?? []) if (!need.required) layout.tolerated.add(need.step);
      const list = step.forEach?.list;
      if (list?.from === "step") layout.loopsOver.set(list.name, [...(layout.loopsOver.get(list.name) ?? []), step]);
    }
    layouts.set(plan, layout);
  }
  return layout;
}

export function hasCommits(plan: Plan): boolean {
  return allSteps(plan).some(({ commit }) => commit);
}
