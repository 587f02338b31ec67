// A release ignores plan keys that it does not know, and so would pass a step without its gate. A run that uses a newer
// key is therefore stored in a newer format, which that release refuses.
import { gateEntriesOf, type PlanStep } from "./plan.ts";
import type { Origin } from "./run.ts";

/** The newest format, which is also the newest that this release reads. A new kind of event needs no new format. */
export const LATEST_FORMAT = 3;

/** The keys that format 1 has. These lists never grow. */
const FORMAT_1 = {
  plan: ["kind", "name", "description", "jumps", "steps", "outputs", "strict"],
  step: [
    ...["id", "stage", "maxAttempts", "group", "description", "instruction", "skill", "args", "interactive", "uses"],
    ...["needs", "task", "verify", "protect", "recheck", "outputSchema", "approval", "next", "maxVisits"],
  ],
  verify: ["commands", "timeoutSeconds"],
  task: ["type", "inputs", "condition", "loop", "fileOutputs", "retryDelaySeconds", "rerun"],
};

/** The oldest format that can hold a run, so that older releases go on sharing every run that they understand. */
export function formatOf({ plan, unattended }: Pick<Origin, "plan" | "unattended">): number {
  // Every plan that starts an agent has its profile.
  if (unattended || plan.agents || plan.budget) return 3;
  const { step, verify, task } = FORMAT_1;
  const isOld =
    hasOnly(plan, FORMAT_1.plan) &&
    plan.steps.every((each) => hasOnly(each, step) && hasOnly(each.verify, verify) && hasOnly(each.task, task)) &&
    plan.steps.every(hasOnlyTextEntries);
  return isOld ? 1 : 2;
}

function hasOnlyTextEntries(step: PlanStep): boolean {
  return gateEntriesOf(step).every((entry) => typeof entry === "string");
}

function hasOnly(value: object | undefined, keys: string[]): boolean {
  return Object.entries(value ?? {}).every(([key, field]) => field === undefined || keys.includes(key));
}
