// The named workflows as they stand in this project.
import { quote } from "../base/text.ts";
import type { Settings } from "../support/settings.ts";
import { bindToProject } from "./binding.ts";
import type { BrokenFile, Library } from "./library.ts";
import { UnboundName } from "./problems.ts";
import { workflowsOfPolicy } from "./project-file.ts";
import { isTrusted, needsTrust } from "./trust.ts";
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

/** A block workflow needs none, since a person starts it, or a tool that the client asks about. */
export function trustOf({
  workflow: { plan },
  trusted,
  problem,
}: Listed): "cannot start" | "not needed" | "trusted" | "untrusted" {
  if (problem) return "cannot start";
  if (!needsTrust(plan) || (plan.kind === "blocks" && !trusted)) return "not needed";
  return trusted ? "trusted" : "untrusted";
}

/** What `trust --all` covers: the project's own workflows, and those of its policy. `left` says why any cannot be trusted. */
export async function toTrustAll(library: Library, settings: Settings): Promise<{ ready: Workflow[]; left: string[] }> {
  const { listed, broken } = await listWorkflows(library, settings);
  const named = await workflowsOfPolicy(settings);
  const own = listed.filter(({ workflow }) => workflow.shelf === "project" || named.includes(workflow.plan.name));
  const absent = named.filter((name) => !own.some(({ workflow }) => workflow.plan.name === name));
  return {
    ready: own.flatMap(({ workflow, problem }) => (!problem && needsTrust(workflow.plan) ? workflow : [])),
    left: [
      ...own.flatMap(({ problem }) => problem ?? []),
      ...broken.flatMap(({ file, reason, shelf }) => (shelf === "project" ? `${file} does not load:\n${reason}` : [])),
      ...absent.map((name) => `The policy names ${quote(name)}, and no workflow of that name loads.`),
    ],
  };
}
