// A run's history in entries that stay small however large the outputs are. Each says where its whole event lies.

import { asText } from "../base/json.ts";
import { clip } from "../base/text.ts";
import type { AgentCall, Obstacle } from "../engine/agents.ts";
import type { Amounts, BudgetScope } from "../engine/amounts.ts";
import { needsPreparing } from "../engine/carrying.ts";
import { countOf } from "../engine/changes.ts";
import type { RunEvent } from "../engine/events.ts";
import { verdictIn } from "../engine/routes.ts";
import {
  type Actor,
  type Cause,
  type EndStatus,
  type Evidence,
  findStep,
  type Instant,
  labelOfItem,
  passed,
  type Run,
} from "../engine/run.ts";
import { eventsIn } from "../store/older-formats.ts";
import { type RunStore, wholeHistory } from "../store/run-store.ts";
import { openCommand } from "./agents.ts";
import { describeFiles, linesOf } from "./code.ts";
import { describeOutcome } from "./landing.ts";

const RECORDS_PER_PAGE = 500;
const LONGEST_TEXT = 400;
const LONGEST_KEY = 80;

export interface HistoryEntry {
  revision: number;
  /** The event's place among those of its revision. */
  index: number;
  at: Instant;
  type: RunEvent["type"];
  step?: string;
  item?: number;
  /** What to call the loop item, unless the loop has been started afresh since. */
  key?: string;
  steps?: string[];
  items?: number[];
  /** Where a jump or a rewind led. */
  to?: string[];
  /** Of a jump: which of `steps` had their jump taken, and the first step that each led to. */
  granted?: { from: string; to: string }[];
  /** Of a released claim: its process had died. */
  taken_over?: boolean;
  by?: Actor;
  /** The start of its comment, reason, note, question, answer or refusal. */
  text?: string;
  ticket?: number;
  attempt?: number;
  cause?: Cause;
  status?: EndStatus;
  declined?: true;
  verified?: boolean;
  awaits_approval?: boolean;
  checks?: { command: string; passed: boolean; duration_ms: number; expect?: "failure" }[];
  count?: number;
  /** What a loop's items are called. */
  labels?: string[];
  /** The files that were uncommitted when the run began. */
  uncommitted?: string;
  /** The files that changed while no step was active. */
  between_steps?: string;
  /** The lines that a list of changed files adds and removes. */
  lines?: { added: number; removed: number };
  /** A tree, or a commit. */
  id?: string;
  /** The number of a checkpoint. */
  number?: number;
  /** Of a success: what its output has under the key of its route. */
  routed?: { key: string; verdict: string };
  /** The checkpoint that undoes a restore. */
  undo?: number;
  awaits_commit?: boolean;
  child?: string;
  command?: string;
  code?: string;
  /** Of a claim: it is for starting an agent. */
  starts_agent?: true;
  /** Of a run's creation: its first claim is for setting up its worktree. */
  sets_up?: true;
  /** As much as is known of a started agent, with the command that opens its conversation. */
  call?: Partial<AgentCall> & { open?: string };
  obstacle?: Omit<Obstacle, "reason">;
  retry_at?: Instant;
  budget?: { scope: BudgetScope; limits: Amounts };
  carried?: boolean;
}

export interface HistoryPage {
  history: HistoryEntry[];
  /** The last revision on this page. There is more while it is below the run's. */
  history_revision: number;
}

export async function historyPage(store: RunStore, run: Run, after: number): Promise<HistoryPage> {
  const limit = Math.min(RECORDS_PER_PAGE, run.revision - after);
  const records = limit > 0 ? await store.history(run.id, after, limit) : [];
  return {
    history: records.flatMap((record) =>
      Array.from(eventsIn(record), (event, index) => {
        const entry = entryOf(event, record.revision, index);
        return { ...entry, key: keyOf(run, entry), routed: routedBy(run, event) };
      }),
    ),
    history_revision: records.at(-1)?.revision ?? after,
  };
}

/** Stops at the revision of `run`, so that the history agrees with its steps. */
export async function eventsOf(store: RunStore, run: Run): Promise<RunEvent[]> {
  return (await wholeHistory(store, run.id)).slice(0, run.revision).flatMap((record) => [...eventsIn(record)]);
}

export function entryOf(event: RunEvent, revision: number, index: number): HistoryEntry {
  const { at, type } = event;
  const step = "step" in event ? event.step : undefined;
  const item = "item" in event ? event.item : undefined;
  const by = "by" in event ? event.by : undefined;
  const { text, ...details } = detailsOf(event);
  return { revision, index, at, type, step, item, by, text: text && clip(text, LONGEST_TEXT), ...details };
}

function keyOf(run: Run, { step: id = "", item, at }: HistoryEntry): string | undefined {
  if (item === undefined) return undefined;
  const step = findStep(run, id);
  const found = step?.startedAt && step.startedAt <= at ? step.loop?.items[item] : undefined;
  return found && clip(labelOfItem(found), LONGEST_KEY);
}

