// Whether anything is moving a run on. A process that dies records nothing, so this is worked out when the run is read.
import { isClaimable, isServersTurn } from "../engine/due.ts";
import { ownersOf } from "../engine/ownership.ts";
import { activeWork, hasEnded, type Owner, type Run } from "../engine/run.ts";
import { type RunSummary, summarize } from "../engine/summary.ts";

const INTERRUPTED_AFTER_MS = 10 * 60 * 1000;
/** A server looks for work in its folder every second. */
const UNSERVED_AFTER_MS = 3000;

export type IsAlive = (owner: Owner) => boolean;

export type Revival = "resume" | "worker";

export interface Standstill {
  /** Only a server can move the run on, and none has taken it up. One must be started in this folder. */
  unserved_folder?: string;
  /** The run's revision, if every process that was at work on it has gone. */
  abandoned_at?: number;
  lacks_carrier: boolean;
  /** It could go on, but as many runs of its batch are at work as --parallel allows. */
  awaits_turn: boolean;
}

/** No process is at work on it, and its agent or carrier has gone or is long silent. */
export function isInterrupted(summary: RunSummary, isAlive: IsAlive): boolean {
  const { status, kind, updated_at, owners, unattended } = summary;
  // An agent may think for minutes, but only a server moves blocks on.
  const patienceMs = kind === "blocks" ? UNSERVED_AFTER_MS : INTERRUPTED_AFTER_MS;
  const isIdle = unattended
    ? status !== "waiting" && lacksCarrier(summary, isAlive)
    : status === "running" && Date.now() - Date.parse(updated_at) >= patienceMs;
  return isIdle && !owners.some(isAlive);
}

/** The command that a person must run to move an interrupted run on. Undefined where an agent does that. */
export function revivalOf(summary: RunSummary, isAlive: IsAlive): Revival | undefined {
  if (!isInterrupted(summary, isAlive)) return undefined;
  return summary.unattended ? "resume" : summary.kind === "blocks" ? "worker" : undefined;
}

/** It is unattended, and only `stepgate resume` or a worker will move it on. */
export function lacksCarrier({ status, unattended }: RunSummary, isAlive: IsAlive): boolean {
  return unattended !== undefined && !hasEnded(status) && !(unattended.carrier && isAlive(unattended.carrier));
}

export function standstillOf(run: Run, isAlive: IsAlive): Standstill {
  const summary = summarize(run);
  const claims = activeWork(run).flatMap(({ claim }) => claim ?? []);
  return {
    // No server takes up an unattended run.
    unserved_folder: !summary.unattended && isLeftUndone(run, isAlive) ? run.server.cwd : undefined,
    abandoned_at: claims.length > 0 && !claims.some(({ owner }) => isAlive(owner)) ? run.revision : undefined,
    lacks_carrier: lacksCarrier(summary, isAlive),
    awaits_turn: awaitsTurn(run, isAlive),
  };
}

function awaitsTurn(run: Run, isAlive: IsAlive): boolean {
  if (!run.unattended?.batch || !run.carrier || !isAlive(run.carrier)) return false;
  const hasWork = activeWork(run).some((work) => isClaimable(work, new Date().toISOString()));
  return run.phase === "queued" || (hasWork && isLeftUndone(run, isAlive));
}

function isLeftUndone(run: Run, isAlive: IsAlive): boolean {
  const isOverdue = run.phase === "running" && Date.now() - Date.parse(run.updatedAt) >= UNSERVED_AFTER_MS;
  return isOverdue && isServersTurn(run) && !ownersOf(run).some(isAlive);
}
