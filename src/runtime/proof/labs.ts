// The lab for a run's clean checks, or for a person's.
import { CleanLab, type Workbench } from "../../checks/lab.ts";
import type { CleanPlace } from "../../checks/place.ts";
import { sandboxIn } from "../../checks/sandbox.ts";
import type { Repository } from "../../engine/code.ts";
import type { Run } from "../../engine/run.ts";
import type { Git } from "../../git/git.ts";
import { usersFolderOf } from "../../git/repository.ts";
import { type BaseFault, tryBase } from "../../proof/base-trial.ts";
import type { CleanSetup, Sandbox, Suite } from "../../proof/suite.ts";
import { type CheckRunner, runCheck } from "../gates/run-check.ts";
import { environmentOfChecks } from "../work/command-env.ts";

export type Place = Omit<CleanPlace, "settings" | "setup">;
export type Bench = CheckRunner & Pick<Workbench, "evidence" | "isAgents">;

/** Copies come from the user's checkout, and the agent's folder is hidden. */
export function placeOf({ repository, unattended }: Run): Place {
  const { worktree, gitFolder } = repository as Repository;
  return { checkout: unattended?.worktree?.checkout ?? worktree, gitFolder, hidden: [worktree] };
}

export function placeOfCheckout({ root }: Git): Place {
  return { checkout: root, gitFolder: usersFolderOf(root) as string, hidden: [] };
}

export function labAt(place: Place, setup: CleanSetup | Suite, bench: Bench): CleanLab {
  const { settings, signal, runCommand, progress, evidence, isAgents } = bench;
  return new CleanLab({ ...place, setup, settings }, "test" in setup ? setup : undefined, {
    ...{ signal, runCommand, progress, evidence, isAgents },
    env: environmentOfChecks(settings),
    execute: (invocation) => runCheck(bench, invocation),
  });
}

/**
 * Only a tree that `isUsers` is ever tried outside the sandbox. The results behind a fault are forgotten, so that the
 * tests run again once it is mended.
 */
export async function faultOfBase(
  place: Place,
  suite: Suite,
  bench: Bench,
  { tree, needsRed, isUsers }: { tree: string; needsRed: boolean; isUsers: boolean },
  lab = labAt(place, suite, bench),
): Promise<BaseFault | undefined> {
  const under = (sandbox: Sandbox): CleanLab => labAt(place, { ...suite, sandbox }, bench);
  const isOurChoice =
    isUsers && suite.sandbox === "auto" && (await sandboxIn("auto", bench.settings)).kind === "bubblewrap";
  const freer = isOurChoice ? { withNetwork: under({ network: true }), unconfined: under("off") } : undefined;
  const fault = await tryBase(lab, tree, needsRed, freer);
  if (fault) for (const each of [lab, ...Object.values(freer ?? {})]) await each.forget(tree);
  return fault;
}
