// What an agent may ask for. A person may ask for the same, with fewer limits.

import { asText } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { awaitsCarrier } from "./carrying.ts";
import type { Answer, Cancel, ReportStep, Rewind } from "./commands.ts";
import { decline, refuseDecline } from "./declining.ts";
import type { Draft } from "./draft.ts";
import { advance } from "./flow.ts";
import { needsChecking } from "./gates.ts";
import { notActive, runEnded, staleTicket, unknownStep, whatToDo } from "./guidance.ts";
import { findOnFailure, isActiveSibling, refuseAgentRewind, refuseJump, refuseNext, refuseUnshown } from "./jumps.ts";
import { fail, faultInOutput, hasRoomFor, RUN_IS_FULL, succeed } from "./outcomes.ts";
import { mayCancel } from "./person-commands.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { routeOf } from "./routes.ts";
import { activeWork, awaitsApproval, findStep, hasEnded, idsOf, isActive, type Run, type Step } from "./run.ts";
import { endRun, restart } from "./starting.ts";
import { findRouted, findTarget, stepsToRestart } from "./targets.ts";

type Report = Omit<ReportStep, "type" | "by" | "step">;

export function reportStep(draft: Draft, report: ReportStep): Refusal | undefined {
  const { run } = draft;
  const { status, output, by } = report;
  if (run.plan.kind === "blocks") {
    return refuse("step_not_active", `The server does this run's blocks. ${whatToDo(run)}`);
  }
  if (hasEnded(run.phase)) return runEnded(run);
  const step = findStep(run, report.step);
  if (!step) return unknownStep(run, report.step);
  if (!isActive(step)) return notActive(run, step);
  const stale = staleTicket(
    step,
    report.ticket,
    "This report was not counted. Do the step as it now stands, then report it.",
  );
  if (stale) return stale;
  if (step.question && status === "success") {
    return answer(draft, { type: "answer", by, step: step.plan.id, answer: asText(output) });
  }
  return refuseBusyStep(run, step) ?? takeReport(draft, step, report);
}

/** Takes a report from the agent that may give it, whether the server or a person started that agent. */
export function takeReport(draft: Draft, step: Step, report: Report): Refusal | undefined {
  const { run } = draft;
  const { status, output, next, client, moveTo, breaches } = report;
  const refusal = (status === "success" ? refuseSuccess : status === "declined" ? refuseDecline : refuseFailure)(
    run,
    step,
    report,
  );
  if (refusal) return refusal;
  if (!hasRoomFor(run, report)) return refuse("limit_exceeded", `${RUN_IS_FULL} Report a short summary instead.`);

  if (awaitsCarrier(run) && !step.agent) draft.emit({ type: "runTakenOver" });
  if (moveTo) draft.emit({ type: "runMoved", ...moveTo });
  if (next !== undefined && status !== "success")
    draft.remarks.push("next_step_id was ignored: only a success can jump.");
  if (status === "progress") draft.emit({ type: "stepNoted", step: step.plan.id, note: output, client });
  else if (status === "failure") fail(draft, step, { output, client, breaches });
  else if (status === "declined") decline(draft, step, report);
  else acceptSuccess(draft, step, report);
  return undefined;
}

function acceptSuccess(draft: Draft, step: Step, { output, next, owner, client, breaches }: Report): void {
  const { run } = draft;
  const target = next === undefined ? undefined : findTarget(run, next, step.plan.stage);
  const asked = target && !isActiveSibling(step, target) ? target.name : undefined;
  const jump = step.plan.route ? routeOf(step.plan, output).target : asked;
  if (needsChecking(run, step)) {
    draft.emit({ type: "workClaimed", ...step.address, claim: { number: run.claims + 1, owner, jump, client } });
  } else succeed(draft, step, { output, client, breaches }, jump);
}

function refuseBusyStep(run: Run, step: Step): Refusal | undefined {
  const { plan, claim } = step;
  const name = quote(plan.id);
  if (awaitsApproval(step)) {
    return refuse("awaiting_approval", `${name} is reported and waits for a person to approve it. ${whatToDo(run)}`);
  }
  if (plan.task) return refuse("step_not_active", `The server does ${name} itself. ${whatToDo(run)}`);
  if (step.duty === "commit")
    return refuse("check_running", `${name} is reported and is being committed. ${whatToDo(run)}`);
  if (step.agent)
    return refuse(
      "step_not_active",
      `The server starts a fresh agent for ${name}, which alone reports it. ${whatToDo(run)}`,
    );
  if (step.duty || step.status === "waiting")
    return refuse("step_not_active", `${name} cannot be done yet. ${whatToDo(run)}`);
  return claim && refuse("check_running", `${name} is reported and its checks are running. ${whatToDo(run)}`);
}

/** Changed protected files would block `on_failure` and fail the run. A refusal lets the agent put them back first. */
function refuseFailure(run: Run, step: Step, { status, breaches }: Report): Refusal | undefined {
  const { maxAttempts, id } = step.plan;
  if (status !== "failure" || step.attempt < maxAttempts) return undefined;
  const { breach } = findOnFailure(run, step, breaches);
  const again = { kind: "reportAgain", step: id, how: "afterPuttingBack" } as const;
  return breach && refuse("jump_not_allowed", breach.reason, [...(breach.advice ?? []), again]);
}

