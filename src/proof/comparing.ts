// The four trees of one change, and what each test's results on them make it.
import { failsEarlier, isMissedThreshold, newComplaints } from "./complaints.ts";
import type { CleanRun, Lab, Mix, Sides, Wish } from "./lab.ts";
import { AGAIN, FIRST, FURTHER_OCCASIONS, isCutShort } from "./lab.ts";
import { isProgram } from "./languages.ts";
import { type Edit, editsOfLines, isLossOf, type Loss, lossesOfLines, mayAffect } from "./lost-lines.ts";
import { notRenamed } from "./renames.ts";
import type { TestId } from "./results.ts";
import { idOf, keyOf, Tallies, type Tally } from "./tallies.ts";
import type { Source } from "./test-lines.ts";

export interface ListedTest extends TestId {
  /** Of its failure. For a test that is shown, that is the one with the old code. */
  message?: string;
  /** It is shown, but with the old code it could not even load. */
  unloaded?: true;
  /** Its file, or one that tests share, was edited after it was seen to fail. */
  edited?: true;
  /** How it stands in the new tree. Only for an old test, or one that a red step saw fail. */
  now?: "passes" | "fails" | "skipped" | "gone";
}

export interface Undone {
  changed: ListedTest[];
  lost: ListedTest[];
}

/** What a shell gives for a program that cannot be run. */
const NO_PROGRAM = [126, 127];
const MOST_QUOTED = 10;
const STANDINGS = { passed: "passes", flaky: "passes", failed: "fails", skipped: "skipped", absent: "gone" } as const;

/** Each question runs what it needs. A run that confirms a result is taken in by every later one. */
export class Comparing {
  readonly sides: Sides;
  base: Tallies;
  readonly #lab: Lab;
  readonly #from: string;
  readonly #to: string;
  readonly #found: ReadonlySet<string>;
  readonly #changed: ReadonlySet<string>;
  readonly #hadTests: boolean;
  readonly #flaky = new Map<string, TestId>();
  #now: Tallies | undefined;
  #isBaseFresh = false;

