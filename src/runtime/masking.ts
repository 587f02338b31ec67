import type { Json, JsonObject } from "../base/json.ts";
import { merged } from "../base/merged.ts";
import type { Profile } from "../engine/agents.ts";
import type { Command, Outcome } from "../engine/commands.ts";
import { mapSteps, type Plan, type PlanStep, type Task } from "../engine/plan.ts";
import type { Run } from "../engine/run.ts";
import type { FolderCommand, Suite } from "../proof/suite.ts";
import type { Secrets } from "../support/secrets.ts";
import type { Settings } from "../support/settings.ts";

const FREE_TEXT = [
  "output",
  "outputs",
  "inputs",
  "reason",
  "comment",
  "answer",
  "question",
  "mismatch",
  "obstacle",
  "call",
];

/** Every command passes through here before it is decided, so no secret reaches an event. Names are left as they are. */
export function maskCommand<Value extends Command | Outcome>(value: Value, secrets: Secrets): Value {
  const entries = Object.entries(value).map(([key, field]) => {
    if (key === "outcome") return [key, maskCommand(field as Outcome, secrets)];
    // A loop's items are needed again after a restart, so they keep references and not masks.
    if (key === "items") return [key, secrets.toReferences(field as Json)];
    return [key, FREE_TEXT.includes(key) && field !== undefined ? secrets.mask(field as Json) : field];
  });
  return Object.fromEntries(entries);
}

/** Masks secrets that were typed into the document. Commands keep a reference, which is filled in when they run. */
export function maskPlan(plan: Plan, secrets: Secrets): Plan {
  const mask = (text: string | undefined): string | undefined => text && secrets.maskText(text);
  const refer = <Value extends Json>(value: Value): Value => secrets.toReferences(value);
  const steps = mapSteps(plan.steps, (step) =>
    merged(step, {
      description: mask(step.description),
      instruction: mask(step.instruction),
      args: mask(step.args),
      outputSchema: step.outputSchema && refer(step.outputSchema),
      verify: step.verify && (refer(step.verify as JsonObject) as PlanStep["verify"]),
      with: step.with && secrets.mask(step.with),
      task: step.task && mapTemplates(step.task, refer),
    }),
  );
  const outputs = Object.entries(plan.outputs ?? {}).map(([name, output]) => [
    name,
    { ...output, value: refer(output.value), description: mask(output.description) },
  ]);
  const masked = { description: mask(plan.description), steps, outputs: plan.outputs && Object.fromEntries(outputs) };
  const { agents, suite } = plan;
  return {
    ...plan,
    ...masked,
    ...(agents && { agents: refer(agents as never) }),
    ...(suite && { suite: maskSuite(suite, secrets) }),
  };
}

export function maskSuite(suite: Suite, secrets: Secrets): Suite {
  const refer = (command: FolderCommand): FolderCommand => ({ ...command, run: secrets.toReferences(command.run) });
  return { ...suite, test: refer(suite.test), setup: suite.setup && refer(suite.setup) };
}

/** What to mask in the output of a run's checks and agents, including the values in any `.env` that it copies. */
export async function credentialsOf({ unattended, plan, repository }: Run, settings: Settings): Promise<Secrets> {
  const copy = unattended?.worktree?.copy ?? plan.suite?.copy;
  const checkout = unattended?.worktree?.checkout ?? repository?.worktree;
  if (!checkout || !copy?.globs.length) return settings.secrets.withCredentials();
  const { copiedBy } = await import("../checks/copied.ts");
  return settings.secrets.withCredentials((await copiedBy({ checkout, setup: { copy }, settings })).values);
}

export function restoreProfile(profile: Profile, secrets: Secrets): Profile {
  return secrets.restore(profile as never);
}

export function restoreTask(task: Task, secrets: Secrets): Task {
  return mapTemplates(task, (value) => secrets.restore(value));
}

function mapTemplates(task: Task, change: <Value extends Json>(value: Value) => Value): Task {
  const { inputs, condition, loop, fileOutputs } = task;
  const paths = Object.entries(fileOutputs ?? {}).map(([name, file]) => [name, { ...file, path: change(file.path) }]);
  return {
    ...task,
    inputs: change(inputs),
    condition: condition && change(condition),
    loop: loop && { ...loop, over: change(loop.over) },
    fileOutputs: fileOutputs && Object.fromEntries(paths),
  };
}
