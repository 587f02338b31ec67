import { CORE_SCHEMA, intCoreTag, mergeTag, type Schema } from "js-yaml";
import { isJsonObject, type Json, type JsonObject } from "../base/json.ts";
import type { Check, FileEntry, PlanStep } from "../engine/plan.ts";
import { coerce } from "../support/coerce.ts";
import { findProblems, type Path } from "../support/schema.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { keepingDigits } from "./python-yaml.ts";
import { listOf } from "./schema-parts.ts";
import { checkSteps } from "./steps-checks.ts";
import { readListPlace } from "./steps-references.ts";
import { type CheckDocument, STEPS_SCHEMA, type StepDocument, type StepsDocument } from "./steps-schema.ts";
import { findWarnings } from "./steps-warnings.ts";
import type { Workflow } from "./workflow.ts";
import { allWritten, stagesOf, stepsIn, writtenSteps } from "./written-steps.ts";
import { AS_TYPED, type YamlDocument } from "./yaml.ts";

const WITH_TYPES = CORE_SCHEMA.withTags(mergeTag);
const AS_DATA = WITH_TYPES.withTags(keepingDigits(intCoreTag));

export async function compileSteps(yaml: YamlDocument, blockTypes: readonly string[]): Promise<Workflow> {
  const raw = yaml.read(AS_TYPED);
  if (stepsIn(raw).flatMap((step) => [step, ...stepsIn(step)]).length > LIMITS.steps) throw new LimitExceeded("steps");
  const value = coerce(STEPS_SCHEMA, withFreeFormTypes(raw, yaml));
  const shapeProblems = findProblems(STEPS_SCHEMA, value, "The document");
  const written = writtenSteps(value, shapeProblems);
  const problems = [...shapeProblems, ...(await checkSteps(value, written, blockTypes))];
  const located = [...problems.map((problem) => yaml.locate(problem)), ...yaml.droppedNegations];
  if (located.length > 0) throw yaml.invalid(located);

  const document = value as unknown as StepsDocument;
  const { name, description, jumps, version, author, inputs = {} } = document;
  const all = allWritten(written);
  return {
    plan: {
      kind: "steps",
      name,
      description,
      jumps,
      checkpoints: document.checkpoints === false ? false : undefined,
      steps: planSteps(document.steps),
      ...(document.budget && { budget: document.budget }),
    },
    inputs,
    version,
    author,
    tags: listOf(document.tags) ?? [],
    tools: listOf(document.tools),
    includes: new Map(
      all.flatMap(({ step }, at) => (step.include ? [[at, { name: step.include, given: step.with ?? {} }]] : [])),
    ),
    warnings: findWarnings(written, Object.keys(inputs)).map((problem) => yaml.locate(problem)),
    locate: (at, keys, message) => yaml.locate({ path: [...(all[at]?.path ?? []), ...keys], message }),
  };
}

function planSteps(steps: StepDocument[]): PlanStep[] {
  const stages = stagesOf(steps);
  return steps.map((step, at) => planStep(step, stages[at] ?? 0));
}

function planStep(step: StepDocument, stage: number): PlanStep {
  const { id, description, instruction, skill, args, approval, type, route, agent } = step;
  const commands = listOf(step.verify)?.map(planCheck);
  const protect = listOf(step.protect)?.map(planFiles);
  const list = step.for_each === undefined ? undefined : readListPlace(step.for_each);
  return {
    id,
    stage,
    maxAttempts: step.max_attempts ?? (commands || step.tests || protect || step.read_only || step.commit ? 3 : 1),
    group: step.group || undefined,
    description,
    instruction,
    skill,
    args,
    interactive: step.interactive ?? (skill === undefined ? undefined : true),
    uses: listOf(step.uses),
    verify: commands && { commands, timeoutSeconds: step.verify_timeout ?? 600 },
    ...(step.tests && { tests: step.tests, testsTimeoutSeconds: step.verify_timeout }),
    protect,
    recheck: listOf(step.recheck)?.map(planFiles),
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
    ...(agent && (typeof agent === "string" ? { agent } : { agent: agent.use, isAgentOptional: agent.optional })),
    ...(route && { route: { key: route.key, pass: listOf(route.pass) ?? [], to: route.to ?? {} } }),
    ...(step.may_end && { mayEnd: true }),
    ...(step.on_failure && { onFailure: step.on_failure }),
    ...(list && { forEach: { list, steps: planSteps(step.steps ?? []) } }),
  };
}

function planCheck(check: string | CheckDocument): string | Check {
  if (typeof check === "string") return check;
  const { run = "", use, expect, contains, message, lasting } = check;
  return {
    run,
    use,
    expect: expect === "failure" ? expect : undefined,
    contains,
    message,
    ...(lasting === false && { lasting }),
  };
}

function planFiles(entry: string | { use: string }): FileEntry {
  return typeof entry === "string" ? entry : { use: entry.use, globs: [] };
}

/** Where our schema cannot say what a scalar is, YAML's own typing decides. */
function withFreeFormTypes(raw: Json, yaml: YamlDocument): Json {
  if (!isJsonObject(raw)) return raw;
  const readerOf = (dialect: Schema): ((...path: Path) => Json) => {
    let typed: Json | undefined;
    return (...path) => {
      typed ??= yaml.read(dialect);
      return path.reduce<Json>((value, key) => (value as JsonObject | null)?.[key] ?? null, typed);
    };
  };
  // A JSON Schema's numbers must stay numbers, however long.
  const [typedAt, schemaAt] = [readerOf(AS_DATA), readerOf(WITH_TYPES)];
  /** A lone scalar stays as typed, until it is read as its input's type. */
  const inputAt = (value: Json | undefined, ...path: Path): Json =>
    typeof value === "string" ? value : typedAt(...path);
  const typedSteps = (outer: JsonObject, at: Path): JsonObject => {
    const steps = stepsIn(outer).map((step, index) =>
      isJsonObject(step) ? typedStep(step, [...at, "steps", index]) : step,
    );
    return steps.length > 0 ? { ...outer, steps } : outer;
  };
  const typedStep = (given: JsonObject, at: Path): JsonObject => {
    const step = { ...typedSteps(given, at) };
    if (step.output_schema) step.output_schema = schemaAt(...at, "output_schema");
    if (isJsonObject(step.with))
      step.with = Object.fromEntries(
        Object.entries(step.with).map(([name, value]) => [name, inputAt(value, ...at, "with", name)]),
      );
    if (!step.inputs) return step;
    const inputs = typedAt(...at, "inputs");
    // `command: true` names a program.
    const command = isJsonObject(step.inputs) && step.inputs.command;
    return { ...step, inputs: command && isJsonObject(inputs) ? { ...inputs, command } : inputs };
  };
  const inputs = Object.entries(isJsonObject(raw.inputs) ? raw.inputs : {}).map(([name, input]) => {
    const hasDefault = isJsonObject(input) && input.default !== undefined;
    return [
      name,
      hasDefault ? { ...input, default: inputAt(input.default, "inputs", name, "default") } : (input ?? {}),
    ];
  });
  return { ...typedSteps(raw, []), ...(inputs.length > 0 && { inputs: Object.fromEntries(inputs) }) };
}
