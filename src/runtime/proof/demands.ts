// What a workflow asks of the final tree, given the steps that a run did.
import { posix } from "node:path";
import { asText } from "../../base/json.ts";
import { checksOf } from "../../engine/checks.ts";
import type { Plan, PlanStep } from "../../engine/plan.ts";
import type { Demands } from "../../proof/judge.ts";
import type { LastingCheck } from "../../proof/lab.ts";
import type { StepTestimony, Testimony } from "../../proof/testimony.ts";
import { stepVariables } from "../work/command-env.ts";

export function demandsOf(
  plan: Plan,
  { run_id, folder, steps }: Pick<Testimony, "run_id" | "folder" | "steps">,
): Demands {
  const written = new Map(plan.steps.map((step) => [step.id, step]));
  const planOf = ({ id, written: inLoop }: StepTestimony): PlanStep | undefined =>
    inLoop ? written.get(inLoop.loop)?.forEach?.steps.find((step) => step.id === inLoop.id) : written.get(id);
  const [checks, gates] = [new Map<string, LastingCheck>(), new Set<string | undefined>()];
  for (const done of steps.filter(({ status, lapsed }) => status === "completed" && !lapsed)) {
    const { verify, tests } = planOf(done) ?? {};
    gates.add(tests);
    for (const { run, use, expect, lasting, contains, folder: own = "" } of checksOf({ verify })) {
      if (expect || lasting === false) continue;
      const { inputs = {}, item, output = "" } = done.given ?? {};
      const check = {
        run,
        folder: posix.join(folder, own).replace(/^\.$/, ""),
        contains,
        ...(!use && { variables: stepVariables({ run: run_id, step: done.id, inputs, item }), output: asText(output) }),
      };
      const key = JSON.stringify(check);
      if (!checks.has(key)) checks.set(key, { step: done.id, timeoutSeconds: verify?.timeoutSeconds ?? 0, ...check });
    }
  }
  return { checks: [...checks.values()], tests: gates.has("red") ? "red" : gates.has("green") ? "green" : undefined };
}
