// Money, tokens and minutes.

export const UNITS = ["usd", "tokens", "minutes"] as const;
export type Unit = (typeof UNITS)[number];

/** A budget, or what was spent. A unit is absent if it has no limit, or if no client has reported it. */
export type Amounts = Partial<Record<Unit, number>>;
export type BudgetScope = "run" | "batch";

/** A budget that is spent. */
export interface Shortfall {
  scope: BudgetScope;
  /** The run through which a person raises it. */
  run: string;
  unit: Unit;
  limit: number;
  spent: number;
}

export function sum(all: (Amounts | undefined)[]): Amounts {
  return byUnit(all, (total, amount) => total + amount);
}

export function least(all: (Amounts | undefined)[]): Amounts {
  return byUnit(all, (lowest, amount) => Math.min(lowest, amount));
}

function byUnit(all: (Amounts | undefined)[], join: (one: number, other: number) => number): Amounts {
  const totals = UNITS.flatMap((unit) => {
    const told = all.flatMap((amounts) => amounts?.[unit] ?? []);
    return told.length > 0 ? [[unit, told.reduce(join)]] : [];
  });
  return Object.fromEntries(totals);
}

/** In money if a client has reported it, or else in tokens. */
export function describeCost({ usd, tokens }: Amounts = {}): string | undefined {
  if (usd !== undefined) return describeAmount("usd", usd);
  return tokens === undefined ? undefined : describeAmount("tokens", tokens);
}

export function describeAmount(unit: Unit, amount: number): string {
  if (unit === "usd") return `$${amount >= 0.1 || amount === 0 ? amount.toFixed(2) : Number(amount.toPrecision(2))}`;
  return unit === "tokens" ? `${Math.round(amount).toLocaleString("en")} tokens` : `${Number(amount.toFixed(2))} min`;
}
