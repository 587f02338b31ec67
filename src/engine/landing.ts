// What a person may ask for a completed run's change, and what can come of it.

export type LandingGoal = "land" | "pr" | "revise";

export type LandingOutcome =
  /** With `wasThere`, the branch had the change already. */
  | { kind: "landed"; onto: string; commit: string; wasThere?: true }
  /** With no `url`, `reason` says why no pull request was opened: `gh` is missing, or it `hasFailed`. */
  | { kind: "pushed"; onto: string; commit: string; branch: string; url?: string; reason?: string; hasFailed?: true }
  /** With `misfit`, the change no longer fits that branch, which an agent could put right. */
  | { kind: "setAside"; reason: string; misfit?: { onto: string } }
  | { kind: "followedUp"; run: string };
