import type { JsonObject } from "../../base/json.ts";
import { clip } from "../../base/text.ts";
import { writeDebugLog } from "../../runtime/jobs/debug-log.ts";
import type { Receipt } from "../../runtime/receipt.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { failedBlocks, runResult } from "../../view/job.ts";
import { UnknownWorkflow } from "../../workflow/library.ts";
import type { ToolResult } from "../tool.ts";
import { failure, type Handler, json, workflowNames } from "./replies.ts";

interface RunArguments {
  inputs: JsonObject;
  debug: boolean;
}

export const executeWorkflow: Handler<
  RunArguments & { workflow: string; mode: "sync" | "async"; timeout?: number }
> = async (runtime, args, context) => {
  const { workflow: name, inputs, debug, mode, timeout = runtime.settings.automation.jobTimeoutSeconds } = args;
  const found = await runtime.library
    .find(name)
    .catch((error) => (error instanceof UnknownWorkflow ? error : Promise.reject(error)));
  const jobs = await runtime.jobs();
  if (mode === "sync") {
    if (found instanceof UnknownWorkflow)
      return failure(found.message, { available_workflows: await workflowNames(runtime) });
    return resultReply(runtime, await jobs.execute(found, inputs, debug, context), debug);
  }
  const run = await (found instanceof UnknownWorkflow
    ? jobs.submitFailed(clip(name, 200), found.message, timeout)
    : jobs.submit(found, inputs, debug, timeout));
  return json({
    job_id: run.id,
    workflow: run.plan.name,
    status: "queued",
    timeout,
    message: "Queued. Follow it with get_job_status.",
  });
};

export const executeInlineWorkflow: Handler<RunArguments & { workflow_yaml: string }> = async (
  runtime,
  { workflow_yaml, inputs, debug },
  context,
) => {
  const workflow = await runtime.load({ yaml: workflow_yaml });
  return resultReply(runtime, await (await runtime.jobs()).execute(workflow, inputs, debug, context), debug);
};

export const resumeWorkflow: Handler<{ job_id: string; response: string; debug: boolean }> = async (
  runtime,
  { job_id, response, debug },
  context,
) => resultReply(runtime, await (await runtime.jobs()).resume(job_id, response, context), debug);

async function resultReply(runtime: Runtime, { run, refusal }: Receipt, debug: boolean): Promise<ToolResult> {
  if (refusal) return failure(refusal.message, { message: "Call get_job_status to see where the job stands." });
  const result = runResult(run);
  const logfile = debug ? writeDebugLog(run, result.status, runtime.settings) : undefined;
  return json({ ...result, logfile }, { job_id: run.id, ...failedBlocks(run) });
}
