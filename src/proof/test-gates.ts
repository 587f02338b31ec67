// When `tests: red` and `tests: green` are met.

import { Comparing, type ListedTest, standingOf, talliesOf, whyUnrunnable } from "./comparing.ts";
import {
  type Change,
  type Comparison,
  compare,
  countsOf,
  NO_TESTS,
  type Showing,
  type SuiteFault,
} from "./comparison.ts";
import { type CleanRun, isCutShort, type Lab } from "./lab.ts";
import { notRenamed } from "./renames.ts";
import type { TestId } from "./results.ts";
import { idOf, keyOf, type Tallies } from "./tallies.ts";

export type TestsUnmet =
  | SuiteFault
  | { kind: "noTestChanged" | "nothingFails" | "broken" | "nothingShown" }
  | { kind: "stillFailing" | "givenUp" | "rewritten" | "noLongerShown"; tests: ListedTest[] };

export interface Verdict extends Comparison {
  /** Of a red step: the tests that fail, and that the green one must make pass. */
  failing: ListedTest[];
  /** They all failed before the step too, so the green step need not make each one pass. */
  areKnown?: boolean;
  /** The run of the suite that it rests on. */
  run?: CleanRun;
  unmet?: TestsUnmet;
}

/** What a red step saw. */
export interface Red {
  /** The tree that it began with, and the one that it left. */
  found: string;
  tree: string;
  failing: ListedTest[];
}

interface Trees {
  /** What the run began with. A test that fails there is no fault of the agent's. */
  start: string;
  tree: string;
}

export async function tryRed(lab: Lab, { start, tree, found }: Trees & { found: string }): Promise<Verdict> {
  const verdict = await redBy(await Comparing.of(lab, found, tree, { measured: start, byNames: true }));
  const mayBeElsewhere = verdict.unmet?.kind === "noTestChanged" || verdict.unmet?.kind === "nothingFails";
  return mayBeElsewhere ? redBy(await Comparing.of(lab, found, tree, { measured: start })) : verdict;
}

async function redBy(comparing: Comparing): Promise<Verdict> {
  const { base, sides } = comparing;
  const known = base.all("failed").map(idOf);
  const nothing = { ...NO_TESTS, known, failing: [], passed: 0, isByExitCode: false, settings: sides.settings };
  if (sides.tests.length === 0) return { ...nothing, unmet: { kind: "noTestChanged" } };
  const { tests, areKnown, old } = await comparing.failing();
  const verdict = { ...nothing, flaky: comparing.flaky, isByExitCode: !old.hasResults && !base.hasResults };
  const run = old.ending;
  // A missing program also exits with a failure, and that is no failing test.
  if (isCutShort(run) || (!old.hasResults && whyUnrunnable(old)))
    return { ...verdict, run, unmet: { kind: "unrunnable", on: "candidate", run } };
  return { ...verdict, run, failing: tests, areKnown, unmet: tests.length > 0 ? undefined : { kind: "nothingFails" } };
}

export async function tryGreen(lab: Lab, { start, tree }: Trees, reds: Red[]): Promise<Verdict> {
  const comparing = await Comparing.of(lab, start, tree);
  const broken = await comparing.broken();
  const awaited = reds.flatMap(({ failing }) => failing).filter(({ name }) => name);
  const findMissing = (now: Tallies): ListedTest[] =>
    awaited.flatMap((test) => {
      const here = now.of(test);
      return standingOf(here) === "passes" || now.isExit(here) || (here.status === "absent" && now.holdsTests(here))
        ? []
        : { ...idOf(test), message: here.message, now: standingOf(here) };
    });
  let now = await comparing.candidate();
  if (findMissing(now).length > 0) now = await comparing.confirmCandidate();
  const verdict = { ...(await countsOf(comparing)), broken, failing: [], run: now.ending };
  const [missing, run] = [findMissing(now), whyUnrunnable(now)];
  if (run && (isCutShort(run) || broken.length === 0))
    return { ...verdict, unmet: { kind: "unrunnable", on: "candidate", run } };
  if (missing.length > 0 && now.hasResults && (await comparing.runsOtherCopy(missing)))
    return { ...verdict, unmet: { kind: "otherCopy" } };
  if (missing.length > 0) return { ...verdict, unmet: { kind: "stillFailing", tests: missing } };
  if (broken.length > 0) return { ...verdict, unmet: { kind: "broken" } };
  if (verdict.passed === 0) return { ...verdict, unmet: { kind: "nothingPasses" } };
  const [first] = reds;
  if (!first) return verdict;

  const againstFound = await Comparing.of(lab, first.found, tree, { measured: start });
  for (const red of reds) {
    const tests = await againstFound.givenUp(red);
    if (tests.length > 0) return { ...verdict, unmet: { kind: "givenUp", tests } };
  }
  const isEdited = await editedSince(lab, reds, tree, now);
  const wasSeen = new Set(reds.flatMap(({ failing }) => failing.map(keyOf)));
  const shown = (await againstFound.shown({ failedEarlier: true })).map((test) =>
    isEdited(test) && (test.unloaded || wasSeen.has(keyOf(test))) ? { ...test, edited: true as const } : test,
  );
  const { flaky } = againstFound;
  if (shown.length > 0) return { ...verdict, shown, flaky, unmet: await whyUnanswered(againstFound, reds, shown) };
  // Tests that load the agent's own folder failed before its fix and pass now, on any tree. So they look flaky.
  const isOtherCopy = flaky.length > 0 && (await comparing.runsOtherCopy());
  return { ...verdict, flaky, unmet: { kind: isOtherCopy ? "otherCopy" : "nothingShown" } };
}

