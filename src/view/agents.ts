// What is shown of started agents.
import type { Amounts } from "../engine/amounts.ts";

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
