// Money, tokens and minutes.

export const UNITS = ["usd", "tokens", "minutes"] as const;
export type Unit = (typeof UNITS)[number];

/** Both what may be spent and what was. A unit is absent where there is no limit, or no client has told of it. */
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
  const totals = UNITS.flatMap((unit) => {
    const told = all.flatMap((amounts) => amounts?.[unit] ?? []);
    return told.length > 0 ? [[unit, told.reduce((total, amount) => total + amount)]] : [];
  });
  return Object.fromEntries(totals);
}

/** Money if a client has told it, or else tokens. */
export function describeCost({ usd, tokens }: Amounts = {}): string | undefined {
  if (usd !== undefined) return describeAmount("usd", usd);
  return tokens === undefined ? undefined : describeAmount("tokens", tokens);
}

export function describeAmount(unit: Unit, amount: number): string {
  if (unit === "usd") return `$${amount >= 0.1 || amount === 0 ? amount.toFixed(2) : Number(amount.toPrecision(2))}`;
  return unit === "tokens" ? `${Math.round(amount).toLocaleString("en")} tokens` : `${Number(amount.toFixed(2))} min`;
}
