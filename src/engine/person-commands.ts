// What only a person may ask for. No MCP tool leads here.

import { quote } from "../base/text.ts";
import { checkpointOf } from "./code.ts";
import { refuseOtherTree } from "./code-commands.ts";
import type { Ruling } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { advance, moveOn } from "./flow.ts";
import { runEnded, staleTicket, unknownStep } from "./guidance.ts";
import { type Refusal, refuse } from "./refusal.ts";
import type { Run } from "./run.ts";
import { awaitsApproval, findStep, hasEnded, isActive, type Step, stepsOfStages } from "./run.ts";
import { abandonItems, startSteps } from "./starting.ts";

export function takeRuling(draft: Draft, command: Ruling): Refusal | undefined {
  const { run } = draft;
  const { type, by, comment } = command;
  const step = findStep(run, command.step);
  if (!step) return unknownStep(run, command.step, by);
  const reopens = type === "waive" && run.phase === "failed";
  if (hasEnded(run.phase) && !reopens) return runEnded(run, by);

  const { id, stage } = step.plan;
  const stale =
    step.status === "pending" ? undefined : staleTicket(step, command.ticket, "Look at it again before you decide.");
  // From another machine, a person sees the files as they were reported.
  const checkpoint = command.checkpoint ?? checkpointOf(run.code, step.reported ?? null);
  const refusal = stale ?? refuseState(run, command, step) ?? refuseOtherTree(command.tree, checkpoint?.tree);
  if (refusal) return refusal;
  if (type !== "approve" && !comment?.trim()) {
    const why = type === "reject" ? "the agent is told it as feedback" : "the history keeps it as the reason";
    return refuse("invalid_arguments", `To ${type} a step, give a comment: ${why}.`);
  }

  if (type === "approve") {
    const awaitsCommit = step.plan.commit || run.isWrappingUp || undefined;
    draft.emit({ type: "stepApproved", step: id, by, comment, checkpoint, awaitsCommit });
    if (!awaitsCommit) moveOn(draft, id);
  } else if (type === "reject") {
    draft.emit({ type: "stepRejected", step: id, by, comment });
    startSteps(draft, [step], { cause: "rejection", feedback: comment });
  } else {
    abandonItems(draft, step, "The step was waived.");
    draft.emit({ type: "stepWaived", step: id, by, comment });
    if (reopens) draft.emit({ type: "runStarted" });
    startSteps(
      draft,
      stepsOfStages(draft.run, stage).filter(({ status }) => status === "cancelled"),
    );
    advance(draft);
  }
  return undefined;
}

/** A failed run is open too, until a person rewinds it or gives it up. */
export function mayCancel({ phase }: Run): boolean {
  return phase === "failed" || !hasEnded(phase);
}

export function mayWaive(run: Run, step: Step): boolean {
  const isOpen = isActive(step) || (step.status === "failed" && step.plan.stage === run.stage);
  return isOpen && !step.inserted && mayCancel(run);
}

function refuseState(run: Run, { type }: Ruling, step: Step): Refusal | undefined {
  if (step.inserted)
    return refuse("step_not_active", `${quote(step.plan.id)} is a loop. Name a step of one of its items.`);
  const state = `${quote(step.plan.id)} is ${step.status}`;
  if (type !== "waive") {
    return awaitsApproval(step)
      ? undefined
      : refuse("step_not_active", `${state}, and is not waiting for an approval.`);
  }
  if (mayWaive(run, step)) return undefined;
  return refuse("step_not_active", `${state}. Only an active or failed step of the current stage can be waived.`);
}
