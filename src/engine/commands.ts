import type { Json, JsonObject } from "../base/json.ts";
import type { Checkpoint } from "../proof/chain.ts";
import type { Suite } from "../proof/suite.ts";
import type { Fault } from "./advice.ts";
import type { AgentCall, Obstacle } from "./agents.ts";
import type { Amounts, BudgetScope } from "./amounts.ts";
import type { Consent, Repository, Review, Seals, Trail } from "./code.ts";
import type { AttemptChanges, CheckpointDetails, Findings, Result } from "./events.ts";
import type { Gate } from "./gates.ts";
import type { LandingOutcome } from "./landing.ts";
import type { Refusal } from "./refusal.ts";
import type { Actor, Address, LandingClaim, Owner, Person, Question, Reporter } from "./run.ts";

/** For each unfinished step whose protected files have changed: which they are, and how to put them back. */
export type Breaches = ReadonlyMap<string, Fault>;

export interface ReportStep {
  type: "reportStep";
  by: Actor;
  step: string;
  status: "success" | "failure" | "progress" | "declined";
  output: Json;
  next?: string;
  ticket?: number;
  /** The process that would run the checks. */
  owner: Owner;
  /** How the output misses the step's schema. */
  mismatch?: string;
  breaches?: Breaches;
  client?: Reporter;
  /** Set if the agent is in another worktree than the run, and its report names neither. */
  strayedTo?: string;
  moveTo?: { cwd: string; repository?: Repository };
}

export interface Rewind {
  type: "rewind";
  by: Actor;
  to: string;
  reason?: string;
  breaches?: Breaches;
  /** The person accepts, for the proof too, what has been done to protected files. */
  acceptsEdits?: boolean;
  /** The files that have changed under a `read_only` step. A commit of one must wait for a person. */
  maybeUsers?: string[];
  /** How many files have just been put back for it, and from which checkpoint. */
  restored?: { count: number; target: number };
  /** The steps and loops that the person was told it would start again or reset. */
  shown?: string[];
}

export interface Cancel {
  type: "cancel";
  by: Actor;
  reason?: string;
}

export interface Ruling {
  type: "approve" | "reject" | "waive";
  by: Person;
  step: string;
  ticket?: number;
  comment?: string;
  /** The tree that the person was shown. */
  tree?: string;
  /** The files as they are now, if they are on this machine. */
  checkpoint?: Checkpoint;
}

/** Answers the question with this ticket, or else the first one. With `step`, only that step's questions count. */
export interface Answer {
  type: "answer";
  by: Actor;
  step?: string;
  ticket?: number;
  answer: string;
}

/** Has each agent that is held up try again now. */
export interface RetryNow {
  type: "retry";
  /** Absent when a parent hands it down. */
  by?: Person;
  /** The suite as the project now has it, if the tests could not run. A queued run takes it too. */
  mended?: { suite: Suite; file?: string };
}

/** A unit that it leaves out keeps its limit. */
export interface SetBudget {
  type: "setBudget";
  by: Person;
  scope: BudgetScope;
  budget: Amounts;
}

/** How a claimed check or task ended. */
export type Outcome =
  | ({ kind: "succeeded" } & Result)
  | ({ kind: "failed"; reason: string; crashed?: boolean } & Result)
  /** A started agent's last message. `fault` says why it is not a valid report. */
  | ({ kind: "reported"; status: "success" | "failure" | "declined"; fault?: string } & Result &
      Pick<ReportStep, "next" | "mismatch">)
  | { kind: "blocked"; obstacle: Obstacle }
  | { kind: "prepared" }
  | { kind: "committed"; commit?: string }
  | ({ kind: "commitHeld"; reason: string } & Consent)
  | { kind: "skipped"; reason: string }
  | { kind: "expanded"; items: { key: string; value: Json }[] }
  | { kind: "paused"; question: Question }
  | ({ kind: "unmet"; gate: Gate["kind"] } & Fault & Result)
  | { kind: "failedRun"; reason: string; fatal?: boolean }
  /** It was stopped, with `output` so far. `refusal` is for the agent whose report was being checked. */
  | { kind: "interrupted"; output?: Json; refusal?: Refusal }
  /** The store or the disk failed under it. */
  | { kind: "lost" };

export interface Settle {
  type: "settle";
  address: Address;
  ticket: number;
  claim: number;
  outcome: Outcome;
  findings?: Findings;
  trail?: Trail;
  /** Present if `outcomeNeedsBreaches`. */
  breaches?: Breaches;
}

export type LandingCommand =
  ({ type: "claimLanding" } & LandingClaim) | { type: "endLanding"; owner: Owner; outcome: LandingOutcome };

/** Whatever touches the world happens outside the engine, and comes back in as one of these. */
export type Command =
  | ReportStep
  | Rewind
  | Cancel
  | Ruling
  | Answer
  | RetryNow
  | SetBudget
  | Settle
  | LandingCommand
  /** With no `carrier`, it records that the run's carrier has died. */
  | { type: "carry"; carrier?: Owner }
  | ({ type: "noteSession"; address: Address; ticket: number } & Pick<AgentCall, "agent" | "client" | "session">)
  /** What an agent has spent stays spent, even if the run no longer wants its result. */
  | { type: "recordCall"; address: Address; ticket: number; call: AgentCall }
  | { type: "chargeChild"; child: string; call: AgentCall }
  | { type: "claimNotification"; key: string; owner: Owner }
  | { type: "endNotification"; key: string; reason?: string }
  | { type: "start" }
  /** For an obstacle that the server found while the agent was at work. */
  | { type: "holdSteps"; obstacle: Obstacle }
  | { type: "claimTasks"; tasks: Address[]; owner: Owner }
  | { type: "takeOver"; address: Address; claim: number }
  | { type: "sealFiles"; step: string; seals: Seals }
  | ({
      type: "recordCheckpoint";
      attempts: AttemptChanges[];
      reviews: (Review & { step: string; ticket: number })[];
    } & CheckpointDetails)
  | { type: "missCheckpoint"; reason: string }
  /** `checkpoint` is the files as they are now. */
  | { type: "beginRestore"; by: Person; target: Checkpoint; checkpoint: Checkpoint }
  | ({ type: "endRestore"; by: Person } & NonNullable<Rewind["restored"]>)
  | { type: "startChild"; address: Address; claim: number; child: string }
  | { type: "forgetOrphans"; children: string[] }
  | { type: "timeOut" }
  | { type: "complete"; outputs: JsonObject }
  | { type: "fail"; reason: string };
