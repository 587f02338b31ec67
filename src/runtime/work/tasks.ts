// Does one step or loop item that the server has claimed: its condition, its loop, its templates, its block.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { clip, didYouMean, quote } from "../../base/text.ts";
import type { BlockContext, BlockResult } from "../../blocks/block.ts";
import { executeBlock } from "../../blocks/execute.ts";
import { BLOCK_TYPES, loadBlockType } from "../../blocks/registry.ts";
import type { Outcome } from "../../engine/commands.ts";
import { lastDoneBefore } from "../../engine/loops.ts";
import type { FileOutput, Task } from "../../engine/plan.ts";
import { withoutGitLocation } from "../../git/git.ts";
import { ensureScratch } from "../../support/scratch.ts";
import { render, renderInputs, TemplateError } from "../../template/render.ts";
import type { Scope } from "../../template/scope.ts";
import { LIMITS, LimitExceeded } from "../../workflow/limits.ts";
import { throughGates } from "../gates/checks.ts";
import { restoreTask } from "../masking.ts";
import type { Assignment, Performed } from "./assignment.ts";
import { runChild } from "./children.ts";
import { blockEnvironment, inFolderOf, variablesOf } from "./command-env.ts";
import { withScope } from "./scope.ts";

export async function performTask(assignment: Assignment, stored: Task): Promise<Performed> {
  const { run, work, settings } = assignment;
  const task = restoreTask(stored, settings.secrets);
  if (run.plan.kind === "steps") return throughGates(assignment, () => runBlock(assignment, task));
  if (task.loop && work.address.item === undefined) return { outcome: await expand(assignment, task.loop.over) };
  const resuming = work.answer !== undefined || work.child !== undefined;
  const ruledOut = resuming ? undefined : await testCondition(assignment, task);
  return { outcome: ruledOut ?? (await runBlock(assignment, task)) };
}

async function expand(assignment: Assignment, over: Json): Promise<Outcome> {
  const collection = await evaluate(assignment, (scope) => render(over, scope));
  if (collection instanceof TemplateError) return failed(collection.message);
  if (typeof collection !== "object" || collection === null)
    return failed(`for_each must give a list or a map, not ${describe(collection, assignment)}.`);
  const { length } = Array.isArray(collection) ? collection : Object.keys(collection);
  if (length > LIMITS.loopItems) return failed(new LimitExceeded("loopItems").message);
  const items = Object.entries(collection).map(([key, value]) => ({ key, value }));
  const bad = items.find(({ key }) => key.length >= 255 || /^__|\p{Cc}/u.test(key));
  if (bad)
    return failed(
      `The for_each key ${describe(bad.key, assignment)} must be under 255 characters, with no control character and no leading __.`,
    );
  return { kind: "expanded", items };
}

async function testCondition(assignment: Assignment, { condition }: Task): Promise<Outcome | undefined> {
  if (condition === undefined) return undefined;
  const holds = await evaluate(assignment, (scope) => render(condition, scope));
  if (holds === true) return undefined;
  const shown = clip(assignment.settings.secrets.maskText(condition), 200);
  if (holds === false) return { kind: "skipped", reason: `Its condition was false: ${shown}` };
  const cause =
    holds instanceof TemplateError
      ? holds.message
      : `it gave ${describe(holds, assignment)}, not a boolean. Write it as one {{ expression }}.`;
  return { kind: "failedRun", reason: `The condition of ${quote(assignment.work.plan.id)} failed: ${cause}` };
}

async function runBlock(assignment: Assignment, task: Task): Promise<Outcome> {
  const type = await loadBlockType(task.type);
  if (!type) return failed(`Unknown block type ${quote(task.type)}.${didYouMean(task.type, BLOCK_TYPES)}`);
  const written = task.inputs;
  // In a step workflow a command is never a template.
  const literal = assignment.run.plan.kind === "steps" && task.type === "Shell" && { command: written.command ?? null };
  const rendered = await evaluate(assignment, (scope) => ({
    ...renderInputs(literal ? { ...written, command: null } : written, type.code, scope),
    fileOutputs: renderPaths(task.fileOutputs ?? {}, scope),
  }));
  if (rendered instanceof TemplateError) return failed(rendered.message);
  const inputs = { ...rendered.inputs, ...literal };
  const context = { ...contextFor(assignment, rendered.fileOutputs), written, parts: rendered.parts };
  return outcomeOf(await executeBlock(type, inputs, context), inputs, assignment);
}

function outcomeOf(result: BlockResult, inputs: JsonObject, { settings }: Assignment): Outcome {
  if ("question" in result) return { kind: "paused", question: result.question };
  if ("obstacle" in result) return { kind: "blocked", obstacle: result.obstacle };
  const { outputs: output, failure, crashed, fatal } = result;
  if (failure === undefined) return { kind: "succeeded", output, inputs };
  // A message may quote a value that was cut short. Each part is masked by itself, so that half a secret is caught too.
  const reason = failure
    .split("…")
    .map((part, at, parts) => settings.secrets.maskChunks()(part, at === parts.length - 1))
    .join("…");
  return fatal ? { kind: "failedRun", reason, fatal } : { kind: "failed", output, inputs, reason, crashed };
}

function contextFor(assignment: Assignment, fileOutputs: Record<string, FileOutput>): BlockContext {
  const { run, work, signal, runCommand, live, settings, log } = assignment;
  const blockEnv = run.repository
    ? inFolderOf(run, withoutGitLocation(blockEnvironment(settings)))
    : blockEnvironment(settings);
  const tmp = (): string => ensureScratch(settings, run.id);
  const isStepCommand = run.plan.kind === "steps" && work.plan.task?.type === "Shell";
  return {
    cwd: run.cwd,
    env: isStepCommand
      ? { ...blockEnv, ...variablesOf(run, work.plan, writePreviousOutput(assignment, tmp())) }
      : blockEnv,
    tmp,
    settings,
    log,
    signal,
    runCommand,
    showOutput: (chunk, stream) => live.add(chunk, stream),
    fileOutputs,
    answer: work.answer?.text,
    runChild: (name, inputs) => runChild(assignment, name, inputs),
    callAgent: async (question) => (await import("../agents/block.ts")).askAgent(assignment, question),
  };
}

/** A Shell step has no output yet, so its STEP_OUTPUT_FILE holds that of the step before it. */
function writePreviousOutput({ run, claim }: Assignment, folder: string): string {
  const file = join(folder, `output-${claim.number}`);
  const previous = lastDoneBefore(run, run.stage);
  writeFileSync(file, asText(previous?.output ?? ""));
  return file;
}

function renderPaths(outputs: Record<string, FileOutput>, scope: Scope): Record<string, FileOutput> {
  return Object.fromEntries(
    Object.entries(outputs).map(([name, output]) => [name, { ...output, path: asText(render(output.path, scope)) }]),
  );
}

function evaluate<Value>(assignment: Assignment, use: (scope: Scope) => Value): Promise<Value | TemplateError> {
  return withScope(assignment.run, assignment.work, assignment, use).catch((error) =>
    error instanceof TemplateError ? error : Promise.reject(error),
  );
}

function failed(reason: string): Outcome {
  return { kind: "failed", output: null, reason };
}

/** Masked before it is cut, since half a secret could no longer be recognised. */
function describe(value: Json, { settings }: Assignment): string {
  return isJsonObject(value) ? "a map" : clip(JSON.stringify(settings.secrets.mask(value)), 80);
}
