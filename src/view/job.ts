// A run of a block workflow, in the shapes that the automation tools promise.
import type { JsonObject } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { describeHold } from "../engine/guidance.ts";
import { activeWork, firstAsking, type Run, statusOf } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";

const MOST_FAILED_BLOCKS = 50;

/** Programs compare a success with a fixed value, so it gets no other keys. */
export function runResult(run: Run): JsonObject & { status: string } {
  const status = statusOf(run);
  if (status === "completed") return { status: "success", outputs: run.ending?.outputs ?? {} };
  if (status === "waiting") return { status: "paused", ...pauseOf(run), job_id: run.id };
  if (status === "failed" || status === "cancelled") return { status: "failure", error: errorOf(run) };
  return { status, job_id: run.id, message: "The run goes on. Follow it with get_job_status." };
}

/** A failed block does not fail its run, so without this nobody would see it. */
export function failedBlocks({ steps }: Run): JsonObject {
  const failed = steps.filter(({ status }) => status === "failed").slice(0, MOST_FAILED_BLOCKS);
  return failed.length > 0
    ? { failed_blocks: failed.map(({ plan, reason = "" }) => ({ id: plan.id, message: clip(reason, 500) })) }
    : {};
}

export function jobRow(summary: RunSummary): JsonObject {
  return {
    id: summary.run_id,
    workflow: summary.workflow,
    status: summary.status === "waiting" ? "paused" : summary.status,
    timeout: summary.job?.timeout_seconds ?? null,
    created_at: summary.created_at,
    started_at: summary.started_at ?? null,
    completed_at: summary.ended_at ?? null,
  };
}

export function jobOutcome(run: Run): JsonObject {
  return {
    outputs: run.ending?.outputs ?? null,
    error: run.phase === "failed" || run.phase === "cancelled" ? errorOf(run) : null,
    ...(statusOf(run) === "waiting" && pauseOf(run)),
  };
}

function pauseOf(run: Run): JsonObject {
  const held = firstAsking(run) ? undefined : activeWork(run).find(({ obstacle }) => obstacle);
  if (held) return { prompt: "", message: `Paused. ${describeHold(run, held)}` };
  return {
    prompt: firstAsking(run)?.question?.text ?? "",
    message: `Paused. Call resume_workflow with job_id "${run.id}" and your response.`,
  };
}

function errorOf({ phase, ending }: Run): string {
  return phase === "cancelled" ? `The run was cancelled. ${ending?.reason ?? ""}`.trim() : (ending?.reason ?? "");
}
