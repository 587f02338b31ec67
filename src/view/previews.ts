// What a person's command would do. The engine itself is asked, so the two cannot differ.
import type { Command } from "../engine/commands.ts";
import { decide } from "../engine/decide.ts";
import { guardsFiles } from "../engine/plan.ts";
import { isRefusal, type Refusal } from "../engine/refusal.ts";
import { findStep, type Person, type Run } from "../engine/run.ts";

export interface Preview {
  restarted: string[];
  reset: string[];
  skipped: string[];
  /** The loops whose items go, with their steps. */
  dropped: string[];
  /** The restarted steps that guard files. A rewind accepts those files as they are. */
  guarding?: string[];
}

export function previewRewind(run: Run, to: string, by: Person): Preview | Refusal {
  const all = preview(run, { type: "rewind", by, to });
  if (isRefusal(all)) return all;
  const guarding = all.restarted.filter((id) => guardsFiles(findStep(run, id)?.plan ?? {}));
  return guarding.length > 0 ? { ...all, guarding } : all;
}

/** It leaves out the steps that would start for the first time. */
export function previewWaiver(run: Run, step: string, by: Person): Preview | Refusal {
  const all = preview(run, { type: "waive", by, step, comment: "A preview" });
  const hasBegun = (id: string): boolean => (findStep(run, id)?.status ?? "pending") !== "pending";
  return isRefusal(all) ? all : { ...all, restarted: all.restarted.filter(hasBegun) };
}

function preview(run: Run, command: Command): Preview | Refusal {
  const { events, refusal } = decide(run, command, run.updatedAt);
  if (refusal) return refusal;
  const restarted = new Set(events.flatMap((event) => (event.type === "stepStarted" ? event.step : [])));
  const reset = events.flatMap((event) => (event.type === "stepsReset" ? event.steps : []));
  const dropped = events.flatMap((event) => (event.type === "stepsRemoved" ? event.step : []));
  const stays = (id: string): boolean => !dropped.some((loop) => loop === findStep(run, id)?.plan.ofItem?.loop);
  return {
    restarted: [...restarted],
    reset: reset.filter((id) => !restarted.has(id) && stays(id)),
    skipped: events.flatMap((event) => (event.type === "stepsSkipped" ? event.steps : [])),
    dropped,
  };
}
