import type { Run } from "../../engine/run.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { CallContext, ToolResult } from "../tool.ts";

export type Handler<Args> = (runtime: Runtime, args: Args, context: CallContext) => Promise<ToolResult>;

/** Programs read the text, so it has exactly the promised keys. The model is shown the structure, which may add to them. */
export function json(result: object, additions: object = {}): ToolResult {
  return { text: JSON.stringify(result), structured: { ...result, ...additions } };
}

export function failure(error: string, details: object = {}): ToolResult {
  return json({ status: "failure", error, ...details });
}

/** Hands a job's run to `use`. The run of a step workflow is turned away, so that these tools are no way round a gate. */
export async function withJob(
  runtime: Runtime,
  job_id: string,
  stepTool: string,
  use: (run: Run) => Promise<ToolResult>,
): Promise<ToolResult> {
  const { run } = await runtime.read(job_id);
  if (!run) return failure("Job not found", { job_id, message: "Call list_jobs to see the jobs that there are." });
  if (run.plan.kind === "steps")
    return failure(`This is a run of a step workflow. Use ${stepTool}.`, {
      job_id,
      message: `Call ${stepTool} with it as run_id.`,
    });
  if (run.parent)
    return failure("This is a child of another run.", { job_id, message: `Use the job_id ${run.parent.root}.` });
  return use(run);
}

export async function workflowNames({ library }: Runtime): Promise<string[]> {
  return [...(await library.catalogue()).workflows.keys()].sort();
}
