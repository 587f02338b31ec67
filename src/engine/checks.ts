// What an entry of `verify` asks of its command.
import { quote } from "../base/text.ts";
import type { Check, PlanStep } from "./plan.ts";

/** Plain text is short for `{ run: TEXT }`. The plan keeps the short form, since trust is hashed from it. */
export function checksOf({ verify }: Pick<PlanStep, "verify">): Check[] {
  return (verify?.commands ?? []).map((entry) => (typeof entry === "string" ? { run: entry } : entry));
}

/** What a check asks beyond an exit with 0 in the run's folder, as the end of a sentence. */
export function describeDemands({ folder, expect, contains }: Check): string | undefined {
  const demands = [
    folder && `runs in ${quote(folder)}`,
    expect && "must fail",
    contains && `must print ${quote(contains)}`,
  ];
  return demands.some(Boolean) ? `${demands.filter(Boolean).join(" and ")}.` : undefined;
}
