// Named step workflows as MCP prompts, which Claude Code offers as slash commands.
import type { Library } from "../../workflow/library.ts";
import type { Workflow } from "../../workflow/workflow.ts";

export interface Prompt {
  name: string;
  description?: string;
  arguments: { name: string; description?: string; required: boolean }[];
}

/** The plugin has commands of its own for the shipped workflows that its tools can run. */
export async function listPrompts(library: Library, isPlugin = false): Promise<Prompt[]> {
  const offered = [...(await byPromptName(library))].filter(([, { shelf }]) => !isPlugin || shelf !== "shipped");
  return offered.map(([name, { plan, inputs }]) => ({
    name,
    description: plan.description,
    // None is required here, because the agent can ask for what the user left out.
    arguments: Object.entries(inputs).map(([name, { description }]) => ({ name, description, required: false })),
  }));
}

export async function promptText(
  library: Library,
  name: string,
  inputs: Record<string, string>,
): Promise<string | undefined> {
  const workflow = (await byPromptName(library)).get(name);
  if (!workflow) return undefined;
  const declared = inputLines(workflow);
  return [
    `Call start_workflow with ${JSON.stringify({ workflow: workflow.plan.name, inputs })}, and follow its replies until the run ends.`,
    ...(declared.length > 0
      ? [
          "Its inputs are below. A slash command splits its arguments at spaces, so first complete them from what I typed, or ask me.",
          ...declared,
        ]
      : []),
  ].join("\n");
}

export function inputLines({ inputs }: Workflow): string[] {
  return Object.entries(inputs).map(
    ([input, { type, description }]) => `- ${input} (${type})${description ? `: ${description}` : ""}`,
  );
}

async function stepWorkflows(library: Library): Promise<Workflow[]> {
  return [...(await library.catalogue()).workflows.values()].filter(({ plan }) => plan.kind === "steps");
}

/** A slash command ends at the first space. Where two names then clash, the later wins, as in the library. */
async function byPromptName(library: Library): Promise<Map<string, Workflow>> {
  const workflows = await stepWorkflows(library);
  return new Map(workflows.map((workflow) => [workflow.plan.name.trim().replace(/\s+/g, "-"), workflow]));
}
