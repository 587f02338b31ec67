// Whether a tree is proved. It asks the lab for the evidence that it needs, and for no more.
import { Comparing } from "./comparing.ts";
import { type Comparison, compare } from "./comparison.ts";
import type { Gap } from "./gaps.ts";
import { AGAIN, FIRST, type Lab, type LastingCheck } from "./lab.ts";
import { keyOf } from "./tallies.ts";
import type { Testimony } from "./testimony.ts";

/** What a workflow asks of a tree, given the steps that a run did. */
export interface Demands {
  checks: LastingCheck[];
  /** The strongest of its `tests` gates. After a red one, a test must be shown. */
  tests?: "red" | "green";
}

export interface Trees {
  base: string;
  /** What the run's own change was made on. Earlier commits of its branch lie between the base and this. */
  start: string;
  /** The files that the run began with. Absent if Git no longer has them, or if `tree` leaves out an untracked one. */
  found?: string;
  tree: string;
}

export interface Judgement {
  /** Empty if it is proved. */
  gaps: Gap[];
  checks: { step: string; command: string; passed: boolean }[];
  comparison?: Comparison;
}

export async function judge(lab: Lab, trees: Trees, testimony: Testimony, demands: Demands): Promise<Judgement> {
  const gaps = [...testimony.gaps];
  if (gaps.length === 0 && demands.checks.length === 0 && !demands.tests) gaps.push({ kind: "noChecks" });
  return gaps.length > 0 ? { gaps, checks: [] } : weighEvidence(lab, trees, testimony, demands);
}

/** The part that needs no run to have ended. */
export async function weighEvidence(
  lab: Lab,
  trees: Trees,
  testimony: Pick<Testimony, "showings" | "accepted">,
  demands: Demands,
): Promise<Judgement> {
  const judgement: Judgement = demands.tests
    ? { ...(await weighTests(lab, trees, testimony, demands.tests === "red")), checks: [] }
    : { gaps: [], checks: [] };
  for (const check of demands.checks) {
    const { step, run: command, contains } = check;
    let { isMet, ...run } = await lab.check(trees.tree, check, FIRST.occasion);
    if (!isMet && !run.timedOut) ({ isMet, ...run } = await lab.check(trees.tree, check, AGAIN.occasion));
    judgement.checks.push({ step, command, passed: isMet });
    if (!isMet) judgement.gaps.push({ kind: "check", step, command, contains, run });
    if (run.isSetup) break;
  }
  return judgement;
}

async function weighTests(
  lab: Lab,
  { base, start, found = start, tree }: Trees,
  { showings, accepted }: Pick<Testimony, "showings" | "accepted">,
  mustShow: boolean,
): Promise<Pick<Judgement, "gaps" | "comparison">> {
  const comparison = await compare(lab, { from: [base, start, found], tree, showings });
  const { fault, broken, changed, lost } = comparison;
  // Only the run's own change must be shown. An earlier commit of the branch may have brought the bug, or other tests.
  const own =
    mustShow && !fault && start !== base ? await (await Comparing.of(lab, start, tree)).shown() : comparison.shown;
  const ofBranch = new Map(comparison.shown.map((test) => [keyOf(test), test]));
  comparison.shown = own.map((test) => ofBranch.get(keyOf(test)) ?? test);
  for (const test of own) ofBranch.delete(keyOf(test));
  comparison.shown = comparison.shown.concat([...ofBranch.values()]);
  const agreed = new Set(accepted?.tests.map(keyOf));
  const areAllAgreed = accepted?.between?.join() === [base, tree].join();
  const unaccepted = changed.concat(lost).filter((test) => !areAllAgreed && !agreed.has(keyOf(test)));
  const gaps: Gap[] = [];
  if (fault) gaps.push({ kind: "suite", fault });
  if (broken.length > 0 && fault?.kind !== "unrunnable") gaps.push({ kind: "broken", tests: broken });
  if (unaccepted.length > 0) gaps.push({ kind: "unaccepted", tests: unaccepted });
  if (mustShow && gaps.length === 0 && own.length === 0) gaps.push({ kind: "nothingShown" });
  return { gaps, comparison };
}
