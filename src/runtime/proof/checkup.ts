// Tries the project's tests on the commit that a run would begin at, as its `tests` gates would.
import { type SandboxUsed, sandboxIn } from "../../checks/sandbox.ts";
import { treeOf } from "../../git/changes.ts";
import type { Git } from "../../git/git.ts";
import { headOf } from "../../git/head.ts";
import type { BaseFault } from "../../proof/base-trial.ts";
import { talliesOfBase } from "../../proof/comparing.ts";
import type { Suite } from "../../proof/suite.ts";
import type { Tallies } from "../../proof/tallies.ts";
import { CommandFailed } from "../../support/errors.ts";
import { isSuiteTrusted, suiteToTry } from "../../workflow/trust.ts";
import { maskSuite } from "../masking.ts";
import { isUsersOwn } from "./bases.ts";
import { type Bench, faultOfBase, labAt, placeOfCheckout } from "./labs.ts";

export interface Checkup {
  commit: string;
  suite: Suite;
  sandbox: SandboxUsed;
  tallies: Tallies;
  hasTestFiles: boolean;
  fault?: BaseFault;
  isTrusted: boolean;
}

export async function checkUpOnTests(git: Git, bench: Bench): Promise<Checkup> {
  const { settings } = bench;
  const { commit } = await headOf(git);
  if (!commit)
    throw new CommandFailed(
      "This repository has no commit, and a clean checkout has only what is committed. Make one.",
    );
  const given = await suiteToTry(settings, "stepgate doctor --tests");
  const [suite, place, tree] = [maskSuite(given, settings.secrets), placeOfCheckout(git), await treeOf(git, commit)];
  const lab = labAt(place, suite, bench);
  // These are read first, since `faultOfBase` forgets them if it finds a fault.
  const tallies = await talliesOfBase(lab, tree);
  const isUsers = await isUsersOwn(git, commit, given, settings);
  return {
    ...{ commit, suite, tallies },
    isTrusted: isSuiteTrusted(given, settings),
    fault: await faultOfBase(place, suite, bench, { tree, needsRed: true, isUsers }, lab),
    sandbox: await sandboxIn(suite.sandbox, settings),
    hasTestFiles: await lab.hasTestFiles(tree),
  };
}
