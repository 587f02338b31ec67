import type { Json } from "../base/json.ts";
import { merged } from "../base/merged.ts";
import type { Command, Outcome, Settle } from "../engine/commands.ts";
import type { Plan } from "../engine/plan.ts";
import type { Secrets } from "../support/secrets.ts";

const FREE_TEXT = ["output", "outputs", "inputs", "reason", "comment", "answer", "question", "mismatch"];

/** Every command passes through here before it is decided, so no secret reaches an event. Names are left as they are. */
export function maskCommand<Value extends Command | Outcome>(value: Value, secrets: Secrets): Value {
  const entries = Object.entries(value).map(([key, field]) => {
    if (key === "outcome") return [key, maskCommand(field as Outcome, secrets)];
    if (key === "results") return [key, (field as Settle[]).map((result) => maskCommand(result, secrets))];
    // A loop's items are used again after a restart.
    if (key === "items") return [key, secrets.toReferences(field as Json)];
    return [key, FREE_TEXT.includes(key) && field !== undefined ? secrets.mask(field as Json) : field];
  });
  return Object.fromEntries(entries);
}

/** For a secret typed into the document itself. Commands and tasks get it back when they run. */
export function maskPlan(plan: Plan, secrets: Secrets): Plan {
  const mask = (text: string | undefined): string | undefined => text && secrets.maskText(text);
  const steps = plan.steps.map((step) =>
    merged(step, {
      description: mask(step.description),
      instruction: mask(step.instruction),
      args: mask(step.args),
      verify: step.verify && secrets.toReferences(step.verify),
      task: step.task && { ...step.task, inputs: secrets.toReferences(step.task.inputs) },
    }),
  );
  return { ...plan, description: mask(plan.description), steps };
}
