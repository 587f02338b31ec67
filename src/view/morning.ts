// A run as a person finds it in the morning: its branch, its proof, its cost, and what it needs of them.

import { headlineOf } from "../base/text.ts";
import { keptBranchOf } from "../engine/ended.ts";
import type { LandingGoal } from "../engine/landing.ts";
import { activeWork, type Run, type Work } from "../engine/run.ts";
import { type RunSummary, summarize } from "../engine/summary.ts";
import { type Cost, costView } from "./agents.ts";
import { type RunRow, runRow } from "./listing.ts";
import { type IsAlive, lacksCarrier } from "./liveness.ts";
import type { Standing } from "./standing.ts";

export interface Need {
  /** `mend` means `land --agent`, and `merge` means merging its pull request. `look` means that no one command helps. */
  to:
    | "approve"
    | "answer"
    | "retry"
    | "budget"
    | "resume"
    | "rewind"
    | "prove"
    | "land"
    | "pr"
    | "mend"
    | "merge"
    | "look";
  /** The step, the reason or the address that goes with it. */
  detail?: string;
}

export interface MorningRow extends RunRow, Pick<RunSummary, "declined" | "reason" | "issue" | "follows"> {
  branch: string | null;
  proved: boolean;
  /** Absent until it has completed. */
  proof?: Standing["state"];
  tests_shown: number;
  cost: Cost;
  needs: Need | null;
  /** What a process is doing with it now. */
  landing?: LandingGoal;
  landed?: { onto: string; commit: string };
  pull_request?: string;
}

export interface Morning {
  run: Run;
  /** The first run of the same change, and the follow-up that is at work on it. */
  first: Run;
  underWay?: Run;
  standing: Standing;
}

export function morningRow(morning: Morning, isAlive: IsAlive): MorningRow {
  const { run, first, standing } = morning;
  const summary = summarize(run);
  const { declined, reason, issue, follows } = summary;
  const { claim, last, url } = (run.phase === "completed" && first.landing) || {};
  const landing = claim && isAlive(claim.owner) ? claim.goal : undefined;
  const isOvertaken = run.phase === "failed" && run.id !== first.id && !wasLastAskedFor(run, first);
  return {
    ...runRow(summary, isAlive),
    ...{ declined, reason, issue, follows, landing, pull_request: url },
    branch: keptBranchOf(run) ?? null,
    proved: standing.state === "proved",
    proof: standing.state === "unfinished" ? undefined : standing.state,
    tests_shown: ("tests" in standing && standing.tests?.shown.length) || 0,
    cost: costView(run.spent),
    needs: (!landing && !isOvertaken && (needOfRun(run, summary, isAlive) ?? needOfChange(morning))) || null,
    landed: last?.kind === "landed" ? { onto: last.onto, commit: last.commit } : undefined,
  };
}

/** A failed follow-up needs nothing once the person has gone on to ask for something else. */
export function wasLastAskedFor({ id }: Run, { landing }: Run): boolean {
  return landing?.last?.kind === "followedUp" && landing.last.run === id;
}

function needOfRun(run: Run, summary: RunSummary, isAlive: IsAlive): Need | undefined {
  const waiting = activeWork(run).find(({ status }) => status === "waiting");
  if (waiting) return needOfWork(waiting);
  if (run.phase === "failed") return { to: "rewind", detail: headlineOf(summary.reason ?? "") };
  return lacksCarrier(summary, isAlive) ? { to: "resume" } : undefined;
}

function needOfWork({ plan, question, obstacle }: Work): Need {
  if (obstacle) return { to: obstacle.cause === "budget" ? "budget" : "retry", detail: headlineOf(obstacle.reason) };
  return { to: question ? "answer" : "approve", detail: plan.id };
}

/** Only the first run of a change says what the change needs. */
function needOfChange({ run, first, underWay, standing }: Morning): Need | undefined {
  const last = first.landing?.last;
  if (run.id !== first.id || underWay || !run.unattended?.worktree || last?.kind === "landed") return undefined;
  if (!("missing" in standing)) return undefined;
  if (last?.kind === "setAside" && last.goal !== "revise")
    return { to: last.misfit ? "mend" : "look", detail: headlineOf(last.reason) };
  if (last?.kind === "pushed")
    return last.url ? { to: "merge", detail: last.url } : { to: "look", detail: last.reason };
  if (standing.state === "proved") return { to: first.landing?.url ? "pr" : "land" };
  if (standing.state === "unchecked") return { to: "prove" };
  return { to: "look", detail: headlineOf(whyUnproved(first, standing)) };
}

export function whyUnproved({ id }: Run, standing: Standing): string {
  const [gap] = "missing" in standing ? standing.missing : "cause" in standing ? [standing.cause] : [];
  return gap ?? `Its branch has changed. To prove it as it now is: stepgate revise ${id}`;
}
