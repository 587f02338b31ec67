// The refusals that several commands share. Each ends by saying what to do instead.

import { didYouMean, listNames, quote } from "../base/text.ts";
import { type Refusal, refuse } from "./refusal.ts";
import { type Actor, activeSteps, hasEnded, idsOf, isReportable, type Run, type Work } from "./run.ts";

export function whatToDo(run: Run, by?: Actor): string {
  const forPerson = by?.kind === "person";
  if (run.phase === "queued") return "The run is still queued.";
  if (run.phase === "completed") return "Nothing is left to do.";
  if (hasEnded(run.phase)) return forPerson ? "A rewind can reopen it." : "Tell the user; a rewind can reopen it.";
  const active = listNames(idsOf(activeSteps(run)));
  if (forPerson) return `The run is at ${active}.`;
  const reportable = activeSteps(run).filter(isReportable);
  if (reportable.length > 0) return `Do and report ${listNames(idsOf(reportable))} now.`;
  return `Wait for ${active} by calling get_run_status with wait_seconds.`;
}

export function unknownStep(run: Run, id: string, by?: Actor): Refusal {
  const hint = didYouMean(id, idsOf(run.steps));
  return refuse("unknown_step", `${quote(run.plan.name)} has no step ${quote(id)}.${hint} ${whatToDo(run, by)}`);
}

export function runEnded(run: Run, by?: Actor): Refusal {
  return refuse("run_ended", `This run has ended: it is ${run.phase}. ${whatToDo(run, by)}`);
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