  private constructor(
    lab: Lab,
    [from, to]: [string, string],
    base: Tallies,
    sides: Sides,
    had: { found: Set<string>; tests: boolean },
  ) {
    [this.#lab, this.#from, this.#to, this.#found, this.#changed] = [lab, from, to, had.found, new Set(sides.tests)];
    [this.base, this.sides, this.#hadTests] = [base, sides, had.tests];
  }

  /**
   * With `measured`, only the old code comes from `from`, and the base's results come from that tree. With `byNames`, the
   * candidate is not run to find out which of its new files hold tests.
   */
  static async of(lab: Lab, from: string, to: string, { measured = from, byNames = false } = {}): Promise<Comparing> {
    const base = await talliesOfBase(lab, measured);
    const tests = (from === measured && base.hasTests) || (await lab.hasTestFiles(from));
    const [found, named] = [new Set(base.files), await lab.sides(from, to, base.files)];
    const known = new Set([...found, ...named.tests]);
    for (const file of byNames ? [] : (await talliesOf(lab, to)).files)
      if (!known.has(file) && (await lab.text(from, file)) === undefined) found.add(file);
    const sides = found.size > base.files.size ? await lab.sides(from, to, found) : named;
    return new Comparing(lab, [from, to], base, sides, { found, tests });
  }

  async candidate(): Promise<Tallies> {
    this.#now ??= await this.#tally(this.#to);
    return this.#now;
  }

  async confirmCandidate(): Promise<Tallies> {
    this.#now = await this.#tally(this.#to, AGAIN);
    return this.#now;
  }

  get flaky(): TestId[] {
    const onBase = this.base
      .all("flaky")
      .filter((test) => !this.#now?.is(test, "failed") || this.#isExcused(this.#now.of(test)));
    return [...new Map([...this.#flaky, ...onBase.map((test) => [keyOf(test), idOf(test)] as const)]).values()];
  }

  async known(): Promise<ListedTest[]> {
    const failed = (await this.candidate()).all("failed");
    return failed.filter((test) => this.#isExcused(test) && !this.base.is(test, "flaky")).map(listed);
  }

  async broken(): Promise<ListedTest[]> {
    const find = async (): Promise<Tally[]> =>
      (await this.candidate()).all("failed").filter((test) => !this.#isExcused(test));
    if ((await find()).some((test) => !this.base.is(test, "absent"))) await this.#refreshBase();
    if ((await find()).length > 0) await this.confirmCandidate();
    return (await find()).map(listed);
  }

  /**
   * What fails with the old code. New failures in the changed files are preferred, then new failures elsewhere, and last
   * the known failures in the changed files.
   */
  async failing(): Promise<{ tests: ListedTest[]; areKnown: boolean; old: Tallies }> {
    const tree = await this.#withOldCode();
    let old = await this.#tally(tree, { ...FIRST, only: this.sides.tests });
    const holdsTests = (file: string): boolean => old.files.has(file) || old.is({ file, name: "" }, "failed");
    // A changed helper or fixture may matter to any test. If nothing failed, a changed test file may have been such a helper.
    if (!this.sides.tests.every(holdsTests) || old.all("failed").length === 0) old = await this.#tally(tree);
    // If the tests ran, a failing exit code is only that of something after them.
    const failures = (): Tally[] =>
      old.all("failed").filter((test) => !old.isExit(test) || !this.sides.tests.some(holdsTests));
    const fresh = (): Tally[] =>
      failures().filter((test) => !this.base.is(test, "failed") && !this.base.is(test, "flaky"));
    const own = fresh().filter(({ file, name }) => this.#changed.has(file) || !name);
    if (own.length > 0) return { tests: own.map(listed), areKnown: false, old };
    if (fresh().length > 0) old = await this.#tally(tree, AGAIN);
    if (fresh().length > 0) return { tests: fresh().map(listed), areKnown: false, old };
    const known = failures().filter(({ file }) => this.#changed.has(file) || (!this.#hadTests && !file));
    return { tests: known.map(listed), areKnown: true, old };
  }

  /** With `failedEarlier`, the old code was run before the candidate, so time alone may have made a new test pass. */
  async shown({ failedEarlier = false } = {}): Promise<ListedTest[]> {
    const tree = await this.#withOldCode();
    const mended = (await this.candidate()).all("passed").filter((test) => this.#failedOnBase(test));
    const only = (await this.#confined()) && filesOf(mended)?.concat(this.sides.tests);
    let old = await this.#tally(tree, { ...FIRST, only });
    let first = await this.#shownBy(old);
    if (first.length === 0) {
      old = await this.#tally(tree);
      first = await this.#shownBy(old);
    }
    // An old test may be flaky, and need not have been edited at all.
    const isOld = (test: TestId): boolean => !this.#changed.has(test.file) || !this.base.is(test, "absent");
    const doubted = failedEarlier ? first : first.filter(isOld);
    if (doubted.length === 0) return first;
    const again = { ...AGAIN, only: filesOf(doubted) };
    const isUnedited = ({ file }: TestId): boolean => (file ? !this.#changed.has(file) : this.#changed.size === 0);
    if (doubted.some(isUnedited)) this.#now = await this.#tally(this.#to, again);
    return this.#shownBy((await this.#failAlike(tree, again, doubted)) ? old : await this.#tally(tree, again));
  }

  /** What needs a person: among all of the base's tests, or `among` some. A test that now fails is broken, and is left out. */
  async changedAndLost(among?: TestId[]): Promise<Undone> {
    const hadNone = !this.#hadTests && this.#changed.size > 0;
    const hadNothingPassing = hadNone || (!this.base.hasTests && !this.base.is(this.base.exit, "passed"));
    if (hadNothingPassing) return { changed: await this.#owedToScripts(), lost: [] };
    const { changed, lost } = await this.#undoneByResults(among);
    // A person will read these files anyway.
    const listed = new Set([...changed, ...lost].map(({ file }) => file));
    for (const loss of await this.#lossesOfLines())
      if (!listed.has(loss.file) && (among?.some((test) => isLossOf(test, loss)) ?? true))
        lost.push({ ...loss, now: "passes" });
    if (among) return { changed, lost };
    const owed = [...(await this.#owedToData(changed)), ...(await this.#owedToScripts(changed))];
    return { changed: changed.concat(owed, await this.#worsened()), lost };
  }

  /** Those of these tests that do not pass with the new code, as they are written in another tree. */
  async failingAsIn(tree: string, tests: TestId[]): Promise<TestId[]> {
    if (tests.length === 0) return [];
    const mixed = await this.#mix({ code: this.#to, tests: tree });
    const tallies = await this.#tally(mixed, { ...FIRST, only: filesOf(tests) });
    return tests.filter((test) => standingOf(tallies.of(test)) !== "passes" && !tallies.holdsTests(test));
  }

  /**
   * The tests that a red step wrote which still fail as it wrote them, and which have since been skipped, deleted or cut down.
   * If a file could not load then, any new test may be one of them.
   */
  async givenUp({ tree, failing }: { tree: string; failing: TestId[] }): Promise<ListedTest[]> {
    const [now, mixed] = [await this.candidate(), await this.#mix({ code: this.#to, tests: tree })];
    if (mixed === this.#to) return [];
    const [seen, edits] = [new Set(failing.map(keyOf)), await this.#editsSince(mixed)];
    const hadUnloaded = failing.some((test) => !test.name || now.isExit(test));
    if (!hadUnloaded && !edits.some(({ isCut }) => isCut)) return [];
    const asWritten = await this.#tally(mixed, { ...FIRST, only: (await this.#confined()) && this.sides.tests });
    return asWritten.all("failed").flatMap((test) => {
      const isOwn = seen.has(keyOf(test)) || (hadUnloaded && this.base.is(test, "absent"));
      // Beside a mended slip, nothing says that the cut is why it passes.
      const own = edits.filter((edit) => mayAffect(edit, test));
      const isCut = now.is(test, "passed") && own.length > 0 && own.every((edit) => edit.isCut);
      const isDropped = now.is(test, "skipped") || (now.is(test, "absent") && !now.holdsTests(test));
      const counts = test.name && !asWritten.isExit(test) && isOwn && (isCut || isDropped);
      const message = [...own.map((edit) => edit.message), "As it was written, it fails with:", test.message].join(
        "\n",
      );
      return counts ? { ...idOf(test), message, now: standingOf(now.of(test)) } : [];
    });
  }

  /** Whether the tests' side has only gained snapshots since another tree, or tests in other files than `files`. */
  async onlyGainedSince(tree: string, files: string[]): Promise<boolean> {
    const added = (await this.candidate()).all("passed").filter((test) => this.base.is(test, "absent"));
    for (const file of (await this.#lab.sides(tree, this.#to, this.#found)).tests) {
      const isHelper = isProgram(file) && !/snap/i.test(file) && !added.some((test) => test.file === file);
      if (isHelper) return false;
      const [before, after] = [await this.#lab.text(tree, file), await this.#lab.text(this.#to, file)];
      const lines = new Set(after?.split("\n"));
      if (files.includes(file) || before?.split("\n").some((line) => !lines.has(line))) return false;
    }
    return true;
  }

  /**
   * The control: the tests run without the code. They are running some other copy of it if all that passed still pass,
   * and those of `failing` fail as they did.
   */
  async runsOtherCopy(failing: TestId[] = []): Promise<boolean> {
    const tree = await this.#lab.withoutCode(this.#to, this.#found);
    if (tree === this.#to) return false;
    const [now, control] = [
      await this.candidate(),
      await talliesOf(this.#lab, tree, { ...FIRST, isFailureExpected: true }),
    ];
    const passing = now.all("passed");
    return (
      passing.length > 0 &&
      passing.every((test) => control.is(test, "passed")) &&
      failing.every((test) => control.failedLike(now.of(test)))
    );
  }

  /** Whether these fail by themselves as they did among the rest. Any other result may come from the lack of another test. */
  async #failAlike(tree: string, wish: Wish, tests: ListedTest[]): Promise<boolean> {
    const run = wish.only && (await this.#lab.pick(tree, wish, tests));
    if (!run || isCutShort(run)) return false;
    const alone = new Tallies([run], this.#lab.command, false);
    return tests.every((test) => {
      const failure = test.unloaded ? alone.loadFailureOf(test) : alone.of(test);
      return failure !== undefined && alone.failedLike({ ...failure, message: test.message });
    });
  }

  async #shownBy(old: Tallies): Promise<ListedTest[]> {
    const now = await this.candidate();
    const passing = now.all("passed").filter((test) => !this.base.is(test, "flaky"));
    const failed = passing.flatMap((test) => (old.is(test, "failed") ? listed(old.of(test)) : []));
    const ofHooks = old.all("failed").filter((suite) => suite.name && now.is(suite, "absent") && now.holdsTests(suite));
    // A compiler that comes before the runner leaves only its exit code.
    const uncompiled = old.is(old.exit, "failed") && !(this.base.is(old.exit, "failed") && this.#hadTests);
    const unloaded = passing.flatMap((test): ListedTest | [] => {
      if (!old.is(test, "absent") || !this.base.is(test, "absent")) return [];
      const isUncompiled = uncompiled && this.#changed.has(test.file) && !old.files.has(test.file);
      const failure = old.loadFailureOf(test) ?? (isUncompiled ? old.of(old.exit) : undefined);
      return failure ? { ...idOf(test), message: failure.message, unloaded: true } : [];
    });
    // One that has only moved, perhaps with its module, is not new.
    const gone = unloaded.length > 0 ? this.base.all("passed").filter((test) => now.is(test, "absent")) : [];
    const read = { before: this.#reader(this.#to), after: this.#reader(this.#from) };
    return failed.concat(ofHooks.map(listed), await notRenamed(unloaded, gone, read));
  }

  async #undoneByResults(among?: TestId[]): Promise<Undone> {
    const tree = await this.#mix({ code: this.#to, tests: this.#from, scripts: this.#from });
    const hasOldScripts = tree === (await this.#mix({ code: this.#to, tests: this.#from }));
    // Any old file may lend a table or a helper to another, so only new ones cannot matter to the rest.
    const onlyAdds =
      hasOldScripts && (await this.#confined()) && !this.sides.tests.some((file) => this.base.files.has(file));
    const first = { ...FIRST, only: among ? filesOf(among) : onlyAdds ? this.sides.tests : undefined };
    const asWritten = await this.#tally(tree, first);
    if (asWritten.all("failed").some((test) => this.base.is(test, "failed") && !this.base.failedLike(test)))
      await this.#refreshBase();
    const { changed, lost } = await this.#undoneBy(tree, first, among);
    if (changed.length + lost.length === 0) return { changed, lost };
    this.base = await talliesOf(this.#lab, this.#from, AGAIN);
    if ([...changed, ...lost].some(({ now }) => now !== "passes")) await this.confirmCandidate();
    return this.#undoneBy(tree, changed.length > 0 ? AGAIN : first, among);
  }

  async #undoneBy(tree: string, wish: Wish, among?: TestId[]): Promise<Undone> {
    const asWritten = await this.#tally(tree, wish);
    const [{ base }, now, wanted] = [this, await this.candidate(), among && new Set(among.map(keyOf))];
    // They failed on the base only for a while, as in an outage.
    const recovered = this.#isBaseFresh
      ? base.all("flaky").filter((test) => asWritten.is(test, "failed") && !this.#isExcused(asWritten.of(test)))
      : [];
    // The rest of the script has only its exit code. But the old tests cannot be asked to cover the new code.
    const exit = asWritten.of(base.exit);
    const isRestUndone =
      base.hasResults &&
      base.is(exit, "passed") &&
      exit.status === "failed" &&
      !exit.complaints?.some(isMissedThreshold);
    // A red test may be mended, but not dropped, skipped or bent. One that `asWritten` lacks has a new name in each run.
    const silenced = base.all("failed").filter((test) => {
      const isGone = now.is(test, "absent") && !asWritten.is(test, "absent") && !now.holdsTests(test);
      const isBent = now.is(test, "passed") && asWritten.is(test, "failed");
      return test.name && keyOf(test) !== keyOf(base.exit) && (isGone || isBent || now.is(test, "skipped"));
    });
    const [changed, missing]: [ListedTest[], ListedTest[]] = [[], []];
    for (const test of [...base.all("passed"), ...recovered, ...(isRestUndone ? [base.exit] : []), ...silenced]) {
      const here = now.of(test);
      const then = asWritten.covers(test.file) ? asWritten.of(test) : here;
      if (here.status === "passed" && then.status === "passed") continue;
      if (here.status === "failed" || wanted?.has(keyOf(test)) === false) continue;
      if (here.status === "flaky" && then.status !== "failed") continue;
      const loadFailure = here.status === "absent" ? now.loadFailureOf(test) : undefined;
      if (loadFailure && !this.#isExcused(loadFailure)) continue;
      const entry = { ...idOf(test), now: standingOf(here) };
      const message = then.message ?? asWritten.loadFailureOf(test)?.message;
      const isDropped = base.is(test, "failed") && here.status !== "passed";
      if (!isDropped && standingOf(then) !== "passes") changed.push({ ...entry, message });
      else if (here.status !== "passed") missing.push(entry);
    }
    for (const test of base.all("failed")) {
      const then = asWritten.of(test);
      // A flaky line fails in some runs only.
      const isEarlier = (message: string): boolean =>
        base.messagesOf(test).every((before) => failsEarlier(test.file, message, before));
      const isWorse = then.status === "failed" && now.is(test, "failed") && asWritten.messagesOf(test).every(isEarlier);
      if (!isWorse || wanted?.has(keyOf(test)) === false) continue;
      // Lines can be compared only in the same text, and a file of code may hold tests.
      if ((await this.#lab.text(tree, test.file)) !== (await this.#lab.text(this.#from, test.file))) continue;
      changed.push({
        ...idOf(test),
        message: `It failed before too, but on a later line. Now:\n${then.message}`,
        now: "fails",
      });
    }
    // A skipped test is still there under its name, so no other can be its new one.
    const gone = missing.filter((test) => test.now !== "skipped");
    const come = gone.length > 0 ? now.all("passed").filter((test) => base.is(test, "absent")) : [];
    const read = { before: this.#reader(this.#from), after: this.#reader(this.#to) };
    return {
      changed,
      lost: missing.filter((test) => test.now === "skipped").concat(await notRenamed(gone, come, read)),
    };
  }

  async #lossesOfLines(): Promise<Loss[]> {
    const [before, after] = await this.#sourcesSince(await this.#mix({ code: this.#to, tests: this.#from }));
    return lossesOfLines(before, after, this.base.tests, (await this.candidate()).tests);
  }

  /** A test that has lost old lines too is left out, since a person decides on those. */
  async #editsSince(tree: string): Promise<Edit[]> {
    const edits = editsOfLines(...(await this.#sourcesSince(tree)), (await this.candidate()).tests);
    const old = new Set(edits.length > 0 ? (await this.#lossesOfLines()).map(keyOf) : []);
    return edits.filter((edit) => !old.has(keyOf(edit)));
  }

  /** The files that differ, then and now. `tree` has the new code, so only lines of tests do, even in a file that holds both. */
  async #sourcesSince(tree: string): Promise<[Source[], Source[]]> {
    const files = (await this.#lab.sides(tree, this.#to, this.#found)).tests;
    const run = new Set([...this.base.tests, ...(await this.candidate()).tests].map(({ file }) => file));
    const sourcesIn = async (each: string): Promise<Source[]> => {
      const sources: Source[] = [];
      for (const file of files) {
        const text = await this.#lab.text(each, file);
        if (text) sources.push({ file, text, isRun: run.has(file) });
      }
      return sources;
    };
    const before = await sourcesIn(tree);
    return [before, before.length > 0 ? await sourcesIn(this.#to) : []];
  }

  /** What was red already may now have more to complain of: a linter, a file that cannot load, or a test of many cases. */
  async #worsened(): Promise<ListedTest[]> {
    const findIn = (now: Tallies): ListedTest[] =>
      now.all("failed").flatMap((test) => {
        const before = this.base.complaintsOf(test).at(-1);
        // A test that has lost a complaint may only have got further, or quote another value.
        const isTest = test.name !== "" && !test.complaints;
        const [lines, ...again] = now
          .complaintsOf(test)
          .map((each) =>
            !before || (isTest && newComplaints(before, each).length > 0) ? [] : newComplaints(each, before),
          );
        const steady = lines?.filter((line) => again.every((each) => newComplaints([line], each).length === 0)) ?? [];
        const message = ["It failed before too, but not with:", ...steady.slice(0, MOST_QUOTED)].join("\n");
        return steady.length > 0 && this.#isExcused(test) ? { ...idOf(test), message, now: "fails" as const } : [];
      });
    return findIn(await this.candidate()).length > 0 ? findIn(await this.confirmCandidate()) : [];
  }

  /** Old tests that pass only because an expected value has changed with the code. */
  async #owedToData(changed: ListedTest[]): Promise<ListedTest[]> {
    const asWritten = { code: this.#to, tests: this.#from, scripts: this.#from };
    const tree = await this.#mix({ ...asWritten, data: this.#from });
    if (tree === (await this.#mix(asWritten))) return [];
    const [now, known] = [await this.candidate(), new Set(changed.map(keyOf))];
    const passing = this.base.all("passed").filter((test) => now.is(test, "passed") && !known.has(keyOf(test)));
    const failingIn = (tallies: Tallies): ListedTest[] =>
      passing.flatMap((test) => (tallies.is(test, "failed") ? { ...listed(tallies.of(test)), now: "passes" } : []));
    return failingIn(await this.#tally(tree)).length > 0 ? failingIn(await this.#tally(tree, AGAIN)) : [];
  }

  /**
   * The new tests are also run by the old scripts. Nothing else would show that a script has stopped running a linter, or
   * that a test passes only because the script now loads a file or sets a variable.
   */
  async #owedToScripts(changed: ListedTest[] = []): Promise<ListedTest[]> {
    if (this.sides.settings.length === 0) return [];
    const tree = await this.#mix({ code: this.#to, tests: this.#to, scripts: this.#from });
    const hadPassed = this.base.is(this.base.exit, "passed");
    if (tree === this.#to || (!hadPassed && !this.base.hasTests)) return [];
    const known = new Set(changed.map(keyOf));
    const passing = (await this.candidate()).all("passed").filter((test) => !known.has(keyOf(test)));
    const failureBy = async (wish: Wish): Promise<Tally | undefined> => {
      const tallies = await this.#tally(tree, wish);
      const whole = hadPassed && !known.has(keyOf(tallies.exit)) ? [tallies.exit] : [];
      return [...whole, ...passing]
        .map((test) => (tallies.is(test, "absent") ? tallies.loadFailureOf(test) : tallies.of(test)))
        .find((tally) => tally?.status === "failed");
    };
    const failure = (await failureBy(FIRST)) && (await failureBy(AGAIN));
    return failure ? [{ ...this.base.exit, message: failure.message, now: "passes" }] : [];
  }

  /** Kept evidence may be out of date: the machine may have broken since, or an outage may have ended. */
  async #refreshBase(): Promise<void> {
    const wish = { occasion: `again, for ${this.#to}`, isFailureExpected: !this.#hadTests || undefined };
    this.base = await talliesOf(this.#lab, this.#from, wish);
    this.#isBaseFresh = true;
  }

  /** Whether the base fails it too: always and in the same way, or when it was run just now. */
  #isExcused(failure: Tally): boolean {
    const { base } = this;
    if (base.is(failure, "absent")) return !this.#changed.has(failure.file) && this.#failedOnBase(failure);
    const isSteady = base.is(failure, "failed") && base.failedLike(failure);
    return isSteady || (this.#isBaseFresh && base.latest(failure) === "failed");
  }

  /** A test whose file could not load there failed there too. */
  #failedOnBase(test: TestId): boolean {
    return (
      this.base.is(test, "failed") ||
      (this.base.is(test, "absent") && this.base.is({ file: test.file, name: "" }, "failed"))
    );
  }

  /** Whether every changed file of the tests' side holds tests. If so, it is enough to run those files. */
  async #confined(): Promise<true | undefined> {
    const { files } = await this.candidate();
    return this.sides.tests.every((file) => files.has(file) || this.#found.has(file)) || undefined;
  }

  /** A project's first tests come with the settings that run them. */
  #withOldCode(): Promise<string> {
    const isFirst = !this.#hadTests && this.#changed.size > 0;
    return this.#mix({ code: this.#from, tests: this.#to, settings: isFirst ? this.#to : undefined });
  }

  #mix(mix: Mix): Promise<string> {
    return this.#lab.mix(mix, this.#found);
  }

  #reader(tree: string): (file: string) => Promise<string | undefined> {
    return (file) => this.#lab.text(tree, file);
  }

  /** Being known as flaky excuses no failure. It only gives a test more runs, in one of which it must pass. */
  async #tally(tree: string, wish = FIRST): Promise<Tallies> {
    const [lab, { base }] = [this.#lab, this];
    const tallyOn = async (occasion: string): Promise<Tallies> =>
      new Tallies(await lab.runs(tree, { ...wish, occasion }), lab.command, base.hasResults);
    let tallies = await tallyOn(wish.occasion);
    if (wish.occasion === AGAIN.occasion) {
      const known = new Set([...base.all("flaky"), ...(await lab.flakyOf(this.#from))].map(keyOf));
      const isInDoubt = (test: Tally): boolean => known.has(keyOf(test)) && !this.#isExcused(test);
      for (const occasion of FURTHER_OCCASIONS)
        if (tallies.all("failed").some(isInDoubt)) tallies = await tallyOn(occasion);
      const isOld = (test: Tally): boolean => base.is(test, "passed") && !this.#changed.has(test.file);
      const found = tallies.all("flaky").filter((test) => isOld(test) && !known.has(keyOf(test)));
      if (found.length > 0) await lab.noteFlaky(this.#from, found.map(idOf));
    }
    for (const test of tallies.all("flaky")) this.#flaky.set(keyOf(test), idOf(test));
    return tallies;
  }
}

export async function talliesOf(lab: Lab, tree: string, wish = FIRST): Promise<Tallies> {
  return new Tallies(await lab.runs(tree, wish), lab.command, false);
}

/** A project that has no tests yet may well have nothing to set them up or run them with. */
export async function talliesOfBase(lab: Lab, tree: string): Promise<Tallies> {
  return talliesOf(lab, tree, { ...FIRST, isFailureExpected: !(await lab.hasTestFiles(tree)) || undefined });
}

/** How the run ended, if the tests of a tree cannot run at all. */
export function whyUnrunnable({ ending, hasResults, hasTests }: Tallies): CleanRun | undefined {
  const hasRun = hasResults ? hasTests : !NO_PROGRAM.includes(ending.exitCode ?? 0);
  return isCutShort(ending) || !hasRun ? ending : undefined;
}

export async function whyBaseIsUnrunnable(lab: Lab, tree: string, tallies: Tallies): Promise<CleanRun | undefined> {
  const ending = whyUnrunnable(tallies);
  return ending && (ending.timedOut || (await lab.hasTestFiles(tree))) ? ending : undefined;
}

export function standingOf({ status }: Tally): ListedTest["now"] {
  return STANDINGS[status];
}

function listed(tally: Tally): ListedTest {
  return { ...idOf(tally), message: tally.message };
}

/** Undefined if a runner could not be asked for just those. */
function filesOf(tests: TestId[]): string[] | undefined {
  return tests.every(({ file, name }) => file && name) ? [...new Set(tests.map(({ file }) => file))] : undefined;
}
