import type { Json, JsonObject } from "../base/json.ts";
import type { Ran } from "../proof/lab.ts";
import type { TestsSeen } from "../proof/seen.ts";
import type { Advice } from "./advice.ts";
import type { AgentWork } from "./agents.ts";
import type { Amounts } from "./amounts.ts";
import type { Code, Repository, StepCode } from "./code.ts";
import type { FollowUp } from "./follow-up.ts";
import type { LandingGoal, LandingOutcome } from "./landing.ts";
import { guardsFiles, layoutOf, type Plan, type PlanStep } from "./plan.ts";
import type { Instant } from "./time.ts";
import type { Unattended } from "./unattended.ts";

export type { Instant };

export type StepStatus = "pending" | "running" | "waiting" | "completed" | "failed" | "skipped" | "cancelled";
export type EndStatus = "completed" | "failed" | "cancelled";
export type RunStatus = "queued" | "running" | "waiting" | EndStatus;

export type Person = { kind: "person"; name: string; door: "dashboard" | "cli" };
export const AGENT = { kind: "agent" } as const;
export type Actor = Person | typeof AGENT;

/** A process that does a check or a task. */
export interface Owner {
  host: string;
  pid: number;
  /** Tells the process from a later one with the same pid. */
  started: string;
  /** Equal for processes that can see each other's pids. Two containers have different ones. */
  pidSpace?: string;
  /** The owner's id, which is unique across hosts. */
  worker: string;
}

/** A result counts only while the claim that it cites still stands. */
export interface Claim {
  number: number;
  owner: Owner;
  /** The jump that the report being checked asked for. */
  jump?: string;
  client?: Reporter;
  /** Present when it is for starting an agent. */
  agentSince?: Instant;
}

/** The program that sent a report, as it names itself. */
export interface Reporter {
  name: string;
  version: string;
}

/** Names a step, or one item of its loop. */
export interface Address {
  step: string;
  item?: number;
}

/** What a run is given when it is created. Later, only a move to another worktree or a mended suite changes it. */
export interface Origin {
  id: string;
  plan: Plan;
  inputs: JsonObject;
  title?: string;
  issue?: Issue;
  /** Where its checks and tasks run. */
  cwd: string;
  /** Present when it takes checkpoints. */
  repository?: Repository;
  /** The server that created it. Another in the same folder may take its work over. */
  server: { host: string; cwd: string };
  /** Present when it was submitted to the queue. */
  job?: { timeoutSeconds: number };
  /** Keeps the scratch folder. */
  debug?: boolean;
  parent?: Parent;
  unattended?: Unattended;
  follows?: FollowUp;
}

/** Where a tracker keeps the run's task. */
export interface Issue {
  number?: number;
  url?: string;
}

export interface Parent extends Address {
  run: string;
  /** The top-level run, which is the only one that takes commands. */
  root: string;
  depth: number;
}

export interface Run extends Origin {
  /** How many records the store holds. */
  revision: number;
  /** A later release has written to it, so this is only the part that this one understands. */
  isFromLaterRelease?: boolean;
  /** How many events have changed it. Unlike `revision`, refusals and notifications do not count. */
  changeCount: number;
  /** `statusOf` tells `running` from `waiting`. */
  phase: "queued" | "running" | EndStatus;
  stage: number;
  steps: Step[];
  /** How many steps are behind it. Counted as they change, since every reply shows it. */
  done: number;
  createdAt: Instant;
  updatedAt: Instant;
  startedAt?: Instant;
  /** When it was last set moving: by its start, an answer, a waiver or a rewind. */
  resumedAt?: Instant;
  ending?: Ending & { at: Instant };
  /** The characters of every output and note that it has had, with the inputs of its tasks. */
  outputSize: number;
  hasPaused: boolean;
  orphans: Orphan[];
  /** Present with `repository`. */
  code?: Code;
  /** The run as it was each time that it had completed, and was then opened again. What it proved stays proved. */
  completions?: Run[];
  /** How often each `route` and `on_failure` has sent it back. */
  laps: Record<string, number>;
  /** The latest comments on each step. */
  comments: Comment[];
  /** What its agents have spent, and those of its children. Nothing takes it back. */
  spent?: Amounts;
  /** The run's budget and its batch's, as a person last set them. */
  budget?: Amounts;
  batchBudget?: Amounts;
  /** The process that does all the work of an unattended run. */
  carrier?: Owner;
  /** It was unattended until a person's own agent reported a step. */
  isAttended?: boolean;
  /** See `needsPreparing`. */
  isUnprepared?: boolean;
  /** All steps are done, and the last is active again while the server commits what they left. */
  isWrappingUp?: boolean;
  /** The server has made a commit for it, which no rewind takes back. */
  hasCommitted?: boolean;
  /** By key: the process that is sending a notification, or null once that is over. */
  senders?: Record<string, Owner | null>;
  landing?: Landing;
  tickets: number;
  claims: number;
  refusals: number;
}

