import type { Json, JsonObject } from "../base/json.ts";
import type { Refusal } from "./refusal.ts";
import type {
  Actor,
  Address,
  Cause,
  Claim,
  Ending,
  EndStatus,
  Evidence,
  Instant,
  Origin,
  Orphan,
  Person,
  Question,
  Retry,
} from "./run.ts";

/** What the agent reported or the task produced. */
export interface Result {
  output: Json;
  inputs?: JsonObject;
}

/**
 * Events record outcomes, never requests, so replaying them runs no rule. They are stored as they stand here:
 * a field may be added, but none may be renamed or change its meaning.
 */
export type Fact =
  | ({ type: "runCreated" } & Origin)
  | { type: "runStarted" }
  | { type: "runRewound"; to: string; by: Actor; reason?: string }
  | ({ type: "runEnded"; status: EndStatus } & Ending)
  /** `to` is empty when the jump was dropped. */
  | { type: "jumpTaken"; from: string[]; to: string[] }
  | ({
      type: "stepStarted";
      ticket: number;
      attempt: number;
      cause?: Cause;
      feedback?: string;
      retry?: Retry;
    } & Address)
  | { type: "stepNoted"; step: string; note: Json }
  | ({ type: "stepSucceeded"; heldJump?: string; verified?: boolean; awaitsApproval?: boolean } & Address & Result)
  | ({ type: "stepFailed"; reason?: string; crashed?: boolean } & Address & Result)
  | { type: "stepApproved" | "stepRejected" | "stepWaived"; step: string; by: Person; comment?: string }
  | { type: "stepsSkipped"; steps: string[]; reason: string }
  | { type: "stepsReset" | "stepsCancelled"; steps: string[] }
  | { type: "filesSealed"; step: string; hashes: Record<string, string> }
  | { type: "checksRan"; step: string; evidence: Evidence[]; digests?: Record<string, string> }
  | ({ type: "workClaimed"; claim: Claim } & Address)
  | ({ type: "claimReleased"; takenOver?: boolean } & Address)
  /** What a check or a task had produced when the run moved on without it. */
  | ({ type: "workCutShort"; ticket: number; output: Json; evidence?: Evidence[] } & Address)
  | { type: "loopExpanded"; step: string; items: { key: string; value: Json }[] }
  | { type: "itemsSkipped"; step: string; items: number[]; reason: string }
  | ({ type: "childStarted"; child: string } & Address)
  | { type: "childrenOrphaned"; orphans: Orphan[] }
  | { type: "orphansCancelled"; children: string[] }
  | ({ type: "questionAsked"; question: Question; ticket: number } & Address)
  | ({ type: "questionAnswered"; answer: string; by: Actor } & Address)
  | ({ type: "commandRefused"; command: string; step?: string; by: Actor; active: string[] } & Refusal);

export type RunEvent = Fact & { at: Instant };

const EVENT_TYPES: Record<RunEvent["type"], true> = {
  runCreated: true,
  runStarted: true,
  runRewound: true,
  runEnded: true,
  jumpTaken: true,
  stepStarted: true,
  stepNoted: true,
  stepSucceeded: true,
  stepFailed: true,
  stepApproved: true,
  stepRejected: true,
  stepWaived: true,
  stepsSkipped: true,
  stepsReset: true,
  stepsCancelled: true,
  filesSealed: true,
  checksRan: true,
  workClaimed: true,
  claimReleased: true,
  workCutShort: true,
  loopExpanded: true,
  itemsSkipped: true,
  childStarted: true,
  childrenOrphaned: true,
  orphansCancelled: true,
  questionAsked: true,
  questionAnswered: true,
  commandRefused: true,
};

/** False for an event that a later release wrote. */
export function isKnownEvent({ type }: { type: string }): boolean {
  return Object.hasOwn(EVENT_TYPES, type);
}
