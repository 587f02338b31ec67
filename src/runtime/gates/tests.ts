// Tries a `tests` gate on the files as they are.

import { makesCommits } from "../../engine/carrying.ts";
import type { Failure } from "../../engine/failures.ts";
import type { Evidence, Step } from "../../engine/run.ts";
import { isLastGreen, lastTestingOf, redsBefore, showingsOf } from "../../engine/tests.ts";
import type { Lab } from "../../proof/lab.ts";
import { seenIn, type TestsSeen } from "../../proof/seen.ts";
import type { Suite } from "../../proof/suite.ts";
import { tryGreen, tryRed, type Verdict, withEarlierShowing, withWholeChange } from "../../proof/test-gates.ts";
import { describeSeen } from "../../view/tests.ts";
import type { Chain } from "../../workspace/chain.ts";
import { keep } from "../../workspace/files.ts";
import { readablePatch } from "../../workspace/recording.ts";
import { baseCommitOf, beganAt, treeAt, treeOfCommit, treeToCheck } from "../../workspace/trees.ts";
import { changesToSuite } from "../proof/change.ts";
import { labAt, placeOf } from "../proof/labs.ts";
import type { Assignment } from "../work/assignment.ts";

const PATCH_BYTES = 32 * 1024;
const MOST_PATCHED_FILES = 50;

interface Trees {
  start: string;
  tree: string;
}

type Tried = [Verdict, Pick<TestsSeen, "found" | "base" | "start">];

export async function tryTests(
  assignment: Assignment,
  step: Step,
  chain: Chain,
): Promise<{ evidence: Evidence; failure?: Failure }> {
  const { run, settings } = assignment;
  const [suite, gate, began] = [run.plan.suite as Suite, step.plan.tests ?? "green", performance.now()];
  const lab = labAt(placeOf(run), suite, assignment);
  const trees = { start: await treeAt(chain, 1, makesCommits(run)), tree: await treeToCheck(chain, makesCommits(run)) };
  const [verdict, compared] = await (gate === "red" ? red : green)(lab, trees, assignment, step, chain);
  const { unmet } = verdict;
  // Forget the failure, which may come from an outage. The agent can then report the same files again.
  if (unmet && gate === "green" && unmet.kind !== "nothingShown") await lab.forget(trees.tree);
  if (!unmet) await keep(run, chain, [trees.tree, compared.found, compared.start]);

  const seen = seenIn(verdict, { gate, tree: trees.tree, ...compared });
  const files = [...new Set([...seen.changed, ...seen.lost].flatMap(({ file }) => file || []))];
  if (seen.base && seen.changed.length + seen.lost.length > 0) {
    const paths = [...files, ...seen.settings].slice(0, MOST_PATCHED_FILES);
    const how = { secrets: settings.secrets, mostBytes: PATCH_BYTES, paths: paths.length > 0 ? paths : undefined };
    const patches = [];
    // A test that the branch or the user added is not in the base.
    for (const from of new Set([seen.base, trees.start]))
      patches.push((await readablePatch(chain.git, { from, to: trees.tree }, how)).patch);
    seen.patch = [...new Set(patches)].join("");
  }
  const [{ tree, extras }, command] = [chain.latest, suite.test.run];
  const evidence = {
    ...{ step: step.plan.id, command, tree, extras, tests: seen, met: !unmet },
    exitCode: verdict.run?.exitCode ?? null,
    timedOut: verdict.run?.timedOut ?? false,
    durationMs: Math.round(performance.now() - began),
    output: describeSeen(seen),
  };
  if (!unmet) return { evidence };
  const { changes, leftOut } = await chain.candidate();
  const lacking = [
    ...changes.filter(({ unstored }) => unstored),
    ...leftOut.filter(({ unstored }) => unstored || makesCommits(run)),
  ];
  return { evidence, failure: { kind: "tests", unmet, seen, command, leftOut: lacking.map(({ path }) => path) } };
}

/**
 * If the run has come back to this step, the fix may be in place. The test may then fail on the code of its last visit
 * instead.
 */
async function red(lab: Lab, trees: Trees, { run }: Assignment, step: Step, chain: Chain): Promise<Tried> {
  const found = step.start ? await treeAt(chain, step.start, makesCommits(run)) : trees.start;
  const [verdict, before] = [await tryRed(lab, { ...trees, found }), lastTestingOf(run, step)?.found];
  const withEarlier = verdict.unmet && before && (await tryRed(lab, { ...trees, found: before }));
  return withEarlier && !withEarlier.unmet ? [withEarlier, { found: before }] : [verdict, { found }];
}

async function green(lab: Lab, trees: Trees, { run, settings }: Assignment, step: Step, chain: Chain): Promise<Tried> {
  const [{ start, tree }, { follows }] = [trees, run];
  const own = await tryGreen(lab, trees, redsBefore(run, step));
  const whole = follows && { start: await treeOfCommit(chain, await beganAt(chain, run)), tree };
  // A follow-up answers for the whole change, which a person may have added to before it began.
  const ofWhole = whole && !own.unmet ? await tryGreen(lab, whole, []) : own;
  const verdict = whole ? await withEarlierShowing(lab, ofWhole.unmet ? ofWhole : own, whole, follows.showing) : own;
  if (verdict.unmet || !isLastGreen(run, step)) return [verdict, { start }];
  const [base, began] = [
    await treeOfCommit(chain, await baseCommitOf(chain, run)),
    await treeOfCommit(chain, await beganAt(chain, run)),
  ];
  const judged = await withWholeChange(lab, verdict, { from: [base, began, start], tree, showings: showingsOf(run) });
  const changed = judged.changed.concat(await changesToSuite(chain.git, lab, run, whole ?? trees, settings));
  return [
    { ...judged, changed },
    { base, start },
  ];
}
