// A run as a person sees it: unlike the agent, they are shown the steps to come and how each was proved.

import type { Json } from "../base/json.ts";
import type { Seals } from "../engine/code.ts";
import { decide } from "../engine/decide.ts";
import { currentLoop } from "../engine/loops.ts";
import { layoutOf, type Plan } from "../engine/plan.ts";
import type { Refusal } from "../engine/refusal.ts";
import {
  findStep,
  type Instant,
  isVerified,
  type Loop,
  type Owner,
  type Person,
  type Run,
  type Step,
} from "../engine/run.ts";
import { type RunSummary, summarize } from "../engine/summary.ts";
import { Room } from "./fit.ts";
import type { HistoryPage } from "./history.ts";
import { type RunRow, runRow } from "./listing.ts";
import { asShown } from "./loops.ts";
import { type Status, type StepRow, statusView, stepRow } from "./status.ts";

const LONGEST_TEXT = 13_000;
/** Shared between the outputs of all the steps. Whole outputs are read one at a time. */
const OUTPUT_CHARACTERS = 200_000;

type IsAlive = (owner: Owner) => boolean;

export interface RunCard
  extends RunRow,
    Pick<
      RunSummary,
      "kind" | "revision" | "needs_person" | "created_at" | "ended_at" | "reason" | "parent" | "read_only"
    > {}

export interface StepState extends StepRow {
  ticket: number;
  visits: number;
  started_at?: Instant;
  ended_at?: Instant;
  /** A process is running its checks or its block. */
  executing?: true;
  child?: string;
  /** Why its commit waits for a person. */
  held?: string;
  /** How many files its gates covered when it started. */
  covers?: Seals["covers"];
  /** It passed its checks, and has failed them since. */
  broken?: true;
  loop?: { done: number; failed: number; total: number };
}

export interface RunDetail extends RunCard, Omit<Status, keyof RunCard>, HistoryPage {
  plan: Plan;
  /** It records its files. */
  has_checkpoints: boolean;
  /** For a child run: the step of `parent` that started it. */
  parent_step?: string;
  steps: StepState[];
}

/** What a reader who knows the run up to some revision lacks. */
export interface RunChanges extends RunCard, HistoryPage {
  steps: StepState[];
  /** Present, with all the steps, when a loop has inserted or dropped some. */
  plan?: Plan;
}

/** With neither `run` nor `deleted`, the run has changed but cannot be read. */
export interface RunNews {
  run_id: string;
  run?: RunCard;
  deleted?: true;
}

export interface RewindPreview {
  restarted: string[];
  reset: string[];
  /** The loops whose items go, with their steps. */
  dropped: string[];
}

export function runCard(summary: RunSummary, isAlive: IsAlive): RunCard {
  const { kind, revision, needs_person, created_at, ended_at, reason, parent, read_only } = summary;
  return { ...runRow(summary, isAlive), kind, revision, needs_person, created_at, ended_at, reason, parent, read_only };
}

export function runDetail(run: Run, page: HistoryPage, isAlive: IsAlive, first = 0): RunDetail {
  const card = runCard(summarize(run), isAlive);
  const room = new Room(Math.min(LONGEST_TEXT, OUTPUT_CHARACTERS / run.steps.length), Infinity);
  return {
    ...statusView(run, new Room(LONGEST_TEXT, 200), card.interrupted === true),
    ...card,
    parent_step: run.parent?.step,
    plan: run.plan,
    has_checkpoints: run.code !== undefined,
    steps: run.steps
      .slice(first)
      .map((step) => asShown(run, step))
      .map((step) => ({ ...stepState(step, isAlive), output: room.cut<Json | undefined>(step.output) })),
    next_cursor: undefined,
    ...page,
  };
}

export function runChanges(run: Run, page: HistoryPage, isAlive: IsAlive): RunChanges {
  const card = runCard(summarize(run), isAlive);
  const stateOf = (step: Step): StepState => stepState(asShown(run, step), isAlive);
  if (page.history.some(({ type }) => type === "stepsInserted" || type === "stepsRemoved"))
    return { ...card, plan: run.plan, steps: run.steps.map(stateOf), ...page };
  const named = page.history.flatMap(({ step, steps }) => step ?? steps ?? []);
  const touched = new Set(named.flatMap((id) => [findStep(run, id)?.plan.ofItem?.loop ?? [], id].flat()));
  const loop = currentLoop(run);
  if (loop) touched.add(loop.plan.id);
  // A recheck is recorded with the step that was reported, and changes how an earlier one is shown.
  if (page.history.some(({ checks }) => checks)) for (const id of layoutOf(run.plan).rechecked) touched.add(id);
  const steps = [...touched].flatMap((id) => findStep(run, id) ?? []).map(stateOf);
  return { ...card, steps, ...page };
}

/** Asks the engine itself, so that the list cannot differ from what a rewind would do. */
export function previewRewind(run: Run, to: string, by: Person): RewindPreview | Refusal {
  const { events, refusal } = decide(run, { type: "rewind", by, to }, run.updatedAt);
  if (refusal) return refusal;
  const restarted = new Set(events.flatMap((event) => (event.type === "stepStarted" ? event.step : [])));
  const reset = events.flatMap((event) => (event.type === "stepsReset" ? event.steps : []));
  const dropped = events.flatMap((event) => (event.type === "stepsRemoved" ? event.step : []));
  const stays = (id: string): boolean => !dropped.some((loop) => loop === findStep(run, id)?.plan.ofItem?.loop);
  return { restarted: [...restarted], reset: reset.filter((id) => !restarted.has(id) && stays(id)), dropped };
}

function stepState(step: Step, isAlive: IsAlive): StepState {
  const { ticket, visits, startedAt, endedAt, claim, child, loop } = step;
  return {
    ...stepRow(step),
    ticket,
    visits,
    started_at: startedAt,
    ended_at: endedAt,
    executing: (claim && isAlive(claim.owner)) || undefined,
    child,
    held: step.status === "waiting" ? step.reason : undefined,
    covers: step.seals?.covers,
    broken: (step.verified && !isVerified(step)) || undefined,
    loop: loop && loopProgress(loop),
  };
}

function loopProgress({ items }: Loop): StepState["loop"] {
  return {
    done: items.filter(({ endedAt }) => endedAt).length,
    failed: items.filter(({ status }) => status === "failed").length,
    total: items.length,
  };
}
