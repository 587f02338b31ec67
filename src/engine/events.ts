import type { Json, JsonObject } from "../base/json.ts";
import type { Author, Checkpoint } from "../proof/chain.ts";
import type { Suite } from "../proof/suite.ts";
import type { Advice, Fault } from "./advice.ts";
import type { AgentCall, Obstacle } from "./agents.ts";
import type { Amounts, BudgetScope } from "./amounts.ts";
import type { ChangeList, Code, Consent, FinalCode, NewLink, Repository, Review, Seal, Seals } from "./code.ts";
import type { LandingGoal, LandingOutcome } from "./landing.ts";
import type { PlanStep } from "./plan.ts";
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
  LandingClaim,
  Origin,
  Orphan,
  Owner,
  Person,
  Question,
  Reporter,
  Retry,
} from "./run.ts";

/** What the agent reported or the task produced. */
export interface Result {
  output: Json;
  inputs?: JsonObject;
  client?: Reporter;
}

/** What the checks found. */
export interface Findings {
  evidence: Evidence[];
  /** The `recheck` files of each step whose checks passed. */
  watched?: Record<string, Seal>;
  /** The hashes of the files that they added under a seal, where no checkpoint shows them. */
  added?: Record<string, string>;
}

/** What one attempt changed. `sinceStart` is what the whole step changed, if this was not its first attempt. */
export interface AttemptChanges extends ChangeList {
  step: string;
  ticket: number;
  sinceStart?: ChangeList;
}

export interface CheckpointDetails {
  checkpoint: Checkpoint;
  /** The author of the link that ends in `checkpoint`. */
  author: Author;
  /** The links before that one, if several authors have changed the files since the last checkpoint. */
  earlier?: NewLink[];
  /** Present when the list differs from the previous checkpoint's. */
  unstored?: Code["unstored"];
  /** With the first checkpoint: how it differs from the checked-out commit. No step's diff shows that. */
  uncommitted?: ChangeList;
  /** With the first checkpoint of a reopened run: what changed while the run had ended. */
  betweenSteps?: ChangeList;
  /** Present after a pull. */
  start?: Code["start"];
  byChecks?: Code["byChecks"];
  final?: FinalCode;
}

export type CodeFact =
  | ({ type: "checkpointTaken"; number: number } & CheckpointDetails)
  | { type: "checkpointMissed"; reason: string }
  | ({ type: "filesChanged" } & AttemptChanges)
  | ({ type: "reviewPrepared"; step: string; ticket: number } & Review)
  /** `target` is the files as they are to become. The checkpoint numbered `undo` follows in the same record. */
  | { type: "restoreBegan"; by: Person; target: Checkpoint; undo: number }
  /** The gates of the steps under `accepts` go on from the files as they now are. */
  | { type: "filesRestored"; by: Person; count: number; target: number; accepts?: string[] };

export type AgentFact =
  | ({ type: "agentStarted"; ticket: number } & Address & Pick<AgentCall, "agent" | "client" | "session">)
  | ({ type: "agentRan"; ticket: number; call: AgentCall } & Address)
  | { type: "childAgentRan"; child: string; call: AgentCall }
  /** Its report, `output`, was refused at no cost. */
  | ({ type: "agentCorrected"; step: string; output: Json } & Fault)
  | ({ type: "holdLifted"; by?: Person } & Address)
  | { type: "budgetSet"; by: Person; scope: BudgetScope; budget: Amounts }
  /** With no `carrier`, the previous one was found dead. */
  | { type: "carrierChanged"; carrier?: Owner }
  | { type: "runTakenOver" }
  | { type: "folderPrepared" }
  | { type: "wrapUpBegan"; step: string };

/** A notification that was never delivered ends with a `reason`. */
export type NotificationFact =
  { type: "noticeClaimed"; key: string; owner: Owner } | { type: "noticeEnded"; key: string; reason?: string };

export type LandingFact =
  ({ type: "landingClaimed" } & LandingClaim) | { type: "landingEnded"; goal: LandingGoal; outcome: LandingOutcome };

