import { CORE_SCHEMA, FAILSAFE_SCHEMA, mergeTag, nullCoreTag } from "js-yaml";
import { isJsonObject, type Json, type JsonObject } from "../base/json.ts";
import type { PlanStep } from "../engine/plan.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems } from "../support/schema.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { checkSteps, findWarnings, listOf } from "./steps-checks.ts";
import { STEPS_SCHEMA, type StepDocument, type StepsDocument } from "./steps-schema.ts";
import type { Workflow } from "./workflow.ts";
import type { YamlDocument } from "./yaml.ts";

/** Every scalar stays as typed, so `args: 1.10` is not 1.1. The schema then says which ones are numbers. */
const AS_TYPED = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);
const WITH_TYPES = CORE_SCHEMA.withTags(mergeTag);

export async function compileSteps(yaml: YamlDocument, blockTypes: readonly string[]): Promise<Workflow> {
  const raw = yaml.read(AS_TYPED);
  if (stepsIn(raw).length > LIMITS.steps) throw new LimitExceeded("steps");
  const value = coerce(
    STEPS_SCHEMA,
    withFreeFormTypes(raw, () => yaml.read(WITH_TYPES)),
  );
  const shapeProblems = findProblems(STEPS_SCHEMA, value, "The document");
  const problems = [...shapeProblems, ...(await checkSteps(value, shapeProblems, blockTypes))];
  const located = [...problems.map((problem) => yaml.locate(problem)), ...yaml.droppedNegations];
  if (located.length > 0) throw yaml.invalid(located);

  const document = value as unknown as StepsDocument;
  const { name, description, jumps, version, author, inputs = {} } = document;
  let stage = -1;
  const steps = document.steps.map((step, at) => {
    if (!step.group || step.group !== document.steps[at - 1]?.group) stage += 1;
    return planStep(step, stage);
  });
  const warnings = findWarnings(document).map((problem) => yaml.locate(problem));
  return {
    plan: {
      kind: "steps",
      name,
      description,
      jumps,
      checkpoints: document.checkpoints === false ? false : undefined,
      steps,
    },
    inputs,
    version,
    author,
    tags: listOf(document.tags) ?? [],
    warnings,
    locate: (step, key, message) => yaml.locate({ path: ["steps", step, key], message }),
  };
}

function planStep(step: StepDocument, stage: number): PlanStep {
  const { id, description, instruction, skill, args, approval, type } = step;
  const filled = (list: string[] | undefined): string[] | undefined => (list?.length ? list : undefined);
  const commands = filled(listOf(step.verify));
  const protect = filled(listOf(step.protect));
  return {
    id,
    stage,
    maxAttempts: step.max_attempts ?? (commands || protect || step.read_only || step.commit ? 3 : 1),
    group: step.group || undefined,
    description,
    instruction,
    skill,
    args,
    interactive: step.interactive ?? (skill === undefined ? undefined : true),
    uses: listOf(step.uses),
    verify: commands && { commands, timeoutSeconds: step.verify_timeout ?? 600 },
    protect,
    recheck: filled(listOf(step.recheck)),
    readOnly: step.read_only || undefined,
    commit: step.commit || undefined,
    outputSchema: step.output_schema,
    approval,
    next: listOf(step.next),
    maxVisits: step.max_visits,
    task:
      type === undefined
        ? undefined
        : { type, inputs: step.inputs ?? {}, retryDelaySeconds: step.retry_delay, rerun: step.rerun },
  };
}

/** Where our schema cannot say what a scalar is, YAML's own typing decides. */
function withFreeFormTypes(raw: Json, readTyped: () => Json): Json {
  if (!isJsonObject(raw)) return raw;
  let typed: Json | undefined;
  const typedAt = (...path: (string | number)[]): Json => {
    typed ??= readTyped();
    return path.reduce<Json>((value, key) => (value as JsonObject | null)?.[key] ?? null, typed);
  };
  const steps = stepsIn(raw).map((step, at) => {
    if (!isJsonObject(step) || !(step.output_schema || step.inputs)) return step;
    const inputs = typedAt("steps", at, "inputs");
    // `command: true` names a program.
    const command = isJsonObject(step.inputs) && step.inputs.command;
    const asRun = command && isJsonObject(inputs) ? { ...inputs, command } : inputs;
    return { ...step, output_schema: typedAt("steps", at, "output_schema"), inputs: asRun };
  });
  const inputs = Object.entries(isJsonObject(raw.inputs) ? raw.inputs : {}).map(([name, input]) => {
    const isCollection = isJsonObject(input) && typeof input.default === "object";
    return [name, isCollection ? { ...input, default: typedAt("inputs", name, "default") } : (input ?? {})];
  });
  return {
    ...raw,
    ...(steps.length > 0 && { steps }),
    ...(inputs.length > 0 && { inputs: Object.fromEntries(inputs) }),
  };
}

function stepsIn(document: Json): Json[] {
  return isJsonObject(document) && Array.isArray(document.steps) ? document.steps : [];
}
