import type { JsonObject } from "../base/json.ts";
import type { Plan, PlanStep } from "../engine/plan.ts";
import type { Listed } from "../workflow/listing.ts";
import type { Workflow } from "../workflow/workflow.ts";

interface BlockRow extends JsonObject {
  id: string;
  type: string;
  depends_on: string[];
}

export function workflowInfo({ plan, version = "1.0", author, tags, inputs }: Workflow): object {
  return {
    name: plan.name,
    description: plan.description ?? "",
    version,
    author,
    start_with: plan.kind === "steps" ? "start_workflow" : undefined,
    total_blocks: plan.steps.length,
    blocks: blockRows(plan),
    tags,
    inputs: inputsInfo(inputs),
    outputs: nonEmpty(
      Object.entries(plan.outputs ?? {}).map(([name, output]) => [name, { description: null, ...output }]),
    ),
  };
}

export function listedInfo({ workflow: { plan, inputs }, trusted, problem }: Listed): object {
  return { name: plan.name, description: plan.description, inputs: inputsInfo(inputs), trusted, problem };
}

export function workflowMarkdown(workflow: Workflow): string {
  const { plan, inputs, tags } = workflow;
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`## ${title}\n\n${lines.join("\n")}`] : [];
  const blocks = blockRows(plan).map(
    ({ id, type, depends_on }) =>
      `- **${id}** (${type})${depends_on.length > 0 ? `, after ${depends_on.join(", ")}` : ""}`,
  );
  const declared = Object.entries(inputs).map(([name, { type, description = "", required, default: value }]) => {
    const need = value !== undefined ? `default ${JSON.stringify(value)}` : required ? "required" : "optional";
    return `- **${name}** (${type}, ${need}): ${description}`;
  });
  const outputs = Object.entries(plan.outputs ?? {}).map(([name, { type }]) => `- **${name}** (${type})`);
  return [
    `# ${plan.name}`,
    plan.description ?? [],
    tags.length > 0 ? `Tags: ${tags.join(", ")}` : [],
    `Start it with ${toolFor(plan)}.`,
    section(plan.kind === "steps" ? "Steps" : "Blocks", blocks),
    section("Inputs", declared),
    section("Outputs", outputs),
  ]
    .flat()
    .join("\n\n");
}

export function libraryMarkdown(workflows: Workflow[]): string {
  const lines = workflows.map(
    ({ plan }) => `- **${plan.name}** (${toolFor(plan)}): ${plan.description?.trim().split("\n")[0] ?? ""}`,
  );
  return `# Workflows (${workflows.length})\n\n${lines.join("\n")}`;
}

function inputsInfo(inputs: Workflow["inputs"]): object | undefined {
  return nonEmpty(
    Object.entries(inputs).map(([name, input]) => [
      name,
      { ...input, required: input.required && input.default === undefined },
    ]),
  );
}

function toolFor({ kind }: Plan): string {
  return kind === "steps" ? "start_workflow" : "execute_workflow";
}

/** A step depends on the stage before it. */
function blockRows({ steps }: Plan): BlockRow[] {
  const stages: string[][] = [];
  for (const { id, stage } of steps) stages[stage] = [...(stages[stage] ?? []), id];
  const dependencies = ({ needs, stage }: PlanStep): string[] =>
    needs?.map(({ step }) => step) ?? stages[stage - 1] ?? [];
  return steps.map((step) => ({
    id: step.id,
    type: step.task?.type ?? (step.forEach ? "Loop" : "Agent"),
    depends_on: dependencies(step),
  }));
}

function nonEmpty(entries: [string, object][]): object | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
