// What hooks tell the model. Runs are shown as the tools show them, so that it meets one format.

import { clip, listNames, quote } from "../../base/text.ts";
import { globsOf } from "../../engine/plan.ts";
import { isActive, type Run, type Step } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { Room } from "../../view/fit.ts";
import { positionOf } from "../../view/position.ts";
import { statusView } from "../../view/status.ts";

/** Both clients pass on 9,000 characters whole. Claude Code cuts a longer text to a preview. */
const MOST_CHARACTERS = 8900;
const RUNS_IN_FULL = 3;
export const MOST_RUNS = 20;

export function reminderOf(runs: Run[]): string {
  return describe(
    'Stepgate: your run is not finished. Carry on as "next" says. If you need an answer from the user, ask and stop again. If they have dropped the task, call cancel_run.',
    runs,
    positionOf,
  );
}

export function briefOf(runs: Run[]): string {
  return describe(
    'Stepgate: this conversation is driving a workflow. Here is where it stands, with the outputs so far. Carry on as "next" says. A step that you gave to a subagent still shows as running: if that subagent is at work or has answered, use its result, and do not start the step again.',
    runs,
    (run, room) => {
      // Of a long run, the steps just done matter most.
      const first = Math.max(0, run.steps.findLastIndex(isActive) + 1 - room.rows);
      return statusView(run, room, false, first);
    },
  );
}

/** For the user. */
export function planModeNotice(runs: Run[]): string {
  const names = runs.slice(0, MOST_RUNS).map(({ id, plan }) => `${id} of ${quote(clip(plan.name, 100))}`);
  return `Stepgate: the agent cannot report steps in plan mode. Leave plan mode, and tell it to carry on with ${names.join(", ")}.`;
}

export function editRefusalOf({ id }: Run, { plan }: Step, file: string): string {
  const rule = plan.readOnly ? "must change no file" : `protects ${listNames(globsOf(plan.protect))}`;
  return `Stepgate: the step ${quote(plan.id)} of ${id} ${rule}, so leave ${file} as it is. If the step cannot be done that way, tell the user.`;
}

export function unfinishedLines(runs: RunSummary[]): string {
  const label = (text: string): string => clip(JSON.stringify(text), 150);
  const lines = runs.slice(0, MOST_RUNS).map(({ run_id, workflow, title, status, progress, updated_at }) => {
    const about = title ? `${label(workflow)}, ${label(title)}` : label(workflow);
    return `- ${run_id}: ${about}; ${status}, ${progress.done} of ${progress.total} steps done, last changed ${updated_at}`;
  });
  return [
    "Stepgate: this folder has unfinished runs. Only if the user wants one carried on, call get_run_status with its id.",
    ...lines,
    ...(runs.length > MOST_RUNS ? ["list_runs has more."] : []),
  ].join("\n");
}

/** A heading and a line for each run, with the most room that keeps the whole under the limit. */
function describe(heading: string, runs: Run[], view: (run: Run, room: Room) => object): string {
  const others = runs.slice(RUNS_IN_FULL, MOST_RUNS).map(({ id }) => id);
  for (let characters = MOST_CHARACTERS; ; characters = Math.floor(characters * 0.7)) {
    const room = new Room(characters, Math.ceil(characters / 80));
    const text = [
      heading,
      ...runs.slice(0, RUNS_IN_FULL).map((run) => JSON.stringify(view(run, room))),
      ...(others.length > 0 ? [`Also unfinished: ${others.join(", ")}.`] : []),
      ...(room.shortened ? ["get_run_status gives shortened texts whole."] : []),
    ].join("\n");
    if (text.length <= MOST_CHARACTERS || characters < 80) return clip(text, MOST_CHARACTERS);
  }
}
