// A run as a person sees it: unlike the agent, they are shown the steps to come and how each was proved.

import type { Json } from "../base/json.ts";
import { makesCommits } from "../engine/carrying.ts";
import type { Seals } from "../engine/code.ts";
import { keptBranchOf } from "../engine/ended.ts";
import { type JumpAhead, jumpAhead } from "../engine/foresight.ts";
import { currentLoop } from "../engine/loops.ts";
import { mayCancel, mayWaive } from "../engine/person-commands.ts";
import { layoutOf } from "../engine/plan.ts";
import {
  activeSteps,
  awaitsApproval,
  findStep,
  type Instant,
  isActive,
  type Loop,
  type Run,
  type Step,
  type StepStatus,
} from "../engine/run.ts";
import { folderOf, type RunSummary, summarize } from "../engine/summary.ts";
import { isThisProcess } from "../process/identity.ts";
import { type Basis, basisOf, checkedOf } from "./checked.ts";
import { Room } from "./fit.ts";
import type { HistoryPage } from "./history.ts";
import { type RunRow, runRow } from "./listing.ts";
import { type IsAlive, lacksCarrier, type Revival, revivalOf } from "./liveness.ts";
import { asShown } from "./loops.ts";
import { type ShownPlan, shownPlan } from "./plan.ts";
import { type Status, type StepRow, statusView, stepRow } from "./status.ts";

const LONGEST_TEXT = 13_000;
/** Shared between the outputs of all the steps. Whole outputs are read one at a time. */
const OUTPUT_CHARACTERS = 200_000;

const FROM_SUMMARY = [
  ...(["kind", "revision", "needs_person", "created_at", "ended_at", "reason", "parent", "read_only"] as const),
  ...(["spent", "branch", "failed_blocks", "declined", "batch", "follows", "landed_at"] as const),
];
type FromSummary = Pick<RunSummary, (typeof FROM_SUMMARY)[number]>;

export interface RunCard extends RunRow, FromSummary {
  /** Its `cwd`, unless that is a worktree of its own. */
  folder: string;
  /** No person's agent drives it. */
  unattended?: true;
  /** It stands still until a person runs `stepgate` with this command. */
  revival?: Revival;
  /** The dashboard's own process carries it, so the run stops when the dashboard does. */
  carried_here?: true;
}

export interface StepState extends StepRow {
  ticket: number;
  visits: number;
  started_at?: Instant;
  ended_at?: Instant;
  /** A process is running its checks or its block. */
  executing?: true;
  /** The process that was running them has gone. */
  interrupted?: true;
  /** What is being run, if it is neither its checks nor its block. */
  activity?: "agent" | "set_up";
  /** Its agent cannot work. */
  held_up?: true;
  child?: string;
  /** The child runs, of it or of its items, that completed though a block in them failed. */
  failing_children?: string[];
  /** Where the run goes once it is approved, unless that is simply onwards. */
  jump?: JumpAhead;
  /** Why its commit waits for a person. */
  held?: string;
  /** How many files its gates covered when it started. */
  covers?: Seals["covers"];
  may_waive?: true;
  basis?: Basis;
  /** It passed its checks, and has failed them since. */
  broken?: true;
  /** Its checks ran on other files than those that were approved, or that the run ended on. A proof overrides this. */
  outdated?: boolean;
  /** `done` are the items that ran to their end, with those that failed. */
  loop?: { done: number; failed: number; skipped: number; total: number };
}

export interface RunDetail extends RunCard, Omit<Status, keyof RunCard>, HistoryPage, ShownPlan {
  /** It records its files. */
  has_checkpoints: boolean;
  makes_commits: boolean;
  may_cancel: boolean;
  /** For a child run: the step of `parent` that started it. */
  parent_step?: string;
  steps: StepState[];
}

/** What has changed since a revision that the reader knows. It has the plan only if a loop has inserted or dropped steps. */
export interface RunChanges extends RunCard, HistoryPage, Partial<ShownPlan> {
  may_cancel: boolean;
  steps: StepState[];
}

/** With neither `run` nor `deleted`, the run has changed but cannot be read. */
export interface RunNews {
  run_id: string;
  run?: RunCard;
  deleted?: true;
}

export function runCard(summary: RunSummary, isAlive: IsAlive): RunCard {
  const carrier = summary.unattended?.carrier;
  return {
    ...runRow(summary, isAlive),
    ...(Object.fromEntries(FROM_SUMMARY.map((key) => [key, summary[key]])) as FromSummary),
    folder: folderOf(summary),
    unattended: summary.unattended && true,
    revival: revivalOf(summary, isAlive),
    carried_here: (carrier && !summary.ended_at && isThisProcess(carrier)) || undefined,
  };
}

