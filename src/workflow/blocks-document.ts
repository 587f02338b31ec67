import { isJsonObject, type Json } from "../base/json.ts";
import type { Plan, PlanStep } from "../engine/plan.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Problem } from "../support/schema.ts";
import {
  checkBlocks,
  findEmptyConditions,
  findIgnoredOutputs,
  findTextConditions,
  findUnknownTypes,
} from "./blocks-checks.ts";
import { BLOCKS_SCHEMA, type BlockDocument, type BlocksDocument } from "./blocks-schema.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { InvalidDocument, type Located } from "./problems.ts";
import { PYTHON_YAML } from "./python-yaml.ts";
import { assignWaves, needsOf } from "./waves.ts";
import type { Workflow } from "./workflow.ts";
import type { YamlDocument } from "./yaml.ts";

export function compileBlocks(yaml: YamlDocument, blockTypes: readonly string[]): Workflow {
  const locate = (problems: Problem[]): Located[] => problems.map((problem) => yaml.locate(problem));
  const raw = yaml.read(PYTHON_YAML, true);
  if (isJsonObject(raw) && Array.isArray(raw.blocks) && raw.blocks.length > LIMITS.steps)
    throw new LimitExceeded("steps");
  const value = coerce(BLOCKS_SCHEMA, withVersionAsText(raw));
  const shapeProblems = findProblems(BLOCKS_SCHEMA, value, "The document");
  // An unknown key leaves the rest of the document fit to be checked.
  if (shapeProblems.some(({ message }) => !message.startsWith("Unknown key")))
    throw new InvalidDocument(locate(shapeProblems));

  const document = value as unknown as BlocksDocument;
  const { waves, problems: orderProblems } = assignWaves(document.blocks);
  const problems = [...shapeProblems, ...orderProblems, ...checkBlocks(document)];
  if (problems.length > 0) throw new InvalidDocument(locate(problems));

  const { name, description, version, author, tags, strict, budget, inputs = {}, outputs } = document;
  const steps = document.blocks
    .map((block) => planStep(block, waves.get(block.id) ?? 0))
    .sort((a, b) => a.stage - b.stage);
  const plan: Plan = {
    kind: "blocks",
    name,
    description,
    jumps: "any",
    steps,
    outputs,
    strict,
    ...(budget && { budget }),
  };
  const remarks = [...findIgnoredOutputs(document), ...findTextConditions(document), ...findEmptyConditions(raw)];
  const warnings = [...yaml.repeatedKeys, ...locate(remarks)];
  return {
    ...{ plan, inputs, version, author, tags, warnings },
    faults: locate(findUnknownTypes(document, blockTypes)),
    locate: (at, keys, message) =>
      yaml.locate({ path: ["blocks", document.blocks.findIndex(({ id }) => id === steps[at]?.id), ...keys], message }),
  };
}

function planStep(block: BlockDocument, stage: number): PlanStep {
  const { id, type, description, inputs, condition, for_each: over, rerun } = block;
  const loop = {
    sequential: block.for_each_mode === "sequential",
    maxParallel: block.max_parallel,
    continueOnError: block.continue_on_error,
  };
  return {
    id,
    stage,
    description,
    maxAttempts: block.max_attempts,
    needs: needsOf(block),
    task: {
      type,
      inputs,
      condition,
      loop: over === undefined ? undefined : { over, ...loop },
      fileOutputs: type === "Shell" ? block.outputs : undefined,
      retryDelaySeconds: block.retry_delay,
      rerun,
    },
  };
}

/** People write `version: 1.0` without quotes. */
function withVersionAsText(document: Json): Json {
  if (!isJsonObject(document) || typeof document.version !== "number") return document;
  return {
    ...document,
    version: Number.isInteger(document.version) ? document.version.toFixed(1) : String(document.version),
  };
}
