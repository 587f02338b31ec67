// The answers that need the store.
import { realpathSync } from "node:fs";
import type { JsonObject } from "../../base/json.ts";
import { activeSteps, hasEnded, isSealed, type Run } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { withStore } from "../../store/open.ts";
import type { RunStore } from "../../store/run-store.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import { agentSteps, needsAgent } from "../../view/next.ts";
import type { Ties } from "./ties.ts";
import { briefOf, editRefusalOf, MOST_RUNS, planModeNotice, reminderOf, unfinishedLines } from "./wording.ts";

interface Conversation {
  ties: Ties;
  /** It was resumed, compacted or forked, rather than begun or cleared. */
  continues: boolean;
  folder: string;
}

interface Stop {
  ties: Ties;
  /** In plan mode the agent cannot report, so holding it would only trap it. */
  isPlanning: boolean;
  /** Something runs in the background, which the agent may or may not be waiting for. */
  isBusy: boolean;
}

/** A second stop with no progress is let through, so that the agent can ask its user. */
export function answerToStop({ ties, isPlanning, isBusy }: Stop, settings: Settings): Promise<JsonObject | undefined> {
  return withStore(settings, async (store): Promise<JsonObject | undefined> => {
    const unfinished = (await drivenRuns(store, ties)).filter(needsAgent);
    if (isPlanning) return unfinished.length > 0 ? { systemMessage: planModeNotice(unfinished) } : undefined;
    // A stop is blocked once while background work runs, and once more after that work has ended.
    const markOf = (run: Run): string => ticketsOf(run) + (isBusy ? " busy" : "");
    const held = unfinished.filter((run) => ![ticketsOf(run), markOf(run)].includes(ties.lastBlock(run.id)));
    for (const run of held) ties.noteBlock(run.id, markOf(run));
    return held.length > 0 ? { decision: "block", reason: reminderOf(held) } : undefined;
  });
}

/** The measure of progress. It changes when a step starts, restarts or leaves the agent's hands, and not with a note. */
function ticketsOf(run: Run): string {
  return `${run.tickets}:${agentSteps(run).map(({ ticket }) => ticket)}`;
}

/** `whose` is the conversation's ties or, for a started agent, the id of its run. */
export function reasonNotToEdit(
  files: string[],
  whose: Ties | string,
  settings: Settings,
): Promise<string | undefined> {
  return withStore(settings, async (store) => {
    const isStarted = typeof whose === "string";
    for (const run of isStarted ? [(await store.load(whose)) ?? []].flat() : await drivenRuns(store, whose)) {
      // `agentSteps` leaves out the steps of started agents.
      const steps = (
        isStarted ? activeSteps(run).filter(({ status }) => status === "running") : agentSteps(run)
      ).filter(isSealed);
      if (steps.length === 0) continue;
      const { guardOf } = await import("../../workspace/edit-guard.ts");
      for (const file of files) {
        const step = await guardOf(run, steps, file, settings);
        if (step) return editRefusalOf(run, step, file);
      }
    }
    return undefined;
  });
}

export function briefing({ ties, continues, folder }: Conversation, settings: Settings): Promise<string | undefined> {
  return withStore(settings, async (store) => {
    const driven = continues ? await drivenRuns(store, ties) : [];
    if (driven.length > 0) return briefOf(driven);
    const unfinished = await unfinishedIn(store, realpathSync(folder));
    return unfinished.length > 0 ? unfinishedLines(unfinished) : undefined;
  });
}

/** Latest change first. Ties to runs that have ended or gone are dropped on the way. */
async function drivenRuns(store: RunStore, ties: Ties): Promise<Run[]> {
  const runs: Run[] = [];
  for (const id of ties.runIds()) {
    try {
      const run = await store.load(id);
      if (run && !hasEnded(run.phase)) runs.push(run);
      else ties.release(id);
    } catch (error) {
      console.error(`stepgate hook: ${messageOf(error)}`);
    }
  }
  return runs.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
}

/** The runs that work in this folder or were started from it, except those that a process carries unattended. */
async function unfinishedIn(store: RunStore, folder: string): Promise<RunSummary[]> {
  const found = new Map<string, RunSummary>();
  for (const place of [{ serverCwd: folder }, { cwd: folder }]) {
    const { runs } = await store.list(
      { kind: "steps", statuses: ["running", "waiting"], ...place },
      { limit: MOST_RUNS + 1 },
    );
    for (const run of runs) if (!run.unattended?.carrier) found.set(run.run_id, run);
  }
  return [...found.values()];
}
