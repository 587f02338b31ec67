import { quote } from "../base/text.ts";
import { checksOf, describeDemands } from "./checks.ts";
import { layoutOf, type PlanStep } from "./plan.ts";
import type { Run } from "./run.ts";

const OF_TESTS = {
  red: (command: string) =>
    `A test that you add or change must fail under \`${command}\`, with the code as this step found it. The server tries that in a clean checkout.`,
  green: (command: string) =>
    `\`${command}\` runs in a clean checkout, which has no ignored file. No test may fail that did not before, and those that were written to fail must now pass. A person decides about any old test that you change, skip or remove.`,
};

/** What the server will demand of a step, beyond what its keys plainly say. */
export function expectationsOf(run: Run, { id, verify, tests }: PlanStep): string[] {
  const ofChecks = checksOf({ verify }).flatMap((check) => {
    const demands = describeDemands(check);
    return demands ? `\`${check.run}\` ${demands}` : [];
  });
  const ofLoops = (layoutOf(run.plan).loopsOver.get(id) ?? []).map(({ forEach }) => {
    const key = forEach?.list.keys.join(".");
    return key ? `The output must be a JSON map with a list under ${quote(key)}.` : "The output must be a JSON list.";
  });
  return [...new Set([...(tests ? [OF_TESTS[tests](run.plan.suite?.test.run ?? "")] : []), ...ofChecks, ...ofLoops])];
}