/** The card of a run that is open on the page, with what its summary cannot say. */
function openCard(run: Run, isAlive: IsAlive): RunCard & { may_cancel: boolean } {
  return { ...runCard(summarize(run), isAlive), branch: keptBranchOf(run), may_cancel: mayCancel(run) };
}

export function runDetail(run: Run, page: HistoryPage, isAlive: IsAlive, first = 0): RunDetail {
  const card = openCard(run, isAlive);
  const room = new Room(Math.min(LONGEST_TEXT, OUTPUT_CHARACTERS / run.steps.length), Infinity);
  return {
    ...statusView(run, new Room(LONGEST_TEXT, 200), card.interrupted === true),
    ...card,
    parent_step: run.parent?.step,
    ...shownPlan(run),
    has_checkpoints: run.code !== undefined,
    makes_commits: makesCommits(run),
    steps: run.steps
      .slice(first)
      .map((step) => asShown(run, step))
      .map((step) => ({ ...stepState(run, step, isAlive), output: room.cut<Json | undefined>(step.output) })),
    next_cursor: undefined,
    ...page,
  };
}

export function runChanges(run: Run, page: HistoryPage, isAlive: IsAlive): RunChanges {
  const card = openCard(run, isAlive);
  const stateOf = (step: Step): StepState => stepState(run, asShown(run, step), isAlive);
  if (page.history.some(({ type }) => type === "stepsInserted" || type === "stepsRemoved"))
    return { ...card, ...shownPlan(run), steps: run.steps.map(stateOf), ...page };
  const named = page.history.flatMap(({ step, steps }) => step ?? steps ?? []);
  const touched = new Set(named.flatMap((id) => [findStep(run, id)?.plan.ofItem?.loop ?? [], id].flat()));
  const loop = currentLoop(run);
  if (loop) touched.add(loop.plan.id);
  // What an approval leads to can change when another step of the group asks for a jump.
  for (const { plan } of activeSteps(run).filter(awaitsApproval)) touched.add(plan.id);
  if (page.history.some(({ type }) => type === "folderPrepared" || type === "carrierChanged"))
    for (const { plan } of activeSteps(run)) touched.add(plan.id);
  // A recheck is recorded with the step that was reported, and changes how an earlier one is shown.
  if (page.history.some(({ checks }) => checks)) for (const id of layoutOf(run.plan).rechecked) touched.add(id);
  // Once a run has ended, its steps' checks are weighed against the files that it ended on.
  if (page.history.some(({ type }) => type === "runRewound") || (run.code?.final && page.history.length > 0))
    for (const { plan, verified } of run.steps) if (verified) touched.add(plan.id);
  // Whether a failed step may be waived depends on how its run stands.
  if (page.history.some(({ type }) => type === "runEnded" || type === "runStarted"))
    for (const { plan, status } of run.steps) if (status === "failed") touched.add(plan.id);
  const steps = [...touched].flatMap((id) => findStep(run, id) ?? []).map(stateOf);
  return { ...card, steps, ...page };
}

function stepState(run: Run, step: Step, isAlive: IsAlive): StepState {
  const { ticket, visits, startedAt, endedAt, claim, child, loop } = step;
  const checked = checkedOf(run, step);
  const isLeft = claim ? !isAlive(claim.owner) : step.status === "running" && lacksCarrier(summarize(run), isAlive);
  return {
    ...stepRow(step),
    ticket,
    visits,
    started_at: startedAt,
    ended_at: endedAt,
    executing: (claim && isAlive(claim.owner)) || undefined,
    interrupted: isLeft || undefined,
    activity: step.duty === "setUp" ? "set_up" : claim?.agentSince ? "agent" : undefined,
    held_up: step.obstacle && true,
    child,
    jump: awaitsApproval(step) ? jumpAhead(run, step) : undefined,
    held: step.status === "waiting" ? step.reason : undefined,
    covers: step.seals?.covers,
    // A block that failed while its run goes on needs no waiver.
    may_waive: (mayWaive(run, step) && (isActive(step) || run.phase === "failed")) || undefined,
    basis: basisOf(step),
    broken: checked === "broken" || undefined,
    outdated: checked === "outdated" || undefined,
    loop: loop && loopProgress(loop),
  };
}

function loopProgress({ items }: Loop): StepState["loop"] {
  const count = (wanted: StepStatus): number => items.filter(({ status }) => status === wanted).length;
  const failed = count("failed");
  return { done: count("completed") + failed, failed, skipped: count("skipped"), total: items.length };
}
