// What a change does to a project's tests.
import {
  Comparing,
  type ListedTest,
  standingOf,
  talliesOf,
  type Undone,
  whyBaseIsUnrunnable,
  whyUnrunnable,
} from "./comparing.ts";
import type { CleanRun, Lab } from "./lab.ts";
import { idOf, keyOf } from "./tallies.ts";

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
  /** The tests cannot run on the base, so it is compared with where the run began. */
  isFromStart?: true;
  fault?: SuiteFault;
}

/** The tests that a step showed, and the tree in which it did. */
export interface Showing {
  tree: string;
  tests: ListedTest[];
}

export interface Change {
  /** The base, and then any later trees that the change began from. What passed on any of them must not be lost. */
  from: [string, ...string[]];
  tree: string;
  showings?: Showing[];
}

export const NO_TESTS: Record<TestKind, ListedTest[]> = {
  shown: [],
  broken: [],
  changed: [],
  lost: [],
  known: [],
  flaky: [],
};

export async function compare(lab: Lab, { from, tree, showings = [] }: Change): Promise<Comparison> {
  const all: [Comparing, CleanRun | undefined][] = [];
  for (const old of new Set(from)) {
    const comparing = await Comparing.of(lab, old, tree);
    all.push([comparing, await whyUnfit(lab, old, comparing)]);
  }
  const fit = all.flatMap(([comparing, why]) => (why ? [] : comparing));
  const [[ofBase, why], [first]] = [all[0] as (typeof all)[number], fit];
  if (!first) return { ...(await countsOf(ofBase)), fault: { kind: "unrunnable", on: "base", run: why as CleanRun } };

  const broken = once(await inTurn(fit, (comparing) => comparing.broken()));
  const run = whyUnrunnable(await first.candidate());
  if (run) return { ...(await countsOf(first)), broken, fault: { kind: "unrunnable", on: "candidate", run } };

  const editedSince = new Set(showings.flatMap(({ tests }) => tests.filter((test) => test.edited).map(keyOf)));
  const shown = (await first.shown()).map((test) =>
    editedSince.has(keyOf(test)) ? { ...test, edited: true as const } : test,
  );
  const undone = [
    ...(await inTurn(fit, (comparing) => comparing.changedAndLost())),
    ...(await inTurn(showings, (showing) => undoneSince(lab, showing, tree, shown))),
  ];
  const changed = once(undone.map((each) => each.changed));
  const lost = once([changed, ...undone.map((each) => each.lost)]).slice(changed.length);
  // A test that was rewritten to fit the code says less than a new one, so it is listed later.
  const rewritten = new Set(changed.map(keyOf));
  for (const test of shown) if (rewritten.has(keyOf(test))) test.now = "passes";
  shown.sort((one, other) => Number(Boolean(one.now)) - Number(Boolean(other.now)));
  const counts = await countsOf(first);
  // If the tests load the agent's own folder, its edits can show a test, and the tests that they break look flaky.
  const needsControl = broken.length === 0 && (shown.length === 0 || counts.flaky.length > 0);
  const kind = counts.passed === 0 ? "nothingPasses" : needsControl && (await first.runsOtherCopy()) && "otherCopy";
  return { ...counts, shown, broken, changed, lost, isFromStart: why && true, ...(kind && { fault: { kind } }) };
}

/** All of a comparison that needs no other tree than the base and the candidate. */
export async function countsOf(comparing: Comparing): Promise<Comparison> {
  const now = await comparing.candidate();
  return {
    ...NO_TESTS,
    known: await comparing.known(),
    flaky: comparing.flaky,
    passed: now.all("passed").length,
    isByExitCode: !now.hasResults && !comparing.base.hasResults,
    settings: comparing.sides.settings,
  };
}

/** How the suite ended on a tree, if it never reached the tests there. It did not if it failed with no results, and the candidate has some. */
async function whyUnfit(lab: Lab, tree: string, comparing: Comparing): Promise<CleanRun | undefined> {
  const { base } = comparing;
  const isMute = !base.hasResults && base.is(base.exit, "failed") && (await comparing.candidate()).hasResults;
  return isMute && (await lab.hasTestFiles(tree)) ? base.ending : whyBaseIsUnrunnable(lab, tree, base);
}

/** The base does not have the tests that a step showed, so they are compared from that step's tree. */
async function undoneSince(
  lab: Lab,
  { tree: then, tests }: Showing,
  tree: string,
  shown: ListedTest[],
): Promise<Undone> {
  const stillShown = new Set(shown.filter(({ unloaded }) => !unloaded).map(keyOf));
  const texts = new Map<string, (string | undefined)[]>();
  const [doubted, unedited]: [ListedTest[], ListedTest[]] = [[], []];
  for (const test of tests.filter((each) => each.file && !stillShown.has(keyOf(each)))) {
    const [before, after] = texts.get(test.file) ?? [await lab.text(then, test.file), await lab.text(tree, test.file)];
    texts.set(test.file, [before, after]);
    // Another clone lacks the step's tree, and can ask only whether the test still passes.
    (before === undefined || before === after ? unedited : doubted).push(test);
  }
  const now = unedited.length > 0 ? await talliesOf(lab, tree) : undefined;
  const missing = unedited.flatMap((test) => {
    const here = now?.of(test);
    return (here?.status === "absent" && !now?.holdsTests(test)) || here?.status === "skipped"
      ? { ...idOf(test), now: standingOf(here) }
      : [];
  });
  if (doubted.length === 0) return { changed: [], lost: missing };
  const { changed, lost } = await (await Comparing.of(lab, then, tree)).changedAndLost(doubted);
  return { changed, lost: lost.concat(missing) };
}

async function inTurn<Item, Value>(items: Item[], ask: (item: Item) => Promise<Value>): Promise<Value[]> {
  const values: Value[] = [];
  for (const item of items) values.push(await ask(item));
  return values;
}

/** A test that several lists have is taken from the first. */
function once(lists: ListedTest[][]): ListedTest[] {
  const tests = new Map<string, ListedTest>();
  for (const test of lists.flat()) if (!tests.has(keyOf(test))) tests.set(keyOf(test), test);
  return [...tests.values()];
}
