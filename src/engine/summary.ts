import { clip } from "../base/text.ts";
import type { Amounts } from "./amounts.ts";
import { agentsSince } from "./budget.ts";
import { needsServer } from "./due.ts";
import { isUnexpectedFailure } from "./flow.ts";
import { currentLoop } from "./loops.ts";
import { ownersOf } from "./ownership.ts";
import type { Plan } from "./plan.ts";
import {
  hasEnded,
  type Instant,
  type Issue,
  needsPerson,
  type Owner,
  type Run,
  type RunStatus,
  statusOf,
} from "./run.ts";
import { endingsOf, treesOf } from "./testimony.ts";

const LONGEST_LABEL = 300;

/** What a listing needs to know of a run. It is stored, so a key may be added but never renamed. */
export interface RunSummary {
  run_id: string;
  kind: Plan["kind"];
  workflow: string;
  title?: string;
  issue?: Issue;
  status: RunStatus;
  progress: Progress;
  /** How many blocks have failed, and were not expected to. The run goes on, and completes, all the same. */
  failed_blocks?: number;
  cwd: string;
  created_at: Instant;
  updated_at: Instant;
  started_at?: Instant;
  ended_at?: Instant;
  reason?: string;
  /** It is cancelled because its agent found that the task should not be done. */
  declined?: true;
  revision: number;
  /** Something waits for a person, though other steps may be running. */
  needs_person: boolean;
  /** It is queued, has a task under way or to come, or has children to cancel. */
  needs_server: boolean;
  /** The processes that hold claims, or wait to make a retry. */
  owners: Owner[];
  server: Run["server"];
  /** A run is a job if it was queued, or once it has paused. */
  job?: { queued: boolean; timeout_seconds?: number };
  parent?: string;
  /** The code that it ended on, each time that it did. */
  trees?: string[];
  patches?: string[];
  read_only?: boolean;
  spent?: Amounts;
  /** When each of its agents that is at work began. */
  agents_since?: Instant[];
  /** Absent once a person's own agent has taken it over. */
  unattended?: { carrier?: Owner };
  batch?: string;
  branch?: string;
  git_folder?: string;
  /** The first run of the change that it follows up. */
  follows?: string;
  landed_at?: Instant;
}

export interface Progress {
  done: number;
  total: number;
}

/** A loop's own step counts as done only once its items are. */
export function progressOf(run: Run): Progress {
  return { done: run.done - (currentLoop(run) ? 1 : 0), total: run.steps.length };
}

/** Somebody may still have to act on it, so hooks and servers must be able to find it. */
export function isUnfinished({ status, needs_server }: Pick<RunSummary, "status" | "needs_server">): boolean {
  return !hasEnded(status) || needs_server;
}

export function isBusy({ needs_server, owners }: RunSummary): boolean {
  return needs_server || owners.length > 0;
}

/** The folder that a person knows it by. A run with a worktree of its own belongs to the one that it was started in. */
export function folderOf({ branch, server, cwd }: RunSummary): string {
  return branch === undefined ? cwd : server.cwd;
}

/** What a search looks through, in lower case. Nobody types the separator, so no match spans two of its parts. */
export function searchTextOf(summary: RunSummary): string {
  const { run_id, workflow, title, cwd, branch } = summary;
  return [run_id, workflow, title, cwd, ...(branch ? [folderOf(summary), branch] : [])].join("\x1f").toLowerCase();
}

export function summarize(run: Run): RunSummary {
  const finals = endingsOf(run).flatMap(({ code }) => code?.final ?? []);
  const since = agentsSince(run);
  const failed = run.plan.kind === "blocks" ? run.steps.filter((step) => isUnexpectedFailure(run, step)) : [];
  const isJob = run.plan.kind === "blocks" && (run.job || run.hasPaused);
  return {
    run_id: run.id,
    kind: run.plan.kind,
    workflow: clip(run.plan.name, LONGEST_LABEL),
    title: run.title && clip(run.title, LONGEST_LABEL),
    issue: run.issue,
    status: statusOf(run),
    progress: progressOf(run),
    failed_blocks: failed.length || undefined,
    cwd: run.cwd,
    created_at: run.createdAt,
    updated_at: run.updatedAt,
    started_at: run.startedAt,
    ended_at: run.ending?.at,
    reason: run.ending?.reason && clip(run.ending.reason, LONGEST_LABEL),
    declined: run.ending?.declined,
    revision: run.revision,
    needs_person: needsPerson(run),
    needs_server: needsServer(run),
    owners: ownersOf(run),
    server: run.server,
    job: isJob ? { queued: Boolean(run.job), timeout_seconds: run.job?.timeoutSeconds } : undefined,
    parent: run.parent?.run,
    trees: finals.length > 0 ? finals.flatMap(treesOf) : undefined,
    patches: finals.some(({ patches }) => patches) ? finals.flatMap(({ patches = [] }) => patches) : undefined,
    read_only: run.isFromLaterRelease,
    spent: run.spent,
    agents_since: since.length > 0 ? since : undefined,
    unattended: run.unattended && !run.isAttended ? { carrier: run.carrier } : undefined,
    batch: run.unattended?.batch?.id,
    git_folder: run.repository?.gitFolder,
    follows: run.follows?.first,
    landed_at: run.landing?.last?.kind === "landed" ? run.landing.last.at : undefined,
    branch: run.unattended?.worktree?.branch,
  };
}
