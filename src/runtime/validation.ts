// What `validate` says of a workflow beyond what loading it does, by looking at the project and the library.
import { allSteps } from "../engine/plan.ts";
import type { Settings } from "../support/settings.ts";
import { bindToProject, defaultFolderOf } from "../workflow/binding.ts";
import { type Library, notAChild } from "../workflow/library.ts";
import { type Located, UnboundName } from "../workflow/problems.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { warnOfUncovered } from "./gates/uncovered.ts";

export async function validateHere(workflow: Workflow, library: Library, settings: Settings): Promise<Workflow> {
  const faults = [...(workflow.faults ?? []), ...(await stepWorkflowsAsChildren(workflow, library))];
  const withWarnings = (valid: Workflow, more: Located[]): Workflow => ({
    ...valid,
    faults,
    warnings: [...workflow.warnings, ...more],
  });
  try {
    const bound = await bindToProject(workflow, settings);
    return withWarnings(bound, await warnOfUncovered(bound, defaultFolderOf(bound, settings)));
  } catch (error) {
    if (!(error instanceof UnboundName)) throw error;
    // The file may be meant for another project.
    return withWarnings(workflow, [{ line: 1, column: 1, message: `It cannot start here. ${error.message}` }]);
  }
}

async function stepWorkflowsAsChildren({ plan, locate }: Workflow, library: Library): Promise<Located[]> {
  const calls = allSteps(plan).flatMap(({ task }, at) =>
    task?.type === "Workflow" ? { at, name: String(task.inputs.workflow) } : [],
  );
  if (calls.length === 0) return [];
  const { workflows } = await library.catalogue();
  return calls
    .filter(({ name }) => workflows.get(name)?.plan.kind === "steps")
    .map(({ at, name }) => locate(at, ["inputs", "workflow"], notAChild(name)));
}
