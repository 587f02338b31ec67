import { clip } from "../base/text.ts";
import { isClaimable, isServersTurn } from "../engine/due.ts";
import { ownersOf } from "../engine/ownership.ts";
import { activeWork, hasEnded, type Owner, type Run, type RunStatus } from "../engine/run.ts";
import type { RunSummary } from "../engine/summary.ts";
import { allRuns, cursorOf, type Listing, type RunFilter, type RunStore } from "../store/run-store.ts";

const INTERRUPTED_AFTER_MS = 10 * 60 * 1000;
/** A server looks for work in its folder every second. */
const UNSERVED_AFTER_MS = 3000;

/** What `only_incomplete` keeps. A failed run is among them, since it can be rewound. */
export const INCOMPLETE: RunStatus[] = ["queued", "running", "waiting", "failed"];

export type IsAlive = (owner: Owner) => boolean;

export type Revival = "resume" | "worker";

export interface RunRow
  extends Pick<RunSummary, "run_id" | "workflow" | "title" | "status" | "progress" | "cwd" | "updated_at"> {
  interrupted?: true;
}

export interface RunList {
  runs: RunRow[];
  total: number;
  next_cursor?: string;
  unreadable?: Listing["unreadable"];
  more_unreadable?: number;
}

/** Nothing is executing, and whoever should move it on has gone or is long silent. It can simply go on. */
export function isInterrupted(summary: RunSummary, isAlive: IsAlive): boolean {
  const { status, kind, updated_at, owners, unattended } = summary;
  // An agent may think for minutes, but only a server moves blocks on.
  const patienceMs = kind === "blocks" ? UNSERVED_AFTER_MS : INTERRUPTED_AFTER_MS;
  const isIdle = unattended
    ? status !== "waiting" && lacksCarrier(summary, isAlive)
    : status === "running" && Date.now() - Date.parse(updated_at) >= patienceMs;
  return isIdle && !owners.some(isAlive);
}

/** The command that moves an interrupted run on, if it is not an agent's to. Somebody must run it, so the run needs them. */
export function revivalOf(summary: RunSummary, isAlive: IsAlive): Revival | undefined {
  if (!isInterrupted(summary, isAlive)) return undefined;
  return summary.unattended ? "resume" : summary.kind === "blocks" ? "worker" : undefined;
}

/** A queued job is never among them, so a long queue is not read. */
export async function interruptedRuns(store: RunStore, filter: RunFilter, isAlive: IsAlive): Promise<RunSummary[]> {
  const read = (status: RunStatus, more?: RunFilter): Promise<RunSummary[]> | [] =>
    (filter.statuses?.includes(status) ?? true) ? allRuns(store, { ...filter, ...more, statuses: [status] }) : [];
  const found = [...(await read("queued", { queued: false })), ...(await read("running"))];
  // One that starts between the two readings is in both.
  return [...new Map(found.map((run) => [run.run_id, run])).values()].filter((run) => isInterrupted(run, isAlive));
}

/** It is unattended, and only `stepgate resume` or a worker will move it on. */
export function lacksCarrier({ status, unattended }: RunSummary, isAlive: IsAlive): boolean {
  return unattended !== undefined && !hasEnded(status) && !(unattended.carrier && isAlive(unattended.carrier));
}

/** The folder in which a server must be started, if only a server can move the run on and none has taken it up. */
export function unservedFolder(run: Run, isAlive: IsAlive): string | undefined {
  // An unattended run is its carrier's, and no server would take it.
  if (run.unattended && !run.isAttended) return undefined;
  return isLeftUndone(run, isAlive) ? run.server.cwd : undefined;
}

/** It could go on, but its carrier is at work on as many runs of its batch as it may be. */
export function awaitsTurn(run: Run, isAlive: IsAlive): boolean {
  if (!run.unattended?.batch || !run.carrier || !isAlive(run.carrier)) return false;
  const hasWork = activeWork(run).some((work) => isClaimable(work, new Date().toISOString()));
  return run.phase === "queued" || (hasWork && isLeftUndone(run, isAlive));
}

function isLeftUndone(run: Run, isAlive: IsAlive): boolean {
  const isOverdue = run.phase === "running" && Date.now() - Date.parse(run.updatedAt) >= UNSERVED_AFTER_MS;
  return isOverdue && isServersTurn(run) && !ownersOf(run).some(isAlive);
}

export function runRow(summary: RunSummary, isAlive: IsAlive): RunRow {
  const { run_id, workflow, title, status, progress, cwd, updated_at } = summary;
  return {
    run_id,
    workflow,
    title,
    status,
    interrupted: isInterrupted(summary, isAlive) || undefined,
    progress,
    cwd,
    updated_at,
  };
}

/** With fewer `rows` than the listing has, the cursor points at the first that was left out. */
export function runList({ runs, total, nextCursor, unreadable }: Listing, isAlive: IsAlive, rows = Infinity): RunList {
  const shown = runs.slice(0, rows);
  const last = shown.at(-1);
  const named = unreadable
    .slice(0, Math.min(rows, 20))
    .map(({ file, reason }) => ({ file, reason: clip(reason, 300) }));
  return {
    runs: shown.map((summary) => runRow(summary, isAlive)),
    total,
    next_cursor: last && shown.length < runs.length ? cursorOf(last) : nextCursor,
    unreadable: named.length > 0 ? named : undefined,
    more_unreadable: unreadable.length - named.length || undefined,
  };
}
