import { quote } from "../base/text.ts";
import { demandsOf } from "./checks.ts";
import { commandOf, layoutOf, type PlanStep } from "./plan.ts";
import type { Run } from "./run.ts";

/** What the server will hold a step to, that its other keys do not show. */
export function expectationsOf(run: Run, { id, verify }: PlanStep): string[] {
  const ofChecks = (verify?.commands ?? []).flatMap((check) => {
    const demands = typeof check !== "string" && demandsOf(check);
    return demands ? `\`${commandOf(check)}\` ${demands}` : [];
  });
  const ofLoops = (layoutOf(run.plan).loopsOver.get(id) ?? []).map(({ forEach }) => {
    const key = forEach?.list.keys.join(".");
    return key ? `The output must be a JSON map with a list under ${quote(key)}.` : "The output must be a JSON list.";
  });
  return [...new Set([...ofChecks, ...ofLoops])];
}
