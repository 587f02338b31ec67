// A run as a person sees it: unlike the agent, they are shown the steps to come and how each was proved.

import type { Json } from "../base/json.ts";
import type { Seals } from "../engine/code.ts";
import { type JumpAhead, jumpAhead } from "../engine/foresight.ts";
import { currentLoop } from "../engine/loops.ts";
import { layoutOf } from "../engine/plan.ts";
import {
  activeSteps,
  awaitsApproval,
  findStep,
  type Instant,
  type Loop,
  type Run,
  type Step,
  type StepStatus,
} from "../engine/run.ts";
import { folderOf, type RunSummary, summarize } from "../engine/summary.ts";
import { isThisProcess } from "../process/identity.ts";
import { checkedOf } from "./checked.ts";
import { Room } from "./fit.ts";
import type { HistoryPage } from "./history.ts";
import { type IsAlive, lacksCarrier, type Revival, type RunRow, revivalOf, runRow } from "./listing.ts";
import { asShown } from "./loops.ts";
import { type ShownPlan, shownPlan } from "./plan.ts";
import { type Status, type StepRow, statusView, stepRow } from "./status.ts";

const LONGEST_TEXT = 13_000;
/** Shared between the outputs of all the steps. Whole outputs are read one at a time. */
const OUTPUT_CHARACTERS = 200_000;

export interface RunCard
  extends RunRow,
    Pick<
      RunSummary,
      | "kind"
      | "revision"
      | "needs_person"
      | "created_at"
      | "ended_at"
      | "reason"
      | "parent"
      | "read_only"
      | "spent"
      | "branch"
      | "failed_blocks"
      | "declined"
      | "batch"
      | "follows"
      | "landed_at"
    > {
  /** Its `cwd`, unless that is a worktree of its own. */
  folder: string;
  /** No person's agent drives it. */
  unattended?: true;
  /** It stands still until a person runs `stepgate` with this command. */
  revival?: Revival;
  /** The process that gives this answer is its carrier, so the run stops if that does. */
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
  /** What is being run, if it is neither. */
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
  /** It passed its checks, and has failed them since. */
  broken?: true;
  /** Its checks saw other files than were approved, or than the run ended on. The page unsays this while a proof holds. */
  outdated?: boolean;
  /** `done` are the items that ran to their end, with those that failed. */
  loop?: { done: number; failed: number; skipped: number; total: number };
}

export interface RunDetail extends RunCard, Omit<Status, keyof RunCard>, HistoryPage, ShownPlan {
  /** It records its files. */
  has_checkpoints: boolean;
  /** For a child run: the step of `parent` that started it. */
  parent_step?: string;
  steps: StepState[];
}

/** What a reader who knows the run up to some revision lacks. When a loop has inserted or dropped steps, that is the plan. */
export interface RunChanges extends RunCard, HistoryPage, Partial<ShownPlan> {
  steps: StepState[];
}

/** With neither `run` nor `deleted`, the run has changed but cannot be read. */
export interface RunNews {
  run_id: string;
  run?: RunCard;
  deleted?: true;
}

export function runCard(summary: RunSummary, isAlive: IsAlive): RunCard {
  const { kind, revision, needs_person, created_at, ended_at, reason, parent, read_only, spent, branch } = summary;
  const { declined, batch, follows, landed_at } = summary;
  const carrier = summary.unattended?.carrier;
  return {
    ...runRow(summary, isAlive),
    kind,
    revision,
    needs_person,
    created_at,
    ended_at,
    reason,
    parent,
    read_only,
    spent,
    branch,
    ...{ declined, batch, follows, landed_at },
    folder: folderOf(summary),
    failed_blocks: summary.failed_blocks,
    unattended: summary.unattended && true,
    revival: revivalOf(summary, isAlive),
    carried_here: (carrier && !ended_at && isThisProcess(carrier)) || undefined,
  };
}

export function runDetail(run: Run, page: HistoryPage, isAlive: IsAlive, first = 0): RunDetail {
  const card = runCard(summarize(run), isAlive);
  const room = new Room(Math.min(LONGEST_TEXT, OUTPUT_CHARACTERS / run.steps.length), Infinity);
  return {
    ...statusView(run, new Room(LONGEST_TEXT, 200), card.interrupted === true),
    ...card,
    parent_step: run.parent?.step,
    ...shownPlan(run),
    has_checkpoints: run.code !== undefined,
    steps: run.steps
      .slice(first)
      .map((step) => asShown(run, step))
      .map((step) => ({ ...stepState(run, step, isAlive), output: room.cut<Json | undefined>(step.output) })),
    next_cursor: undefined,
    ...page,
  };
}

export function runChanges(run: Run, page: HistoryPage, isAlive: IsAlive): RunChanges {
  const card = runCard(summarize(run), isAlive);
  const stateOf = (step: Step): StepState => stepState(run, asShown(run, step), isAlive);
  if (page.history.some(({ type }) => type === "stepsInserted" || type === "stepsRemoved"))
    return { ...card, ...shownPlan(run), steps: run.steps.map(stateOf), ...page };
  const named = page.history.flatMap(({ step, steps }) => step ?? steps ?? []);
  const touched = new Set(named.flatMap((id) => [findStep(run, id)?.plan.ofItem?.loop ?? [], id].flat()));
  const loop = currentLoop(run);
  if (loop) touched.add(loop.plan.id);
  // Another step of the group may have asked for a jump, which an approval would let go.
  for (const { plan } of activeSteps(run).filter(awaitsApproval)) touched.add(plan.id);
  if (page.history.some(({ type }) => type === "folderPrepared" || type === "carrierChanged"))
    for (const { plan } of activeSteps(run)) touched.add(plan.id);
  // A recheck is recorded with the step that was reported, and changes how an earlier one is shown.
  if (page.history.some(({ checks }) => checks)) for (const id of layoutOf(run.plan).rechecked) touched.add(id);
  // Once a run has ended, its steps' checks are weighed against the files that it ended on.
  if (page.history.some(({ type }) => type === "runRewound") || (run.code?.final && page.history.length > 0))
    for (const { plan, verified } of run.steps) if (verified) touched.add(plan.id);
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
