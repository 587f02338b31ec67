import { answer, cancel, reportStep, rewind } from "./agent-commands.ts";
import type { Command } from "./commands.ts";
import { Draft } from "./draft.ts";
import type { RunEvent } from "./events.ts";
import { endRun } from "./flow.ts";
import { judge } from "./person-commands.ts";
import type { Refusal } from "./refusal.ts";
import { activeSteps, awaitsOutputs, hasEnded, type Instant, idsOf, type Run } from "./run.ts";
import { claimTasks, settle, start, startChild } from "./server-commands.ts";
import { clip } from "./text.ts";

/** Enough to see what an agent tried, too few for one to fill a disk with. */
const RECORDED_REFUSALS = 100;

/** A refusal has events too, because the history records it. */
export interface Decision {
  events: RunEvent[];
  refusal?: Refusal;
  notices: string[];
}

/** Every rule of a workflow is reached from here. Pure: no I/O, clock, randomness or expression language. */
export function decide(run: Run, command: Command, now: Instant): Decision {
  const draft = new Draft(run, now);
  const refusal = obey(draft, command);
  if (refusal && "by" in command && run.refusals < RECORDED_REFUSALS) {
    const step = "step" in command ? command.step : "to" in command ? command.to : undefined;
    draft.emit({
      type: "commandRefused",
      command: command.type,
      step: step && clip(step, 200),
      by: command.by,
      active: idsOf(activeSteps(run).slice(0, 10)),
      code: refusal.code,
      message: clip(refusal.message, 2000),
    });
  }
  return { events: draft.events, refusal, notices: draft.notices };
}

function obey(draft: Draft, command: Command): Refusal | undefined {
  switch (command.type) {
    case "reportStep":
      return reportStep(draft, command);
    case "rewind":
      return rewind(draft, command);
    case "cancel":
      return cancel(draft, command);
    case "answer":
      return answer(draft, command);
    case "approve":
    case "reject":
    case "waive":
      return judge(draft, command);
    case "settle":
      return settle(draft, command);
    case "startChild":
      return startChild(draft, command);
    case "start":
      start(draft);
      break;
    case "claimTasks":
      claimTasks(draft, command.owner);
      break;
    case "sealFiles":
      draft.emit({ type: "filesSealed", step: command.step, hashes: command.hashes });
      break;
    case "complete":
      if (awaitsOutputs(draft.run)) endRun(draft, "completed", { outputs: command.outputs });
      break;
    case "fail":
      if (!hasEnded(draft.run.phase)) endRun(draft, "failed", { reason: command.reason });
      break;
  }
  return undefined;
}
