import type { JsonObject } from "../base/json.ts";
import type { AgentEnding } from "../clients/start/request.ts";
import type { Obstacle } from "../engine/agents.ts";
import type { Amounts } from "../engine/amounts.ts";
import type { FileOutput } from "../engine/plan.ts";
import type { Question } from "../engine/run.ts";
import type { RunCommand, Stream } from "../process/command.ts";
import type { Log } from "../support/log.ts";
import type { Schema } from "../support/schema.ts";
import type { Settings } from "../support/settings.ts";
import type { Part } from "../template/parts.ts";

/** A kind of work that the server can do by itself. */
export interface BlockType<Inputs = never> {
  /** One sentence, for the block reference. */
  description: string;
  /** The rendered inputs are converted to this schema's types, given its defaults and checked before `run`. */
  inputs: Schema;
  /** Matches the dotted paths of the inputs that are run as code. */
  code?: RegExp;
  /** Every standard output. `empty` is its value when the block was skipped or crashed. */
  outputs: Record<string, { description: string; empty: JsonObject[string] }>;
  /** Throwing is a crash: the block's outputs are then the empty ones. */
  run(inputs: Inputs, context: BlockContext): Promise<BlockResult>;
}

export type BlockResult = Finished | Paused | Held;

export interface Finished {
  outputs: JsonObject;
  /** Why the block failed, though it ran to its end and has real outputs. */
  failure?: string;
  /** Marks that failure as a crash. */
  crashed?: boolean;
  /** The failure ends the whole run, and every run above it. */
  fatal?: boolean;
}

/** The block needs an answer, and is run again with `context.answer` once there is one. */
export interface Paused {
  question: Question;
}

/** The block is run again, with no attempt lost, once its agent can work. */
export interface Held {
  obstacle: Obstacle;
}

export interface AgentQuestion {
  agent: string;
  prompt: string;
  shape?: JsonObject;
  session?: string;
}

export interface AgentAnswer {
  ending: AgentEnding & { kind: "replied" | "failed" | "blocked" };
  session?: string;
  cost: Amounts;
}

export interface BlockContext {
  /** What relative paths are resolved against. */
  cwd: string;
  /** The run's scratch folder, created on first use. */
  tmp(): string;
  /** What a command inherits. */
  env: NodeJS.ProcessEnv;
  settings: Settings;
  log: Log;
  /** Aborted on cancel, rewind, delete, the job's time-out and exit. */
  signal: AbortSignal;
  runCommand: RunCommand;
  /** Shows a running command's output on the dashboard. It is masked on the way. */
  showOutput(chunk: string, stream: Stream): void;
  /** The block's own `outputs` key, with each `path` rendered. */
  fileOutputs: Record<string, FileOutput>;
  /** The inputs as the workflow has them, before their templates were rendered. */
  written?: JsonObject;
  /** For each `code` input, by path: the author's text and the templates' values, apart. Absent if it is all code. */
  parts?: Record<string, Part[]>;
  answer: string | undefined;
  /** Runs a named workflow as this block's child, or carries on with the one that it already started. */
  runChild(workflow: string, inputs: JsonObject): Promise<BlockResult>;
  /** Starts an agent within the run's budgets, and records what it spent. */
  callAgent(question: AgentQuestion): Promise<AgentAnswer>;
}

/** Only the author may name a variable of the server. If a template's value could, any caller could read its secrets. */
export function authorWrote(text: string, input: string, { written }: BlockContext): boolean {
  return JSON.stringify(written?.[input] ?? "").includes(text);
}

/** For inputs that break a rule which a schema cannot explain well. The block fails, but does not count as crashed. */
export class InvalidInputs extends Error {}