/** What has become of a completed run's change. The first run keeps it for all its follow-ups. */
export interface Landing {
  claim?: LandingClaim;
  last?: LandingOutcome & { goal: LandingGoal; at: Instant };
  /** The address of its pull request. */
  url?: string;
}

export interface LandingClaim {
  goal: LandingGoal;
  by: Person;
  owner: Owner;
}

/** What a person said on deciding about a step. */
export interface Comment {
  step: string;
  /** A rejection is listed once the run has gone back to the step or before it, until the step is accepted. */
  kind: "approved" | "waived" | "rejected";
  text: string;
  /** Where the step then jumped to. */
  sentTo?: string[];
}

/** A child run that its parent no longer waits for, and that is still to be cancelled. */
export interface Orphan {
  child: string;
  by: Actor;
}

export interface Ending {
  reason?: string;
  by?: Actor;
  outputs?: JsonObject;
  /** The failure also fails the run's parent, and so on to the top. */
  fatal?: boolean;
  /** It is cancelled because the agent of `step` found that the task should not be done. */
  declined?: true;
  step?: string;
}

/** What steps and loop items have in common. */
export interface Work extends AgentWork {
  address: Address;
  plan: PlanStep;
  status: StepStatus;
  /** Both are 0 until it starts. */
  attempt: number;
  ticket: number;
  startedAt?: Instant;
  endedAt?: Instant;
  output?: Json;
  /** A task's inputs, as rendered. */
  inputs?: JsonObject;
  /** Why it failed or was skipped. */
  reason?: string;
  crashed?: boolean;
  claim?: Claim;
  /** A process has taken this attempt up, now or earlier. */
  wasClaimed?: boolean;
  /** A process has let go of this attempt, or lost it, before it ended. */
  wasReleased?: boolean;
  /** How often this attempt was taken from an owner that had died. */
  takeovers?: number;
  /** Present while it waits out a `retry_delay` or a rate limit. */
  retry?: Retry;
  question?: Question;
  answer?: Question & { by: Actor; question?: string };
  /** When it last began to wait for a person. */
  waitingSince?: Instant;
  child?: string;
  /** The server's extra work for this step: setting up the run's folder before it, or committing after it. */
  duty?: "setUp" | "commit";
}

export interface Retry {
  at: Instant;
  /** The process that made the attempt before. */
  owner?: Owner;
}

export interface Question {
  text: string;
  /** The ticket of the child's step that asks. It ensures that an answer is handed down only once. */
  childTicket?: number;
}

export type Cause = "retry" | "jump" | "rewind" | "rejection" | "approval";

export interface Step extends Work, StepCode {
  visits: number;
  cause?: Cause;
  feedback?: string;
  /** On a retry: why the run had come back to it. */
  firstFeedback?: string;
  /** Advice on its latest failure. */
  advice?: Advice[];
  note?: Json;
  /** The previous output, kept through a retry or a rejection. */
  lastOutput?: Json;
  heldJump?: string;
  evidence?: Evidence[];
  verified?: boolean;
  /** The latest run of its own checks, which may have been a later step's recheck. */
  lastChecks?: Evidence[];
  /** What a person said on rejecting it. Retries keep this, until it is accepted. */
  rejectedWith?: string;
  verdict?: { kind: "approved" | "waived"; by: Person; comment?: string };
  /** The changed and lost tests that a person accepted by approving it. */
  acceptedTests?: TestsSeen;
  /** The files that a person last approved. Letting a held commit go on counts too. */
  approved?: { by: Person; tree?: string; extras?: string };
  client?: Reporter;
  /** Of a block with `for_each`. */
  loop?: Loop;
  /** Of a step with `for_each`: its items, and how many steps it has inserted for them. */
  inserted?: { list: Json[]; steps: number };
}

export interface Evidence extends Ran {
  /** Whose check it is: an earlier step's, in a recheck. */
  step: string;
  command: string;
  /** Present for a `tests` gate. `output` then has the same in words. */
  tests?: TestsSeen;
  /** The files that it ran on. */
  tree?: string;
  extras?: string;
  /** Absent where the exit code says it all: for a hook, and for text that an earlier release ran. */
  met?: boolean;
  expect?: "failure";
  contains?: string;
}

