// Taking a completed run's change to its branch, or to a pull request. One process does so at a time, under a claim.
import type { Draft } from "./draft.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { type Owner, type Person, type Run, statusOf } from "./run.ts";

export type LandingGoal = "land" | "pr" | "revise";

export interface LandingClaim {
  goal: LandingGoal;
  by: Person;
  owner: Owner;
}

export type LandingOutcome =
  /** With `wasThere`, the branch had the change already. */
  | { kind: "landed"; onto: string; commit: string; wasThere?: true }
  /** Without a `url`, the `reason` says what is left to do: `gh` is missing, or `hasFailed`. */
  | { kind: "pushed"; onto: string; commit: string; branch: string; url?: string; reason?: string; hasFailed?: true }
  /** With `misfit`, the change no longer fits that commit of that branch, which an agent could put right. */
  | { kind: "setAside"; reason: string; misfit?: { onto: string; target: string } }
  | { kind: "followedUp"; run: string };

/** A follow-up has none: the first run of a change keeps it for them all. */
export interface Landing {
  claim?: LandingClaim;
  last?: LandingOutcome & { goal: LandingGoal };
  /** Of its pull request. */
  url?: string;
}

export type LandingCommand =
  ({ type: "claimLanding" } & LandingClaim) | { type: "endLanding"; owner: Owner; outcome: LandingOutcome };

export type LandingFact =
  ({ type: "landingClaimed" } & LandingClaim) | { type: "landingEnded"; goal: LandingGoal; outcome: LandingOutcome };

export const INTERRUPTED = { kind: "setAside", reason: "It was interrupted. Run the command again." } as const;

export function decideLanding(draft: Draft, command: LandingCommand): Refusal | undefined {
  const { run } = draft;
  const claim = run.landing?.claim;
  if (command.type === "endLanding") {
    if (claim && holdsLanding(run, command.owner))
      draft.emit({ type: "landingEnded", goal: claim.goal, outcome: command.outcome });
    return undefined;
  }
  if (run.phase !== "completed") return refuse("invalid_arguments", `${run.id} is ${statusOf(run)}, not completed.`);
  if (claim) return refuse("check_running", `Process ${claim.owner.pid} is landing ${run.id}.`);
  draft.emit({ ...command, type: "landingClaimed" });
  return undefined;
}

export function evolveLanding(landing: Landing | undefined, event: LandingFact): Landing {
  if (event.type === "landingClaimed") {
    const { goal, by, owner } = event;
    return { ...landing, claim: { goal, by, owner } };
  }
  const { goal, outcome } = event;
  const url = (outcome.kind === "pushed" && outcome.url) || landing?.url;
  // A later request that came to nothing does not take a landing back.
  const stands = landing?.last?.kind === "landed" && outcome.kind !== "landed";
  return { url, last: stands ? landing.last : { ...outcome, goal } };
}

/** A run that is opened again has another change to land, and its claim has gone. */
export function reopened(landing: Landing | undefined): Landing | undefined {
  return landing?.url ? { url: landing.url } : undefined;
}

export function holdsLanding({ landing }: Run, owner: Owner): boolean {
  return landing?.claim?.owner.worker === owner.worker;
}

/** What ends the claim of a process that has died. */
export function abandonedLanding(run: Run, isAlive: (owner: Owner) => boolean): LandingCommand | undefined {
  const owner = run.isFromLaterRelease ? undefined : run.landing?.claim?.owner;
  return owner && !isAlive(owner) ? { type: "endLanding", owner, outcome: INTERRUPTED } : undefined;
}
