// One process at a time takes a completed run's change further, under a claim in that run.
import type { LandingCommand } from "./commands.ts";
import type { LandingFact } from "./events.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { type Instant, type Landing, type Owner, type Run, statusAsTold } from "./run.ts";

export const INTERRUPTED = { kind: "setAside", reason: "It was interrupted. Try again." } as const;

/** Gives the events, or the refusal. */
export function decideLanding(run: Run, command: LandingCommand): LandingFact[] | Refusal {
  const claim = run.landing?.claim;
  if (command.type === "endLanding") {
    const { owner, outcome } = command;
    return claim && holdsLanding(run, owner) ? [{ type: "landingEnded", goal: claim.goal, outcome }] : [];
  }
  if (run.phase !== "completed")
    return refuse(
      "invalid_arguments",
      `${run.id} is ${statusAsTold(run)}, not completed. To see what it needs: stepgate show ${run.id}`,
    );
  if (claim) return refuse("check_running", `Process ${claim.owner.pid} is landing ${run.id}.`);
  return [{ ...command, type: "landingClaimed" }];
}

export function evolveLanding(landing: Landing | undefined, event: LandingFact & { at: Instant }): Landing {
  if (event.type === "landingClaimed") {
    const { goal, by, owner } = event;
    return { ...landing, claim: { goal, by, owner } };
  }
  const { goal, outcome, at } = event;
  const url = (outcome.kind === "pushed" && outcome.url) || landing?.url;
  // A `pr` or `revise` that came to nothing is no news of a change that has landed.
  const stands = landing?.last?.kind === "landed" && goal !== "land" && outcome.kind === "setAside";
  return { url, last: stands ? landing.last : { ...outcome, goal, at } };
}

/** A reopened run will have a new change, so it keeps only its pull request. */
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