export interface Loop {
  items: Item[];
  /** The indexes of the active items. This and `started` spare every change a scan of a long loop. */
  active: number[];
  started: number;
}

export interface Item extends Work {
  key: string;
  value: Json;
}

/** A list's keys are just indexes, so a plain value makes a better label. */
export function labelOfItem({ key, value, address }: Item): string {
  return key === String(address.item) && typeof value !== "object" ? String(value) : key;
}

export function isActive({ status }: Work): boolean {
  return status === "running" || status === "waiting";
}

/** It is the agent's to do, and no report of it is being checked. */
export function isReportable(work: Work): boolean {
  return work.status === "running" && !work.claim && !isServerWork(work);
}

/** What is left of it is the server's to do: a block, a commit, a set-up, or starting an agent. */
export function isServerWork({ plan, agent, duty }: Work): boolean {
  return plan.task !== undefined || agent !== undefined || duty !== undefined;
}

/** Its gates are being tried on a report, or once more for its commit. */
export function isBeingChecked({ claim, plan, duty }: Work): boolean {
  return claim !== undefined && (duty ? duty === "commit" : !plan.task && !claim.agentSince);
}

/** It is unfinished, and has files that must stay as they were when it started. */
export function isSealed({ status, seals }: Step): boolean {
  return status !== "completed" && guardsFiles(seals);
}

/** Why the run came to a step. An approval's comment is left out, since `comments` keeps it. */
export function firstFeedbackOf({ attempt, cause, feedback, firstFeedback }: Step): string | undefined {
  return attempt > 1 ? firstFeedback : cause === "approval" ? undefined : feedback;
}

export function isVerified({ verified, lastChecks = [] }: Step): boolean {
  return verified === true && lastChecks.every(passed);
}

export function passed({ met, exitCode, timedOut }: Pick<Evidence, "met" | "exitCode" | "timedOut">): boolean {
  return met ?? (exitCode === 0 && !timedOut);
}

export function hasEnded(status: RunStatus): status is EndStatus {
  return status === "completed" || status === "failed" || status === "cancelled";
}

export function findStep(run: Run, id: string): Step | undefined {
  return run.steps[layoutOf(run.plan).positions.get(id) ?? -1];
}

/** Finds a step by the name that `from` uses. It looks in the item or include of `from` first. */
export function findNear(run: Run, name: string, from: PlanStep | undefined): Step | undefined {
  return [...(from?.prefixes ?? []), ""].map((prefix) => findStep(run, prefix + name)).find(Boolean);
}

export function findWork(run: Run, { step, item }: Address): Work | undefined {
  const found = findStep(run, step);
  return item === undefined ? found : found?.loop?.items[item];
}

/** The steps of the stages from `first` up to, but not including, `end`. */
export function stepsOfStages(run: Run, first: number, end: number = first + 1): Step[] {
  const { stageStarts } = layoutOf(run.plan);
  return run.steps.slice(stageStarts[first] ?? run.steps.length, stageStarts[end]);
}

export function activeSteps(run: Run): Step[] {
  return stepsOfStages(run, run.stage).filter(isActive);
}

/** The active steps, with a loop standing for its active items. */
export function activeWork(run: Run): Work[] {
  const steps = activeSteps(run);
  // This is called several times for each change, and flatMap is slow over a wide wave.
  if (!steps.some(({ loop }) => loop)) return steps;
  return steps.flatMap<Work>((step) => {
    const { loop } = step;
    return loop ? loop.active.flatMap((index) => loop.items[index] ?? []) : step;
  });
}

export function statusOf(run: Run): RunStatus {
  if (run.phase !== "running") return run.phase;
  const work = activeWork(run);
  return work.length > 0 && work.every(({ status }) => status === "waiting") ? "waiting" : "running";
}

export function statusAsTold(run: Run): RunStatus | "declined" {
  return run.ending?.declined ? "declined" : statusOf(run);
}

/** Something waits for a person, though other steps may be running. */
export function needsPerson(run: Run): boolean {
  return activeWork(run).some(({ status }) => status === "waiting");
}

/** The question to answer next. Several are asked in turn. */
export function firstAsking(run: Run): Work | undefined {
  return activeWork(run).find((work) => work.question);
}

export function awaitsApproval({ status, question, obstacle }: Work): boolean {
  return status === "waiting" && !question && !obstacle;
}

/** Every block has ended, and the run's outputs are still to be computed. */
export function awaitsOutputs(run: Run): boolean {
  return run.phase === "running" && activeSteps(run).length === 0;
}

export function idsOf(steps: readonly Work[]): string[] {
  return steps.map((step) => step.plan.id);
}