/** Whether a test's file has changed since one of the earlier trees, or a helper or fixture, which any test may use. */
async function editedSince(
  lab: Lab,
  earlier: { tree: string }[],
  tree: string,
  now: Tallies,
): Promise<(test: TestId) => boolean> {
  const edited: string[] = [];
  for (const each of earlier) edited.push(...(await lab.sides(each.tree, tree, now.files)).tests);
  const holdingTests = new Set(now.tests.map(({ file }) => file));
  return (test) => edited.some((file) => file === test.file || !holdingTests.has(file));
}

/** No test can stand in for another. Each one that a red step saw fail must still fail with the old code, or pass as it was written. */
async function whyUnanswered(comparing: Comparing, reds: Red[], shown: ListedTest[]): Promise<TestsUnmet | undefined> {
  const failsItself = new Set(shown.filter(({ unloaded }) => !unloaded).map(keyOf));
  const now = await comparing.candidate();
  for (const { tree, failing } of reds) {
    const seen = failing.filter((test) => test.name && !now.isExit(test)).map(idOf);
    const doubted = seen.filter((test) => !failsItself.has(keyOf(test)));
    const tests = await comparing.failingAsIn(tree, doubted);
    if (tests.length === 0) continue;
    // Beside one that the fix has answered, a test may have failed only for want of its snapshot.
    const files = tests.map(({ file }) => file);
    const lackedSnapshot = tests.length < seen.length && (await comparing.onlyGainedSince(tree, files));
    if (!lackedSnapshot) return { kind: "rewritten", tests };
  }
  return undefined;
}

/** After a follow-up, the tests that showed the earlier change must still show it. `start` is what the whole change is made on. */
export async function withEarlierShowing(
  lab: Lab,
  green: Verdict,
  { start, tree }: Trees,
  earlier: Showing,
): Promise<Verdict> {
  if (green.unmet || earlier.tests.length === 0) return green;
  const comparing = await Comparing.of(lab, start, tree);
  const [shown, now] = [await comparing.shown(), await comparing.candidate()];
  const without = (tests: ListedTest[], others: ListedTest[]): ListedTest[] => {
    const keys = new Set(others.map(keyOf));
    return tests.filter((test) => !keys.has(keyOf(test)));
  };
  const read = {
    before: (file: string) => lab.text(earlier.tree, file),
    after: (file: string) => lab.text(tree, file),
  };
  const doubted = await notRenamed(without(earlier.tests, shown), without(shown, earlier.tests), read);
  const tests: ListedTest[] = [];
  for (const test of doubted) {
    // The base may have gained the fix from another change. Then the test passes there even as it was first written.
    const asWritten = await talliesOf(lab, await lab.mix({ code: start, tests: earlier.tree }, now.files));
    if (!asWritten.is(test, "passed") || !now.is(test, "passed")) tests.push(idOf(test));
  }
  if (tests.length > 0) return { ...green, unmet: { kind: "noLongerShown", tests } };
  const isEdited = await editedSince(lab, [earlier], tree, now);
  const wasEdited = new Map(earlier.tests.map((test) => [keyOf(test), test.edited || isEdited(test)]));
  return {
    ...green,
    shown: shown.map((test) => (wasEdited.get(keyOf(test)) ? { ...test, edited: true } : test)),
    unmet: shown.length > 0 ? undefined : { kind: "nothingShown" },
  };
}

/** The last green step also looks at the whole change. What that finds is a person's to decide, and fails no attempt. */
export async function withWholeChange(lab: Lab, green: Verdict, change: Change): Promise<Verdict> {
  const showings = [...(change.showings ?? []), { tree: change.tree, tests: green.shown }];
  const whole = await compare(lab, { ...change, showings });
  return { ...green, ...whole, shown: whole.shown.length > 0 ? whole.shown : green.shown };
}
