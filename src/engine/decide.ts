import { clip } from "../base/text.ts";
import { answer, cancel, reportStep, rewind } from "./agent-commands.ts";
import { beginRestore, endRestore, recordCheckpoint } from "./code-commands.ts";
import type { Command } from "./commands.ts";
import { Draft } from "./draft.ts";
import type { RunEvent } from "./events.ts";
import { holdSteps, retry, setBudget } from "./holds.ts";
import { decideLanding } from "./landing-claims.ts";
import { forgetOrphans, noteOrphans } from "./orphans.ts";
import { takeRuling } from "./person-commands.ts";
import type { Refusal } from "./refusal.ts";
import { type Actor, AGENT, activeSteps, awaitsOutputs, hasEnded, type Instant, idsOf, type Run } from "./run.ts";
import { claimTasks, settle, start, startChild, takeOver, timeOut } from "./server-commands.ts";
import { endRun } from "./starting.ts";

/** Enough to see what an agent tried, too few for one to fill a disk with. */
const RECORDED_REFUSALS = 100;

/** A refusal has events too, because the history records it. */
export interface Decision {
  events: RunEvent[];
  /** The run with those events folded in. */
  run: Run;
  refusal?: Refusal;
  remarks: string[];
}

/** Every rule of a workflow is reached from here. Pure: no I/O, clock, randomness or expression language. */
export function decide(run: Run, command: Command, now: Instant): Decision {
  const draft = new Draft(run, now);
  const refusal = obey(draft, command);
  if (refusal) recordRefusal(draft, command, refusal);
  else noteOrphans(draft, run, command);
  const { events, remarks } = draft;
  return { events, run: events.length > 0 ? draft.run : run, refusal, remarks };
}

function recordRefusal(draft: Draft, command: Command, refusal: Refusal): void {
  const request = draft.run.refusals < RECORDED_REFUSALS && requestOf(command, refusal);
  if (!request) return;
  draft.emit({
    type: "commandRefused",
    ...request,
    step: request.step && clip(request.step, 200),
    active: idsOf(activeSteps(draft.run).slice(0, 10)),
    code: refusal.code,
    message: clip(refusal.message, 2000),
  });
}

/** Who asked for what. The server's own commands are nobody's request, unless they end an agent's report. */
function requestOf(command: Command, { code }: Refusal): { command: string; step?: string; by: Actor } | undefined {
  if (command.type === "settle" && command.outcome.kind === "unmet" && code === "check_failed") {
    return { command: "reportStep", step: command.address.step, by: AGENT };
  }
  // A landing that must wait for another is not worth recording.
  if (!("by" in command && command.by) || command.type === "claimLanding") return undefined;
  const step = "step" in command ? command.step : "to" in command ? command.to : undefined;
  return { command: command.type, step, by: command.by };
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
      return takeRuling(draft, command);
    case "retry":
      return retry(draft, command);
    case "setBudget":
      return setBudget(draft, command);
    case "settle":
      return settle(draft, command);
    case "claimLanding":
    case "endLanding": {
      const facts = decideLanding(draft.run, command);
      if (!Array.isArray(facts)) return facts;
      for (const fact of facts) draft.emit(fact);
      break;
    }
    case "startChild":
      return startChild(draft, command);
    case "start":
      start(draft);
      break;
    case "holdSteps":
      holdSteps(draft, command.obstacle);
      break;
    case "claimTasks":
      claimTasks(draft, command);
      break;
    case "takeOver":
      takeOver(draft, command);
      break;
    case "forgetOrphans":
      forgetOrphans(draft, command.children);
      break;
    case "carry":
      draft.emit({ type: "carrierChanged", carrier: command.carrier });
      break;
    case "noteSession": {
      const { type: _, address, ...session } = command;
      draft.emit({ type: "agentStarted", ...address, ...session });
      break;
    }
    case "recordCall":
      draft.emit({ type: "agentRan", ...command.address, ticket: command.ticket, call: command.call });
      break;
    case "chargeChild":
      draft.emit({ type: "childAgentRan", child: command.child, call: command.call });
      break;
    case "claimNotification":
      draft.emit({ type: "noticeClaimed", key: command.key, owner: command.owner });
      break;
    case "endNotification":
      if (draft.run.senders?.[command.key])
        draft.emit({ type: "noticeEnded", key: command.key, reason: command.reason });
      break;
    case "timeOut":
      timeOut(draft);
      break;
    case "sealFiles":
      draft.emit({ type: "filesProtected", step: command.step, ...command.seals });
      break;
    case "recordCheckpoint":
      recordCheckpoint(draft, command);
      break;
    case "missCheckpoint":
      draft.emit({ type: "checkpointMissed", reason: command.reason });
      break;
    case "beginRestore":
      beginRestore(draft, command);
      break;
    case "endRestore":
      endRestore(draft, command);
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