function routedBy(run: Run, event: RunEvent): HistoryEntry["routed"] {
  if (event.type !== "stepSucceeded") return undefined;
  const key = findStep(run, event.step)?.plan.route?.key;
  const verdict = key === undefined ? undefined : verdictIn(event.output, key);
  return key === undefined || verdict === undefined ? undefined : { key, verdict: clip(asText(verdict), LONGEST_KEY) };
}

function detailsOf(event: RunEvent): Partial<HistoryEntry> {
  switch (event.type) {
    case "runCreated":
      return { sets_up: needsPreparing(event) || undefined };
    case "workClaimed":
      return { starts_agent: event.claim.agentSince ? true : undefined };
    case "agentStarted": {
      const { ticket, agent, client, session } = event;
      return { ticket, call: { agent, client, session, open: openCommand(event) } };
    }
    case "agentRan":
      return { ticket: event.ticket, call: { ...event.call, open: openCommand(event.call) } };
    case "agentCorrected":
      return { text: event.reason };
    case "workHeld": {
      const { reason, ...obstacle } = event.obstacle;
      return { text: reason, obstacle, retry_at: event.retry?.at };
    }
    case "budgetSet":
      return { budget: { scope: event.scope, limits: event.budget } };
    case "carrierChanged":
      return { carried: event.carrier !== undefined };
    case "noticeEnded":
      return { text: event.reason };
    case "landingClaimed":
      return { command: event.goal };
    case "landingEnded":
      return { command: event.goal, text: describeOutcome(event.outcome) };
    case "runRewound":
      return { to: [event.to], text: event.reason };
    case "runEnded":
      return { status: event.status, declined: event.declined, text: event.reason };
    case "jumpTaken": {
      const { from: steps, to, granted } = event;
      const all = to.slice(0, 1).flatMap((first) => steps.map((from) => ({ from, to: first })));
      return { steps, to, granted: granted ?? all };
    }
    case "claimReleased":
      return { taken_over: event.takenOver };
    case "stepStarted":
      return { ticket: event.ticket, attempt: event.attempt, cause: event.cause, text: event.feedback };
    case "stepNoted":
      return { text: asText(event.note) };
    case "stepSucceeded":
      return { verified: event.verified, awaits_approval: event.awaitsApproval, awaits_commit: event.awaitsCommit };
    case "stepFailed":
      return { text: event.reason ?? asText(event.output) };
    case "stepApproved":
      return { text: event.comment, id: event.checkpoint?.tree, awaits_commit: event.awaitsCommit };
    case "stepRejected":
    case "stepWaived":
      return { text: event.comment };
    case "stepsSkipped":
      return { steps: event.steps, text: event.reason };
    case "stepsReset":
    case "stepsCancelled":
      return { steps: event.steps };
    case "filesProtected":
      return { count: event.covers.protect };
    case "runMoved":
      return { text: event.cwd };
    case "checkpointTaken":
      return {
        id: event.checkpoint.tree,
        number: event.number,
        count: event.unstored && countOf(event.unstored),
        text: event.unstored?.files.join(", "),
        uncommitted: event.uncommitted && describeFiles(event.uncommitted),
        between_steps: event.betweenSteps && describeFiles(event.betweenSteps),
      };
    case "checkpointMissed":
      return { text: event.reason };
    case "commitHeld":
      return { text: event.reason, count: event.atStake?.length };
    case "filesChanged":
    case "reviewPrepared":
      return { ticket: event.ticket, count: countOf(event), lines: linesOf(event) };
    case "restoreBegan":
      return { undo: event.undo };
    case "filesRestored":
      return { count: event.count };
    case "stepCommitted":
      return { id: event.commit };
    case "checksRan":
      return { checks: checksOf(event.evidence) };
    case "workCutShort":
      return { ticket: event.ticket, checks: event.evidence?.length ? checksOf(event.evidence) : undefined };
    case "loopExpanded":
      return { count: event.items.length };
    case "stepsInserted":
      return {
        count: event.list.length,
        labels: [...new Map(event.steps.map(({ ofItem }) => [ofItem?.number, ofItem?.label ?? ""])).values()],
      };
    case "itemsSkipped":
      return { items: event.items, text: event.reason };
    case "childStarted":
      return { child: event.child };
    case "questionAsked":
      return { ticket: event.ticket, text: event.question.text };
    case "questionAnswered":
      return { text: event.answer };
    case "commandRefused":
      return { command: event.command, code: event.code, steps: event.active, text: event.message };
    default:
      return {};
  }
}

function checksOf(evidence: Evidence[]): HistoryEntry["checks"] {
  return evidence.map((check) => ({
    command: clip(check.command, LONGEST_TEXT),
    passed: passed(check),
    duration_ms: check.durationMs,
    expect: check.expect,
  }));
}
