import { clip } from "../base/text.ts";
import type { Plan } from "./plan.ts";
import { activeWork, awaitsOutputs, type Instant, type Owner, type Run, type RunStatus, statusOf } from "./run.ts";

const LONGEST_LABEL = 300;

/** What a listing needs to know of a run. It is stored, so its keys follow the same rule as events. */
export interface RunSummary {
  run_id: string;
  kind: Plan["kind"];
  workflow: string;
  title?: string;
  status: RunStatus;
  progress: Progress;
  cwd: string;
  created_at: Instant;
  updated_at: Instant;
  started_at?: Instant;
  ended_at?: Instant;
  reason?: string;
  revision: number;
  /** Something waits for a person, though other steps may be running. */
  needs_person: boolean;
  /** A task is under way or ready, or the run is queued. */
  needs_server: boolean;
  /** The processes that hold claims. */
  owners: Owner[];
  server: Run["server"];
  /** A run is a job if it was queued, or once it has paused. */
  job?: { queued: boolean; timeout_seconds?: number };
  parent?: string;
  read_only?: boolean;
}

export interface Progress {
  done: number;
  total: number;
}

export function progressOf({ done, steps }: Run): Progress {
  return { done, total: steps.length };
}

export function needsServer(run: Run): boolean {
  const hasTask = activeWork(run).some(({ plan, status }) => plan.task && status === "running");
  return hasTask || run.phase === "queued" || awaitsOutputs(run);
}

export function summarize(run: Run): RunSummary {
  const work = activeWork(run);
  const owners = new Map(work.flatMap(({ claim }) => (claim ? [[claim.owner.worker, claim.owner]] : [])));
  const isJob = run.plan.kind === "blocks" && (run.job || run.hasPaused);
  return {
    run_id: run.id,
    kind: run.plan.kind,
    workflow: clip(run.plan.name, LONGEST_LABEL),
    title: run.title && clip(run.title, LONGEST_LABEL),
    status: statusOf(run),
    progress: progressOf(run),
    cwd: run.cwd,
    created_at: run.createdAt,
    updated_at: run.updatedAt,
    started_at: run.startedAt,
    ended_at: run.ending?.at,
    reason: run.ending?.reason && clip(run.ending.reason, LONGEST_LABEL),
    revision: run.revision,
    needs_person: work.some(({ status }) => status === "waiting"),
    needs_server: needsServer(run),
    owners: [...owners.values()],
    server: run.server,
    job: isJob ? { queued: Boolean(run.job), timeout_seconds: run.job?.timeoutSeconds } : undefined,
    parent: run.parent?.run,
    read_only: run.readOnly,
  };
}