interface Verdict {
  step: string;
  by: Person;
  comment?: string;
}

export interface Start {
  cause?: Cause;
  feedback?: string;
  retry?: Retry;
  advice?: Advice[];
}

/**
 * Events record outcomes, never requests, so replaying them runs no rule. They are stored as they stand here.
 * A field may be added. To rename one, or change its meaning, takes a new format: see store/older-formats.ts.
 */
export type Fact =
  | CodeFact
  | AgentFact
  | NotificationFact
  | LandingFact
  | ({ type: "runCreated" } & Origin)
  | { type: "runStarted" }
  /** The gates of the steps under `accepts` go on from the files as they now are. */
  | {
      type: "runRewound";
      to: string;
      by: Actor;
      reason?: string;
      accepts?: string[];
      acceptsEdits?: boolean;
      maybeUsers?: string[];
    }
  | { type: "runMoved"; cwd: string; repository?: Repository }
  /** A person edited the project's `file`, so the active steps' seals stop covering it. */
  | { type: "suiteChanged"; suite: Suite; file?: string }
  | ({ type: "runEnded"; status: EndStatus } & Ending)
  /**
   * `to` is empty when the jump was dropped. `laps` are the routes that it counts against. When several steps asked for
   * a jump, `granted` has those that got theirs.
   */
  | { type: "jumpTaken"; from: string[]; to: string[]; laps?: string[]; granted?: { from: string; to: string }[] }
  | { type: "stepsInserted"; step: string; list: Json[]; steps: PlanStep[] }
  /** The steps that this loop had inserted. All of them are pending. */
  | { type: "stepsRemoved"; step: string }
  | ({ type: "stepStarted"; ticket: number; attempt: number } & Address & Start)
  | { type: "stepNoted"; step: string; note: Json; client?: Reporter }
  | ({
      type: "stepSucceeded";
      heldJump?: string;
      verified?: boolean;
      awaitsApproval?: boolean;
      awaitsCommit?: boolean;
    } & Address &
      Result)
  | ({ type: "stepFailed"; crashed?: boolean } & Partial<Fault> & Address & Result)
  | ({ type: "stepApproved"; checkpoint?: Checkpoint; awaitsCommit?: boolean } & Verdict)
  | ({ type: "stepRejected" | "stepWaived" } & Verdict)
  | ({ type: "commitHeld"; step: string; reason: string } & Consent)
  /** With nothing to commit there is no `commit`. */
  | { type: "stepCommitted"; step: string; commit?: string }
  | { type: "stepsSkipped"; steps: string[]; reason: string }
  | { type: "stepsReset" | "stepsCancelled"; steps: string[] }
  | ({ type: "filesProtected"; step: string } & Seals)
  | ({ type: "checksRan"; step: string; changedFiles?: true } & Findings)
  | ({ type: "workClaimed"; claim: Claim } & Address)
  /** With `retry`, the work goes on by itself at that time. Otherwise it waits for a person. */
  | ({ type: "workHeld"; obstacle: Obstacle; retry?: Retry } & Address)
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
  stepsInserted: true,
  stepsRemoved: true,
  stepsCancelled: true,
  filesProtected: true,
  runMoved: true,
  suiteChanged: true,
  checkpointTaken: true,
  checkpointMissed: true,
  filesChanged: true,
  reviewPrepared: true,
  restoreBegan: true,
  filesRestored: true,
  commitHeld: true,
  stepCommitted: true,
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
  agentStarted: true,
  agentRan: true,
  childAgentRan: true,
  agentCorrected: true,
  workHeld: true,
  holdLifted: true,
  budgetSet: true,
  carrierChanged: true,
  runTakenOver: true,
  folderPrepared: true,
  wrapUpBegan: true,
  noticeClaimed: true,
  noticeEnded: true,
  landingClaimed: true,
  landingEnded: true,
};

/** False for an event that a later release wrote. */
export function isKnownEvent({ type }: { type: string }): boolean {
  return Object.hasOwn(EVENT_TYPES, type);
}
