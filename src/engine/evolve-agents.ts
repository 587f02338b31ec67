// The part of `evolve` that keeps track of started agents, and of the process that carries an unattended run.
import { conversationAfter, costOf } from "./agents.ts";
import { sum } from "./amounts.ts";
import type { AgentFact, NotificationFact } from "./events.ts";
import { notificationsOf } from "./notifications.ts";
import type { PlanStep } from "./plan.ts";
import { type Address, activeSteps, findStep, findWork, type Instant, type Run, type Step } from "./run.ts";

type Patch = (address: Address, fields: Partial<Step>) => void;

export function evolveAgents(run: Run, event: AgentFact & { at: Instant }, patch: Patch): void {
  switch (event.type) {
    case "agentStarted":
      return;
    case "childAgentRan":
      run.spent = sum([run.spent, costOf(event.call)]);
      return;
    case "agentRan": {
      const { call, ticket, at } = event;
      run.spent = sum([run.spent, costOf(call)]);
      const work = findWork(run, event);
      if (work?.ticket !== ticket) return;
      // The call's minutes are now in `spent`, so the claim's clock starts again.
      const claim = work.claim?.agentSince ? { ...work.claim, agentSince: at } : work.claim;
      const conversation = conversationAfter(work.conversation, call);
      patch(event, { claim, conversation, agentMs: (work.agentMs ?? 0) + call.durationMs });
      return;
    }
    case "agentCorrected": {
      const corrections = (findStep(run, event.step)?.corrections ?? 0) + 1;
      patch(event, {
        claim: undefined,
        answer: undefined,
        correction: { reason: event.reason, advice: event.advice },
        corrections,
      });
      return;
    }
    case "holdLifted":
      run.resumedAt = event.at;
      patch(event, { status: "running", obstacle: undefined, retry: undefined, delays: undefined });
      if (run.isUnprepared) patch(event, { duty: "setUp" });
      return;
    case "budgetSet":
      if (event.scope === "run") run.budget = { ...run.budget, ...event.budget };
      else run.batchBudget = { ...run.batchBudget, ...event.budget };
      return;
    case "carrierChanged":
    case "runTakenOver":
      run.carrier = "carrier" in event ? event.carrier : undefined;
      run.isAttended = event.type === "runTakenOver";
      for (const { address, plan } of activeSteps(run)) patch(address, { agent: agentOf(run, plan) });
      return;
    case "folderPrepared":
      run.isUnprepared = false;
      for (const { address } of activeSteps(run))
        patch(address, { duty: undefined, claim: undefined, wasReleased: undefined, takeovers: undefined });
      return;
    case "wrapUpBegan":
      run.isWrappingUp = true;
      run.stage = findStep(run, event.step)?.plan.stage ?? run.stage;
      patch(event, { status: "running", duty: "commit", takeovers: undefined });
      return;
  }
}

/** Keeps only the senders of notifications that the run still calls for. */
export function evolveNotifications(run: Run, event: NotificationFact): void {
  const current = new Set(notificationsOf(run).map(({ key }) => key));
  const kept = Object.entries(run.senders ?? {}).filter(([key]) => current.has(key));
  run.senders = { ...Object.fromEntries(kept), [event.key]: event.type === "noticeClaimed" ? event.owner : null };
}

export function agentOf({ carrier, unattended }: Run, { agent, task, forEach }: PlanStep): string | undefined {
  return agent ?? (carrier && !task && !forEach ? unattended?.agent : undefined);
}
