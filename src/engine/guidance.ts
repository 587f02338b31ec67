// The refusals that several commands share. Each ends by saying what to do instead.

import { didYouMean, listNames, quote } from "../base/text.ts";
import { awaitsCarrier } from "./carrying.ts";
import { type Refusal, refuse } from "./refusal.ts";
import {
  type Actor,
  activeSteps,
  activeWork,
  awaitsApproval,
  firstAsking,
  hasEnded,
  idsOf,
  isReportable,
  type Run,
  type Work,
} from "./run.ts";
import { awaitsAcceptance } from "./tests.ts";

const WAIT = "call get_run_status with wait_seconds";
const OLD_TESTS = "Tests that used to pass are changed or lost, which is for a person to accept.";

export function whatToDo(run: Run, by?: Actor): string {
  const forPerson = by?.kind === "person";
  if (run.phase === "queued") return forPerson ? "The run is still queued." : whileNotReporting(run);
  if (run.phase === "completed") return "Nothing is left to do.";
  if (hasEnded(run.phase)) return forPerson ? "A rewind can reopen it." : "Tell the user; a rewind can reopen it.";
  if (forPerson) return `The run is at ${listNames(idsOf(activeSteps(run)))}.`;
  const reportable = activeSteps(run).filter(isReportable);
  return reportable.length > 0 ? `Do and report ${listNames(idsOf(reportable))} now.` : whileNotReporting(run);
}

/** For an agent that has no step to report. Refusals and `next` both end with this, so they cannot disagree. */
export function whileNotReporting(run: Run): string {
  if (run.phase === "queued" && awaitsCarrier(run))
    return `The run is queued, and no process carries it. Tell the user to run \`stepgate resume ${run.id}\`.`;
  if (run.phase === "queued") return `The run is queued. To wait for it, ${WAIT}.`;
  const asking = firstAsking(run);
  if (asking) {
    const how = run.plan.kind === "blocks" ? "resume_workflow" : "report_step_result, with the answer as output";
    return `${quote(asking.plan.id)} asks a question. Answer it through ${how}. If you must ask the user, you may end your turn.`;
  }
  const active = activeSteps(run);
  const held = active.filter(awaitsApproval);
  const stuck = activeWork(run).find(({ obstacle }) => obstacle);
  if (stuck && held.length === 0)
    return `${describeHold(run, stuck)} Tell the user. You may then end your turn, or ${WAIT}.`;
  if (held.length === 0) return `The server is working on ${listNames(idsOf(active))}. To wait, ${WAIT}.`;
  const why = held.flatMap((step) => step.reason ?? (awaitsAcceptance(step) ? OLD_TESTS : [])).join(" ");
  return `${why && `${why} `}A person must approve ${listNames(idsOf(held))}, and you must not. Give the user the dashboard link, or \`stepgate show ${run.id}\`. You may then end your turn, or ${WAIT}.`;
}

/** Why an agent does not work on it, and what mends that. */
export function describeHold({ id }: Run, { plan, obstacle, retry }: Work): string {
  const why = `${quote(plan.id)} is held up. ${obstacle?.reason}`;
  if (retry) return `${why} It tries again at ${retry.at}.`;
  if (obstacle?.cause === "budget") return why;
  const mayLast = obstacle?.cause === "bad_request" || obstacle?.cause === "no_answer";
  const orElse = ` If the run's own prompt or profile is at fault, it keeps them: \`stepgate cancel ${id}\`, and start a new one.`;
  return `${why}${why.includes("\n") ? "\n" : " "}Once that is mended, a person runs \`stepgate retry ${id}\`.${mayLast ? orElse : ""}`;
}

export function unknownStep(run: Run, id: string, by?: Actor): Refusal {
  const hint = didYouMean(id, idsOf(run.steps));
  return refuse("unknown_step", `${quote(run.plan.name)} has no step ${quote(id)}.${hint} ${whatToDo(run, by)}`);
}

export function runEnded(run: Run, by?: Actor): Refusal {
  return refuse("run_ended", `This run has ended: it is ${run.phase}. ${whatToDo(run, by)}`);
}

/** Only the task that started a child run drives it. */
export function refuseChild({ parent, plan }: Run): Refusal | undefined {
  const subject = `This run of ${quote(plan.name)}`;
  return parent && refuse("invalid_arguments", `${subject} is a child of another. Act on ${parent.root} instead.`);
}

export function notActive(run: Run, { plan, status }: Work): Refusal {
  const state = status === "pending" ? "has not started" : `is already ${status}`;
  return refuse("step_not_active", `${quote(plan.id)} ${state}. ${whatToDo(run)}`);
}

export function staleTicket({ plan, ticket }: Work, given: number | undefined, advice: string): Refusal | undefined {
  if (given === undefined || given === ticket) return undefined;
  return refuse(
    "stale_ticket",
    `Ticket ${given} is not current: ${quote(plan.id)} now has ticket ${ticket}. ${advice}`,
  );
}
