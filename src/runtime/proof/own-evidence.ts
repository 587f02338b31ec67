// The clean checks that a run makes for itself: of its base as it begins, and of its code as it ends.

import { join } from "node:path";
import type { Json } from "../../base/json.ts";
import { copiedBy } from "../../checks/copied.ts";
import type { Obstacle } from "../../engine/agents.ts";
import { makesCommits } from "../../engine/carrying.ts";
import { allSteps } from "../../engine/plan.ts";
import type { Run } from "../../engine/run.ts";
import { stepTestimonyOf } from "../../engine/testimony.ts";
import { showingsOf } from "../../engine/tests.ts";
import { commitNamed, treeOf } from "../../git/changes.ts";
import { Git } from "../../git/git.ts";
import { weighEvidence } from "../../proof/judge.ts";
import type { CleanSetup, Suite } from "../../proof/suite.ts";
import { messageOf } from "../../support/errors.ts";
import { relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import { shellWord } from "../../support/shell-word.ts";
import { describeBaseFault } from "../../view/tests.ts";
import { cleanSetupFor } from "../../workflow/suite.ts";
import type { Chain } from "../../workspace/chain.ts";
import { baseCommitOf, beganAt, treeAt, treeOfCommit, treeToCheck } from "../../workspace/trees.ts";
import type { Assignment } from "../work/assignment.ts";
import { demandsOf } from "./demands.ts";
import { type Bench, faultOfBase, labAt, placeOf } from "./labs.ts";

/** Why no agent could meet the run's `tests` gates, if none could. They are tried on the commit that it began at. */
export async function obstacleToTests(run: Run, bench: Bench): Promise<Obstacle | undefined> {
  const { plan, code, unattended } = run;
  if (!plan.suite) return undefined;
  const place = placeOf(run);
  const git = new Git(place.checkout, bench.settings.env);
  const needsRed = allSteps(plan).some(({ tests }) => tests === "red");
  const given = unattended?.worktree?.base ?? (code?.links[0] ? code.links[0].to.head : "HEAD");
  const began = given && (await commitNamed(git, given).catch(() => undefined));
  const held = (reason: string): Obstacle => ({ cause: "cannot_test", reason });
  try {
    const { copy, copied } = plan.suite;
    // They are ignored, so no diff would show what an agent in that checkout did to them.
    if (
      copied &&
      !unattended?.worktree &&
      (await copiedBy({ ...place, setup: { copy }, settings: bench.settings })).digest !== copied
    )
      return held(
        `The files that \`copy\` brings to the tests have changed since the run began: ${copy.globs.join(" ")}. Look at them, since they are in no diff.`,
      );
    if (!began) return undefined;
    const fault = await faultOfBase(place, plan.suite, bench, {
      tree: await treeOf(git, began),
      needsRed,
      isUsers: true,
    });
    const then = `${unattended ? "" : `After a change to stepgate.yaml, run \`stepgate trust ${shellWord(plan.name)}\`. `}A mend to any other file must be committed, and needs a new run.`;
    return fault && held(`${describeBaseFault(fault, plan.suite, began)}\n${then}`);
  } catch (error) {
    bench.signal.throwIfAborted();
    return held(`A clean checkout for the tests could not be made. ${messageOf(error)}`);
  }
}

/**
 * Runs the checks that the proof will ask for, as if the active step had completed with this output. No result or error
 * fails the step: the proof reports them later.
 */
export async function makeEvidence(assignment: Assignment, chain: Chain, output: Json): Promise<void> {
  const { run, work, settings, signal, log } = assignment;
  const steps = run.steps.map((step) =>
    stepTestimonyOf(run, step.plan.id === work.plan.id ? { ...step, status: "completed", output } : step),
  );
  const { plan = run.plan, testimony } = run.follows?.earlier ?? {};
  const demands = demandsOf(plan, { run_id: run.id, folder: folderFromTop(run), steps: testimony?.steps ?? steps });
  if (demands.checks.length === 0 && !demands.tests) return;
  try {
    const trees = {
      base: await treeOfCommit(chain, demands.tests && (await baseCommitOf(chain, run))),
      start: await treeOfCommit(chain, await beganAt(chain, run)),
      found: demands.tests && (await treeAt(chain, 1, makesCommits(run))),
      tree: await treeToCheck(chain, makesCommits(run)),
    };
    const place = placeOf(run);
    const setup = await setupOf(run.plan.suite, join(place.checkout, folderFromTop(run)), settings);
    await weighEvidence(labAt(place, setup, assignment), trees, { showings: showingsOf(run) }, demands);
  } catch (error) {
    signal.throwIfAborted();
    log.warn(`Could not make the evidence for ${run.id}: ${messageOf(error)}`);
  }
}

/** A run without a `tests` gate has read no set-up of its own, so the project's present one is taken. */
export async function setupOf(suite: Suite | undefined, cwd: string, settings: Settings): Promise<CleanSetup | Suite> {
  return suite ?? cleanSetupFor(cwd, { ...settings, cwd });
}

export function folderFromTop({ repository, cwd }: Run): string {
  return relativeWithSlashes(repository?.worktree ?? cwd, cwd);
}
