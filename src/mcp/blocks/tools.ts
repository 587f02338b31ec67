// The tools for block workflows as clients see them. Their names, arguments and results are those of workflows-mcp.
import type { Schema } from "../../support/schema.ts";
import { argumentsOf, READ_ONLY, type ToolDefinition, UNASKED } from "../tool.ts";

/** These run whatever a workflow says, so consent is left to the client. */
const RUNS_COMMANDS = { destructiveHint: true, openWorldHint: true };

const TEXT: Schema = { type: "string" };
const DOCUMENT = { ...TEXT, jsonText: true };
const INPUTS: Schema = { type: "object", jsonText: true, default: {}, description: "Values for the workflow's inputs" };
const DEBUG: Schema = {
  type: "boolean",
  default: false,
  description: "Keep the scratch folder, and write every block's details to a logfile",
};
const FORMAT: Schema = { type: "string", enum: ["json", "markdown"], default: "json" };
const JOB = argumentsOf(["job_id"], { job_id: TEXT });
const NOTHING = argumentsOf([], {});

export const AUTOMATION_TOOLS = {
  execute_workflow: {
    description:
      "Run a named block workflow on the server: commands, files, HTTP, SQL, model calls. A failed block does not fail the run, so check failed_blocks. If it pauses, call resume_workflow.",
    annotations: RUNS_COMMANDS,
    inputSchema: argumentsOf(["workflow"], {
      workflow: TEXT,
      inputs: INPUTS,
      debug: DEBUG,
      mode: {
        type: "string",
        enum: ["sync", "async"],
        default: "sync",
        description: "async queues a job; follow it with get_job_status",
      },
      timeout: { type: "integer", minimum: 1, maximum: 86_400, description: "Seconds, for async" },
    }),
  },
  execute_inline_workflow: {
    description: "Run a block workflow given as YAML text. get_workflow_schema describes the document.",
    annotations: RUNS_COMMANDS,
    inputSchema: argumentsOf(["workflow_yaml"], { workflow_yaml: DOCUMENT, inputs: INPUTS, debug: DEBUG }),
  },
  resume_workflow: {
    description: "Answer the prompt of a paused job, and wait until it ends or pauses again.",
    annotations: RUNS_COMMANDS,
    inputSchema: argumentsOf(["job_id"], { job_id: TEXT, response: { ...TEXT, default: "" }, debug: DEBUG }),
  },
  list_workflows: {
    description:
      "List the named workflows. The markdown format also describes each, and names the tool that starts it.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf([], {
      tags: { type: "array", items: TEXT, jsonText: true, default: [], description: "All must match" },
      format: FORMAT,
    }),
  },
  get_workflow_info: {
    description: "Describe a named workflow: its inputs, blocks or steps, and outputs.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf(["workflow"], { workflow: TEXT, format: FORMAT }),
  },
  get_workflow_schema: {
    description: "The JSON Schema of a workflow document, with the inputs of every block type. It is long.",
    annotations: READ_ONLY,
    inputSchema: NOTHING,
  },
  validate_workflow_yaml: {
    description: "Check a block or step workflow without running it.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf(["yaml_content"], { yaml_content: DOCUMENT }),
  },
  reload_workflows: {
    description: "Read the workflow folders again, and name each file that does not load.",
    annotations: READ_ONLY,
    inputSchema: NOTHING,
  },
  get_job_status: {
    description: "A job's status, and its outputs or error once it has ended.",
    annotations: READ_ONLY,
    inputSchema: JOB,
  },
  cancel_job: {
    description: "End a queued, running or paused job, and its commands.",
    annotations: UNASKED,
    inputSchema: JOB,
  },
  list_jobs: {
    description: "List jobs, newest first.",
    annotations: READ_ONLY,
    inputSchema: argumentsOf([], {
      status: { type: "string", enum: ["queued", "running", "paused", "completed", "failed", "cancelled"] },
      limit: { type: "integer", minimum: 1, maximum: 1000, default: 100 },
    }),
  },
  get_queue_stats: {
    description: "Counts for the job queue and for writes of JSON state.",
    annotations: READ_ONLY,
    inputSchema: NOTHING,
  },
} satisfies Record<string, ToolDefinition>;
