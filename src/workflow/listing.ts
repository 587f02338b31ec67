// The named workflows as they stand in this project.
import type { Settings } from "../support/settings.ts";
import { bindToProject } from "./binding.ts";
import type { BrokenFile, Library } from "./library.ts";
import { UnboundName } from "./problems.ts";
import { isTrusted } from "./trust.ts";
import type { Workflow } from "./workflow.ts";

export interface Listed {
  /** Bound to the project, unless there is a `problem`. */
  workflow: Workflow;
  trusted: boolean;
  /** Why it cannot start here, trusted or not. */
  problem?: string;
}

/** By name. */
export async function listWorkflows(
  library: Library,
  settings: Settings,
): Promise<{ listed: Listed[]; broken: BrokenFile[] }> {
  const { workflows, brokenFiles } = await library.catalogue();
  const listed: Listed[] = [];
  for (const name of [...workflows.keys()].sort()) {
    const written = workflows.get(name) as Workflow;
    try {
      const workflow = await bindToProject(written, settings);
      listed.push({ workflow, trusted: isTrusted(workflow, settings) });
    } catch (error) {
      if (!(error instanceof UnboundName)) throw error;
      listed.push({ workflow: written, trusted: false, problem: error.message });
    }
  }
  return { listed, broken: brokenFiles };
}
