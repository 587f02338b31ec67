// The `tests` gates of a run: what each saw, which red step a green one answers, and when a person must decide.
import { clip } from "../base/text.ts";
import type { ListedTest } from "../proof/comparing.ts";
import type { Comparison, Showing, TestKind } from "../proof/comparison.ts";
import type { Red, Verdict } from "../proof/test-gates.ts";
import { allSteps, type Plan } from "./plan.ts";
import { type Run, type Step, stepsOfStages } from "./run.ts";

type List = TestKind | "failing";

/** However many tests there are, the history stays small. A person can accept only those that are listed. */
const MOST_LISTED: Record<List, number> = {
  failing: 100,
  shown: 100,
  broken: 20,
  changed: 300,
  lost: 300,
  known: 20,
  flaky: 20,
};
const MOST_MESSAGES = 10;
const LONGEST_MESSAGE = 800;

/** What a gate saw, as the history keeps it. */
export interface TestsSeen
  extends Record<List, ListedTest[]>,
    Pick<Comparison, "passed" | "isByExitCode" | "settings">,
    Pick<Verdict, "areKnown"> {
  gate: "red" | "green";
  tree: string;
  /** Of a red step: the tree whose code the tests failed with. */
  found?: string;
  /** Of the last green step: the tree that the whole change is compared with. */
  base?: string;
  /** How many each list had no room for. */
  more?: Partial<Record<List, number>>;
  /** Of the files with changed or lost tests, from the base. */
  patch?: string;
}

/** A gate that was met. No rewind takes it back, unless a person also puts the files back. */
export interface Testing extends TestsSeen {
  step: string;
  /** Of the checkpoint before it. */
  number: number;
}

export function hasTestsGate(plan: Pick<Plan, "steps">): boolean {
  return allSteps(plan).some(({ tests }) => tests);
}

export function seenIn(verdict: Verdict, trees: Pick<TestsSeen, "gate" | "tree" | "found" | "base">): TestsSeen {
  const { passed, isByExitCode, settings, areKnown } = verdict;
  const [lists, more] = [{} as Record<List, ListedTest[]>, {} as NonNullable<TestsSeen["more"]>];
  for (const [list, most] of Object.entries(MOST_LISTED) as [List, number][]) {
    lists[list] = verdict[list].slice(0, most).map(({ message, ...test }, at) => ({
      ...test,
      message: message && at < MOST_MESSAGES && list !== "known" ? clip(message, LONGEST_MESSAGE) : undefined,
    }));
    if (verdict[list].length > most) more[list] = verdict[list].length - most;
  }
  return { ...trees, ...lists, more, passed, isByExitCode, settings: settings.slice(0, MOST_MESSAGES), areKnown };
}

export function testsSeenBy({ evidence, plan }: Step): TestsSeen | undefined {
  return evidence?.find(({ step, tests }) => tests && step === plan.id)?.tests;
}

export function awaitsAcceptance(step: Step): boolean {
  const seen = testsSeenBy(step);
  return seen !== undefined && seen.changed.length + seen.lost.length > 0;
}

export function isLastGreen(run: Run, { plan }: Step): boolean {
  const later = stepsOfStages(run, plan.stage + 1).length > 0 ? stepsOfStages(run, plan.stage + 1, Infinity) : [];
  return plan.tests === "green" && !allSteps({ steps: later.map((step) => step.plan) }).some(isGreen);
}

/** The latest red steps before it, back to the green one before those. In a loop, only its own item's count. */
export function redsBefore(run: Run, { plan }: Step): Red[] {
  const inScope = stepsOfStages(run, 0, plan.stage).filter(
    ({ plan: other, status, verdict }) =>
      other.tests &&
      status === "completed" &&
      verdict?.kind !== "waived" &&
      other.ofItem?.loop === plan.ofItem?.loop &&
      other.ofItem?.number === plan.ofItem?.number,
  );
  const upToLastRed = inScope.slice(0, inScope.findLastIndex((step) => !isGreen(step.plan)) + 1);
  return upToLastRed.slice(upToLastRed.findLastIndex((step) => isGreen(step.plan)) + 1).flatMap((step) => {
    const { found, tree, failing, areKnown } = lastTestingOf(run, step) ?? {};
    return found && tree && failing ? { found, tree, failing: areKnown ? [] : failing } : [];
  });
}

export function lastTestingOf({ code }: Run, { plan }: Step): Testing | undefined {
  return code?.testings.findLast(({ step }) => step === plan.id);
}

export function showingsOf({ code }: Run): Showing[] {
  return (code?.testings ?? []).flatMap(({ tree, shown }) => (shown.length > 0 ? { tree, tests: shown } : []));
}

function isGreen({ tests }: { tests?: string }): boolean {
  return tests === "green";
}
