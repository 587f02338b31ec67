import { BLOCK_TYPES, loadBlockType } from "../../blocks/registry.ts";
import { allSteps } from "../../engine/plan.ts";
import { publicSchema } from "../../support/coerce.ts";
import { messageOf } from "../../support/errors.ts";
import type { Schema } from "../../support/schema.ts";
import { libraryMarkdown, workflowInfo, workflowMarkdown } from "../../view/workflow-info.ts";
import { BLOCKS_SCHEMA } from "../../workflow/blocks-schema.ts";
import { UnknownWorkflow } from "../../workflow/library.ts";
import { describe, InvalidDocument } from "../../workflow/problems.ts";
import { STEPS_SCHEMA } from "../../workflow/steps-schema.ts";
import { type Handler, json, workflowNames } from "./replies.ts";

const MOST_MESSAGES = 100;

type Format = { format: "json" | "markdown" };

export const listWorkflows: Handler<Format & { tags: string[] }> = async ({ library }, { tags, format }) => {
  const matching = [...(await library.catalogue()).workflows.values()]
    .filter((workflow) => tags.every((tag) => workflow.tags.includes(tag)))
    .sort((a, b) => (a.plan.name < b.plan.name ? -1 : 1));
  if (format === "markdown") return { text: libraryMarkdown(matching) };
  const workflows = matching.map(({ plan }) => plan.name);
  return { text: JSON.stringify(workflows), structured: { workflows } };
};

export const getWorkflowInfo: Handler<Format & { workflow: string }> = async (runtime, { workflow: name, format }) => {
  try {
    const workflow = await runtime.library.find(name);
    return format === "markdown" ? { text: workflowMarkdown(workflow) } : json(workflowInfo(workflow));
  } catch (error) {
    if (!(error instanceof UnknownWorkflow)) throw error;
    return format === "markdown"
      ? { text: error.message }
      : json({ error: error.message, available_workflows: await workflowNames(runtime) });
  }
};

export const getWorkflowSchema: Handler<object> = async () => {
  const types = await Promise.all(
    BLOCK_TYPES.map(async (name) => {
      const type = await loadBlockType(name);
      return [
        name,
        {
          ...type?.inputs,
          description: `${type?.description} Outputs: ${Object.keys(type?.outputs ?? {}).join(", ")}.`,
        },
      ];
    }),
  );
  const { blocks, outputs } = BLOCKS_SCHEMA.properties;
  const anything = (properties: Schema): Schema => Object.fromEntries(Object.keys(properties).map((key) => [key, {}]));
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Stepgate workflow",
    description:
      "A document has either blocks or steps. The definitions give each block type's inputs, as they must be once rendered.",
    type: "object",
    required: ["name"],
    properties: { ...anything(BLOCKS_SCHEMA.properties), blocks, outputs },
    anyOf: [{ ...BLOCKS_SCHEMA, properties: { ...BLOCKS_SCHEMA.properties, blocks: {}, outputs: {} } }, STEPS_SCHEMA],
    definitions: Object.fromEntries(types),
  };
  return json(publicSchema(schema));
};

export const validateWorkflowYaml: Handler<{ yaml_content: string }> = async (runtime, { yaml_content }) => {
  const verdict = (errors: string[], warnings: string[] = [], types: string[] = []): object => ({
    valid: errors.length === 0,
    errors: errors.slice(0, MOST_MESSAGES),
    warnings: warnings.slice(0, MOST_MESSAGES),
    block_types_used: [...new Set(types)].sort(),
  });
  try {
    const { plan, warnings, faults = [] } = await runtime.validate({ yaml: yaml_content });
    return json(
      verdict(
        faults.map(describe),
        warnings.map(describe),
        allSteps(plan).flatMap(({ task }) => task?.type ?? []),
      ),
    );
  } catch (error) {
    return json(verdict(error instanceof InvalidDocument ? error.problems.map(describe) : [messageOf(error)]));
  }
};

export const reloadWorkflows: Handler<object> = async ({ library }) => {
  const { workflows, brokenFiles } = await library.catalogue();
  const broken = brokenFiles
    .slice(0, MOST_MESSAGES)
    .map(({ file, reason }) => `\n${file} does not load: ${reason.split("\n")[0]}`);
  return json({
    status: "success",
    message: `Loaded ${workflows.size} workflows.${broken.join("")}`,
    total: workflows.size,
  });
};
