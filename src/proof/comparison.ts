// What a change does to a project's tests.
import { Comparing, type ListedTest, standingOf, talliesOf, whyUnrunnable } from "./comparing.ts";
import type { CleanRun, Lab } from "./lab.ts";
import { keyOf, type Tallies } from "./tallies.ts";

export const TEST_KINDS = ["shown", "broken", "changed", "lost", "known", "flaky"] as const;
export type TestKind = (typeof TEST_KINDS)[number];

/** Why a comparison shows nothing. */
export type SuiteFault =
  { kind: "unrunnable"; on: "base" | "candidate"; run: CleanRun } | { kind: "nothingPasses" } | { kind: "otherCopy" };

export interface Comparison extends Record<TestKind, ListedTest[]> {
  /** How many tests pass on the candidate. */
  passed: number;
  isByExitCode: boolean;
  /** The manifests and runner settings that differ. */
  settings: string[];
  fault?: SuiteFault;
}

/** The tests that a step showed, and the tree in which it did. */
export interface Showing {
  tree: string;
  tests: ListedTest[];
}

export const NO_TESTS: Record<TestKind, ListedTest[]> = {
  shown: [],
  broken: [],
  changed: [],
  lost: [],
  known: [],
  flaky: [],
};

export async function compare(lab: Lab, base: string, tree: string, earlier: Showing[] = []): Promise<Comparison> {
  const comparing = await Comparing.of(lab, base, tree);
  const onBase = await whyBaseIsUnrunnable(lab, base, comparing.base);
  const broken = await comparing.broken();
  const run = whyUnrunnable(await comparing.candidate());
  const unrunnable = onBase ? { on: "base" as const, run: onBase } : run && { on: "candidate" as const, run };
  if (unrunnable) return { ...(await countsOf(comparing)), broken, fault: { kind: "unrunnable", ...unrunnable } };

  const edited = new Set(earlier.flatMap(({ tests }) => tests.filter((test) => test.edited).map(keyOf)));
  const shown = (await comparing.shown()).map((test) =>
    edited.has(keyOf(test)) ? { ...test, edited: true as const } : test,
  );
  const undone = [await comparing.changedAndLost()];
  for (const showing of earlier) undone.push(await undoneSince(lab, showing, tree, shown));
  const [changed, lost] = (["changed", "lost"] as const).map((kind) => once(undone.flatMap((each) => each[kind])));
  const counts = await countsOf(comparing);
  // A copy that is being edited can show a test too, and then makes those that it breaks look flaky.
  const needsControl = broken.length === 0 && (shown.length === 0 || counts.flaky.length > 0);
  const isOtherCopy = needsControl && (await comparing.runsOtherCopy());
  const fault = counts.passed === 0 ? "nothingPasses" : isOtherCopy && "otherCopy";
  return {
    ...counts,
    shown,
    broken,
    changed: changed ?? [],
    lost: lost ?? [],
    ...(fault && { fault: { kind: fault } }),
  };
}

/** A project that has no tests yet may well have nothing to run them with. */
export async function whyBaseIsUnrunnable(lab: Lab, tree: string, tallies: Tallies): Promise<CleanRun | undefined> {
  const run = whyUnrunnable(tallies);
  return run && (run.isSetup || run.timedOut || (await lab.hasTestFiles(tree))) ? run : undefined;
}

/** All of a comparison that needs no other tree than the base and the candidate. */
export async function countsOf(comparing: Comparing): Promise<Comparison> {
  const now = await comparing.candidate();
  const passing = now.where((test) => !now.isExit(test));
  return {
    ...NO_TESTS,
    known: await comparing.known(),
    flaky: comparing.flaky,
    passed: passing.reduce((sum, { passed }) => sum + passed, 0),
    isByExitCode: !now.hasResults && !comparing.base.hasResults,
    settings: comparing.sides.settings,
  };
}

/** The base does not have the tests that a step showed, so they are compared from that step's tree. */
async function undoneSince(
  lab: Lab,
  { tree: then, tests }: Showing,
  tree: string,
  shown: ListedTest[],
): Promise<Pick<Comparison, "changed" | "lost">> {
  const stillShown = new Set(shown.filter(({ unloaded }) => !unloaded).map(keyOf));
  const texts = new Map<string, (string | undefined)[]>();
  const [doubted, unseen]: [ListedTest[], ListedTest[]] = [[], []];
  for (const test of tests.filter((each) => each.file && !stillShown.has(keyOf(each)))) {
    const [before, after] = texts.get(test.file) ?? [await lab.text(then, test.file), await lab.text(tree, test.file)];
    texts.set(test.file, [before, after]);
    // Another clone lacks the step's tree, and can ask only whether the test still passes.
    (before === undefined || before === after ? unseen : doubted).push(test);
  }
  const now = unseen.length > 0 ? await talliesOf(lab, tree) : undefined;
  const missing = unseen.flatMap(({ file, name }) => {
    const here = now?.of({ file, name });
    return here && !here.isFlaky && here.passed + here.failed === 0 ? { file, name, now: standingOf(here) } : [];
  });
  if (doubted.length === 0) return { changed: [], lost: missing };
  const { changed, lost } = await (await Comparing.of(lab, then, tree)).changedAndLost(doubted);
  return { changed, lost: lost.concat(missing) };
}

function once(tests: ListedTest[]): ListedTest[] {
  return [...new Map(tests.map((test) => [keyOf(test), test])).values()];
}
