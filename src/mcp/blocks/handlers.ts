import { JobRefused, QueueFull } from "../../runtime/jobs/jobs.ts";
import { refusalOf } from "../../runtime/receipt.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { readArguments } from "../arguments.ts";
import type { CallContext, ToolResult } from "../tool.ts";
import { executeInlineWorkflow, executeWorkflow, resumeWorkflow } from "./execution-handlers.ts";
import { cancelJob, getJobStatus, getQueueStats, listJobs } from "./job-handlers.ts";
import {
  getWorkflowInfo,
  getWorkflowSchema,
  listWorkflows,
  reloadWorkflows,
  validateWorkflowYaml,
} from "./library-handlers.ts";
import { failure, type Handler } from "./replies.ts";
import { AUTOMATION_TOOLS } from "./tools.ts";

export type AutomationToolName = keyof typeof AUTOMATION_TOOLS;

const HANDLERS: Record<AutomationToolName, Handler<never>> = {
  execute_workflow: executeWorkflow,
  execute_inline_workflow: executeInlineWorkflow,
  resume_workflow: resumeWorkflow,
  list_workflows: listWorkflows,
  get_workflow_info: getWorkflowInfo,
  get_workflow_schema: getWorkflowSchema,
  validate_workflow_yaml: validateWorkflowYaml,
  reload_workflows: reloadWorkflows,
  get_job_status: getJobStatus,
  cancel_job: cancelJob,
  list_jobs: listJobs,
  get_queue_stats: getQueueStats,
};

/** A failure is an ordinary result. Only invalid arguments and a full queue are flagged as errors. */
export async function callAutomationTool(
  runtime: Runtime,
  name: AutomationToolName,
  given: Record<string, unknown>,
  context: CallContext,
): Promise<ToolResult> {
  const { args, problem } = readArguments(AUTOMATION_TOOLS[name].inputSchema, given);
  if (problem) return { ...failure(`Invalid arguments: ${problem}`), isError: true };
  try {
    return await HANDLERS[name](runtime, args as never, context);
  } catch (error) {
    if (error instanceof JobRefused) return failure(error.message, error.details);
    if (error instanceof QueueFull) return { ...failure(error.message), isError: true };
    return failure(runtime.settings.secrets.maskText(refusalOf(error).message));
  }
}
