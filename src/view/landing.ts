// What became of a request to land a change, for a program and for a person.
import type { LandingOutcome } from "../engine/landing.ts";
import type { Run } from "../engine/run.ts";

/** It was landed or pushed without a fault. A person may still have to open its pull request. */
export function hasArrived(outcome: LandingOutcome): boolean {
  return outcome.kind === "landed" || (outcome.kind === "pushed" && !outcome.hasFailed);
}

/** A change that has a pull request is its reviewers' to merge, so a request to land all leaves it out. */
export function isUnderReview({ landing }: Run): boolean {
  return landing?.url !== undefined;
}

/** It did not fit its target, and has a branch of its own on which an agent could mend it. */
export function isMendable({ unattended, follows }: Run, outcome: LandingOutcome): boolean {
  return unattended?.worktree !== undefined && !follows && "misfit" in outcome;
}

export function landingResult(goal: "land" | "pr", { id }: Run, outcome: LandingOutcome): object {
  const commit = "commit" in outcome ? outcome.commit : null;
  const reason = "reason" in outcome || "wasThere" in outcome ? describeOutcome(outcome) : null;
  if (goal === "land") return { run_id: id, landed: outcome.kind === "landed", commit, reason };
  const { branch = null, url = null } = outcome.kind === "pushed" ? outcome : {};
  return { run_id: id, pushed: outcome.kind === "pushed", branch, commit, url, reason };
}

export function describeOutcome(outcome: LandingOutcome): string {
  switch (outcome.kind) {
    case "landed":
      return `${outcome.wasThere ? "Its change is already" : "Landed"} on ${outcome.onto}, as ${outcome.commit.slice(0, 12)}.`;
    case "pushed":
      return outcome.reason ?? `Pushed ${outcome.branch}: ${outcome.url}`;
    case "setAside":
      return outcome.reason;
    case "followedUp":
      return `Followed up by ${outcome.run}.`;
  }
}
