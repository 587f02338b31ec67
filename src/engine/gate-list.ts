// A step's gates without their wording, which is what a trust covers and a proof compares.
import type { Check, PlanStep } from "./plan.ts";

/**
 * The gates that a step has, under their keys in a workflow. A trust leaves folders out, since it holds in any folder.
 * An outline has a project's command by name, since a proof runs whatever that name then stands for.
 */
export function gatesOf(step: PlanStep, purpose: "trust" | "outline"): Record<string, unknown> {
  const { verify, protect, recheck, commit, approval, route, forEach, task } = step;
  const place = (folder: string | undefined): string | undefined => (purpose === "outline" ? folder : undefined);
  const commandIn = ({ use, run, folder }: Check): unknown[] =>
    use && purpose === "outline" ? [{ use }] : [run, place(folder)];
  const entriesOf = (entries: PlanStep["protect"]): unknown[] | undefined =>
    entries?.map((entry) => {
      if (typeof entry === "string") return entry;
      const { use, globs, folder, guessedFor } = entry;
      // A later release may guess other globs for the same project, and the trust must still hold.
      return guessedFor && purpose === "trust" ? { use, guessedFor } : [globs, place(folder)];
    });
  const gates = {
    verify: verify?.commands.map((check) =>
      typeof check === "string"
        ? check
        : [...commandIn(check), check.expect, check.contains, ...(check.lasting === false ? [false] : [])],
    ),
    tests: step.tests,
    protect: entriesOf(protect),
    recheck: entriesOf(recheck),
    commit,
    approval,
    type: task,
    agent: step.agent,
    read_only: step.readOnly,
    output_schema: step.outputSchema,
    max_visits: step.maxVisits,
    route,
    on_failure: step.onFailure,
    for_each: forEach && [
      forEach.list,
      forEach.steps.map((each) => [each.id, each.stage, each.next, gatesOf(each, purpose)]),
    ],
  };
  return Object.fromEntries(Object.entries(gates).filter(([, gate]) => gate));
}