function refuseSuccess(run: Run, step: Step, report: Report): Refusal | undefined {
  const { output, next, mismatch, breaches, strayedTo } = report;
  if (strayedTo !== undefined) {
    const advice = `Report again with cwd: ${JSON.stringify(strayedTo)} to move the run there, or with the run's own folder as cwd if your work is in that.`;
    return refuse("wrong_checkout", `You are in another worktree than this run, whose folder is ${run.cwd}. ${advice}`);
  }
  const fault =
    mismatch === undefined
      ? faultInOutput(run, step.plan, output)
      : `The output of ${quote(step.plan.id)} does not fit its output_schema. ${mismatch}`;
  if (fault) return refuse("invalid_output", fault, [{ kind: "reportAgain", step: step.plan.id, how: "fitting" }]);
  if (next === undefined) return undefined;
  const target = findTarget(run, next, step.plan.stage);
  if (!target) return unknownStep(run, next);
  if (!step.plan.route) return refuseJump(run, step, target, breaches);
  const { stage } = step.plan;
  const routed = routeOf(step.plan, output).target;
  const agrees =
    routed === undefined
      ? target.stage === stage + 1 || isActiveSibling(step, target)
      : target.steps[0] === findRouted(run, routed, step.plan)?.steps[0];
  const where = routed === undefined ? "onwards" : `to ${quote(routed)}`;
  return agrees
    ? undefined
    : refuseNext(step, { reason: `The route of ${quote(step.plan.id)} leads ${where} for this output.` });
}

export function rewind(draft: Draft, command: Rewind): Refusal | undefined {
  const { by, to, reason, breaches, acceptsEdits, maybeUsers, restored, shown } = command;
  const { run } = draft;
  const target = findTarget(run, to, run.stage);
  if (!target) return unknownStep(run, to, by);
  if (target.steps.some(({ status }) => status === "pending")) {
    return refuse(
      "step_not_reached",
      `${quote(to)} has not started, and a rewind never moves forward. ${whatToDo(run, by)}`,
    );
  }
  // During the last commit the run stands at an earlier step. To rewind past that step would leave it unfinished.
  if (run.isWrappingUp && run.phase !== "completed" && target.stage > run.stage) {
    const advice = "Rewind to that step or an earlier one.";
    const where = `${quote(to)} comes after the step that is to make the run's last commit`;
    return refuse("step_not_reached", `${where}, and a rewind never moves forward. ${advice}`);
  }
  const refusal = by.kind === "agent" ? refuseAgentRewind(run, target, breaches) : undefined;
  if (refusal) return refusal;
  // Once the files have been put back, the steps must be rewound to match.
  const unshown = shown && restored === undefined ? refuseUnshown(run, target, shown) : undefined;
  if (unshown) return unshown;

  const feedback = [reason, failureToRecall(run, by)].filter(Boolean).join("\n\n") || undefined;
  const accepts = by.kind === "person" ? idsOf(stepsToRestart(run, target).filter(({ seals }) => seals)) : [];
  draft.emit({ type: "runRewound", to: target.name, by, reason, accepts, acceptsEdits, maybeUsers });
  if (hasEnded(run.phase)) draft.emit({ type: "runStarted" });
  if (restored && by.kind === "person") draft.emit({ type: "filesRestored", by, ...restored });
  restart(draft, target, { cause: "rewind", feedback });
  advance(draft);
  return undefined;
}

/** A fresh agent must be told why the run failed, or it would repeat the mistake. */
function failureToRecall({ unattended, phase, ending, steps }: Run, by: Rewind["by"]): string | undefined {
  if (!unattended || phase !== "failed" || !ending?.reason) return undefined;
  const wasBreach = steps.some(
    ({ status, advice }) => status === "failed" && advice?.some(({ kind }) => kind === "putBack"),
  );
  const since = wasBreach && by.kind === "person" ? "\nA person has since accepted the files as they now are." : "";
  return `The run had failed. ${ending.reason}${since}`;
}

/** Only a person may cancel a failed run. An agent could otherwise hide its failure. */
export function cancel(draft: Draft, { by, reason }: Cancel): Refusal | undefined {
  const { phase, ending } = draft.run;
  if (by.kind === "person" ? !mayCancel(draft.run) : hasEnded(phase)) return runEnded(draft.run, by);
  const failure = ending?.reason && `It had failed. ${ending.reason}`;
  endRun(draft, "cancelled", { by, reason: [reason, failure].filter(Boolean).join("\n") || undefined });
  return undefined;
}

export function answer(draft: Draft, { by, step, ticket, answer }: Answer): Refusal | undefined {
  const { run } = draft;
  if (hasEnded(run.phase)) return runEnded(run, by);
  if (step !== undefined && !findStep(run, step)) return unknownStep(run, step, by);
  const asking = activeWork(run).filter((work) => work.question && (step ?? work.plan.id) === work.plan.id);
  const work = asking.find((other) => other.ticket === ticket) ?? asking[0];
  if (!work) return refuse("step_not_active", `No question is waiting for an answer. ${whatToDo(run, by)}`);
  const stale = staleTicket(work, ticket, "Read the question that it asks now, and answer that.");
  if (!stale) draft.emit({ type: "questionAnswered", ...work.address, answer, by });
  return stale;
}
