// What a run's agents may spend, and what they have.
import { quote } from "../base/text.ts";
import type { Obstacle, Profile } from "./agents.ts";
import { type Amounts, describeAmount, type Shortfall, sum, UNITS } from "./amounts.ts";
import { agentNamedBy, allSteps, type Plan } from "./plan.ts";
import { activeWork, type Instant, type Run } from "./run.ts";

/** A budget, with all that draws on it. */
export interface Pool extends Pick<Shortfall, "scope" | "run"> {
  budget: Amounts;
  spent: Amounts[];
  /** When each agent that is at work began. */
  working: Instant[];
}

export function agentsSince(run: Run): Instant[] {
  return activeWork(run).flatMap(({ claim }) => claim?.agentSince ?? []);
}

export type Use = Pick<Pool, "spent" | "working">;

export function poolOf({ id, budget, spent = {} }: Run, unrecorded: Use): Pool | undefined {
  return budget && { scope: "run", run: id, budget, spent: [spent, ...unrecorded.spent], working: unrecorded.working };
}

export function spentIn({ spent, working }: Use, now: Instant): Amounts {
  return sum([...spent, ...working.map((since) => ({ minutes: (Date.parse(now) - Date.parse(since)) / 60_000 }))]);
}

/** Why no agent may start or go on, if a budget is spent. `unrecorded` is what the asking one has spent so far. */
export function exhausted(pools: Pool[], now: Instant, unrecorded?: Amounts): Obstacle | undefined {
  for (const pool of pools) {
    const [{ scope, run, budget }, total] = [pool, sum([spentIn(pool, now), unrecorded])];
    for (const unit of UNITS) {
      const [limit = Infinity, spent = 0] = [budget[unit], total[unit]];
      if (spent < limit) continue;
      const how = `stepgate budget ${run} --${unit} AMOUNT${scope === "batch" ? " --batch" : ""}`;
      const reason = `The ${scope}'s budget of ${describeAmount(unit, limit)} is spent: its agents have used ${describeAmount(unit, spent)}. A person can raise it with \`${how}\`.`;
      return { cause: "budget", reason, shortfall: { scope, run, unit, limit, spent } };
    }
  }
  return undefined;
}

/** Cost is known only when a call ends, so agents at work together each get a share. One that spends it asks again. */
export function shareOfMoney(pools: Pool[]): number | undefined {
  const shares = pools.flatMap(({ budget, spent, working }) =>
    budget.usd === undefined ? [] : (budget.usd - (sum(spent).usd ?? 0)) / Math.max(1, working.length),
  );
  return shares.length > 0 ? Math.min(...shares) : undefined;
}

/** Says why a budget in money cannot bind the plan's agents, or the agent named `other`. */
export function againstMoney(plan: Plan, other?: string): string | undefined {
  const silent = findAgent(plan, other, ({ reportsCost }) => !reportsCost);
  const instead = againstTokens(plan, other) ? "minutes" : "tokens or minutes";
  return silent && `${quote(silent)} reports no cost, so a budget in usd cannot bind it. Give ${instead}.`;
}

/** As `againstMoney`, for tokens. No `command` agent reports them. */
export function againstTokens(plan: Plan, other?: string): string | undefined {
  const silent = findAgent(plan, other, ({ client }) => !client);
  if (silent) return `${quote(silent)} reports no tokens, so only a budget in minutes binds it.`;
  const unsure = findAgent(plan, other, ({ mayLackTokens }) => mayLackTokens === true);
  return unsure && `${quote(unsure)} may report no tokens, and then a budget in tokens does not bind it.`;
}

function findAgent(plan: Plan, other: string | undefined, fits: (profile: Profile) => boolean): string | undefined {
  return [other, ...allSteps(plan).map(agentNamedBy)].find(
    (name) => name && plan.agents?.[name] && fits(plan.agents[name]),
  );
}
