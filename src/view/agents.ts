// What is shown of started agents.
import { howToOpen } from "../clients/start/clients.ts";
import { type AgentCall, costOf } from "../engine/agents.ts";
import { type Amounts, type BudgetScope, describeAmount, UNITS } from "../engine/amounts.ts";
import { type Pool, spentIn } from "../engine/budget.ts";

/** Null where no client has told. */
export interface Cost {
  usd: number | null;
  tokens: number | null;
  minutes: number;
}

export function costView({ usd, tokens, minutes = 0 }: Amounts = {}): Cost {
  return {
    usd: usd === undefined ? null : Number(usd.toFixed(6)),
    tokens: tokens ?? null,
    minutes: Number(minutes.toFixed(3)),
  };
}

export interface BudgetUse {
  scope: BudgetScope;
  budget: Amounts;
  /** With the minutes of the agents that are at work. */
  spent: Amounts;
}

export function budgetUse(pool: Pool): BudgetUse {
  return { scope: pool.scope, budget: pool.budget, spent: spentIn(pool, new Date().toISOString()) };
}

/** The command with which a person opens an agent's conversation, in the run's folder. */
export function openCommand({ client, session }: Pick<AgentCall, "client" | "session">): string | undefined {
  return client && session ? howToOpen(client, session) : undefined;
}

/** In one line, and one more for each thing that it was denied. */
export function describeCall(call: AgentCall): string {
  const { agent, client, model, denied = [] } = call;
  const [who, open] = [[...new Set([agent, client, model])].filter(Boolean).join(", "), openCommand(call)];
  const facts = [who, describeSpent(costOf(call)), open && `to open it: ${open}`];
  return [facts.filter(Boolean).join("; "), ...denied.map((use) => `Denied: ${use}`)].join("\n");
}

export function describeSpent(spent: Amounts): string {
  return UNITS.flatMap((unit) => (spent[unit] === undefined ? [] : describeAmount(unit, spent[unit]))).join(", ");
}
