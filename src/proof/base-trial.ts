// Whether a project's tests can run on its base. If not, no agent could meet a `tests` gate, and none is to blame.
import { type ListedTest, talliesOf } from "./comparing.ts";
import { whyBaseIsUnrunnable } from "./comparison.ts";
import type { CleanRun, Lab } from "./lab.ts";
import type { Tallies, Tally } from "./tallies.ts";

export type BaseFault =
  | { kind: "unrunnable"; run: CleanRun }
  /** The suite is one test, which fails already, so no new failure could be seen. */
  | { kind: "failsAsWhole"; run: CleanRun }
  | { kind: "sandbox"; tests: ListedTest[]; needsOnlyNetwork: boolean };

/** The same suite with more freedom. The base is the user's own code, so it may be given that. */
export interface Freer {
  withNetwork: Lab;
  unconfined: Lab;
}

export async function tryBase(
  lab: Lab,
  tree: string,
  needsRed: boolean,
  freer?: Freer,
): Promise<BaseFault | undefined> {
  const tallies = await talliesOf(lab, tree);
  const run = await whyBaseIsUnrunnable(lab, tree, tallies);
  const hasTests = run !== undefined || tallies.hasResults || (await lab.hasTestFiles(tree));
  const inSandbox = freer && hasTests && !run?.timedOut && (await onlyInSandbox(lab, tree, tallies, freer));
  if (inSandbox) return inSandbox;
  if (run) return { kind: "unrunnable", run };
  const fails = (each: Tallies): boolean => !each.hasResults && each.where(({ failed }) => failed > 0).length > 0;
  if (!needsRed || !hasTests || !fails(tallies) || !fails(await talliesOf(lab, tree, { occasion: "again" })))
    return undefined;
  const { tests: _, ...last } = tallies.last;
  return { kind: "failsAsWhole", run: last };
}

async function onlyInSandbox(lab: Lab, tree: string, first: Tallies, freer: Freer): Promise<BaseFault | undefined> {
  const mendedBy = async (other: Lab, inside: Tallies): Promise<Tally[]> => {
    const failed = inside.where((test) => test.failed > 0);
    const outside = failed.length > 0 ? await talliesOf(other, tree) : inside;
    const passesMore = outside.where((test) => test.passed > inside.of(test).passed).length > 0;
    return passesMore ? failed.filter((test) => outside.of(test).failed < test.failed) : [];
  };
  if ((await mendedBy(freer.unconfined, first)).length === 0) return undefined;
  const inside = await talliesOf(lab, tree, { occasion: "again" });
  const tests = await mendedBy(freer.unconfined, inside);
  if (tests.length === 0) return undefined;
  const needsOnlyNetwork = (await mendedBy(freer.withNetwork, inside)).length >= tests.length;
  return {
    kind: "sandbox",
    tests: tests.map(({ file, name, message }) => ({ file, name, message })),
    needsOnlyNetwork,
  };
}
