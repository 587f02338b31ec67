// Whether a project's tests can run on its base. If not, no agent could meet a `tests` gate, and none is to blame.
import { type ListedTest, talliesOf, talliesOfBase, whyBaseIsUnrunnable } from "./comparing.ts";
import { AGAIN, type CleanRun, type Lab } from "./lab.ts";
import type { Tallies, Tally } from "./tallies.ts";

export type BaseFault =
  | { kind: "unrunnable"; run: CleanRun }
  /** The suite is one test, which fails already, so no new failure could be seen. */
  | { kind: "failsAsWhole"; run: CleanRun }
  | { kind: "sandbox"; tests: ListedTest[]; needsOnlyNetwork: boolean };

/** The same suite in a looser sandbox, and in none. Only the user's own code is run there. */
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
  const tallies = await talliesOfBase(lab, tree);
  const run = await whyBaseIsUnrunnable(lab, tree, tallies);
  if (!run && !tallies.hasTests && !(await lab.hasTestFiles(tree))) return undefined;
  const inSandbox = freer && !run?.timedOut && (await onlyInSandbox(lab, tree, tallies, freer));
  if (inSandbox) return inSandbox;
  if (run) return { kind: "unrunnable", run };
  const failsAsWhole = (each: Tallies): boolean => !each.hasResults && each.is(each.exit, "failed");
  const isHopeless = needsRed && failsAsWhole(tallies) && failsAsWhole(await talliesOf(lab, tree, AGAIN));
  return isHopeless ? { kind: "failsAsWhole", run: tallies.ending } : undefined;
}

async function onlyInSandbox(lab: Lab, tree: string, first: Tallies, freer: Freer): Promise<BaseFault | undefined> {
  const mendedBy = async (other: Lab, inside: Tallies): Promise<Tally[]> => {
    const failed = inside.all("failed");
    const outside = failed.length > 0 ? await talliesOf(other, tree) : inside;
    const passesMore = [...outside.all("passed"), outside.exit].some(
      (test) => outside.is(test, "passed") && !inside.is(test, "passed"),
    );
    return passesMore ? failed.filter((test) => !outside.is(test, "failed")) : [];
  };
  if ((await mendedBy(freer.unconfined, first)).length === 0) return undefined;
  const inside = await talliesOf(lab, tree, AGAIN);
  const tests = await mendedBy(freer.unconfined, inside);
  if (tests.length === 0) return undefined;
  return {
    kind: "sandbox",
    tests,
    needsOnlyNetwork: (await mendedBy(freer.withNetwork, inside)).length >= tests.length,
  };
}
