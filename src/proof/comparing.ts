// The four trees of one change, and what each test's results on them make it.
import type { CleanRun, Lab, Mix, Sides, Wish } from "./lab.ts";
import { AGAIN, FIRST, isCutShort } from "./lab.ts";
import { notRenamed, withOtherBody } from "./renames.ts";
import type { TestId } from "./results.ts";
import { idOf, keyOf, Tallies, type Tally } from "./tallies.ts";

export interface ListedTest extends TestId {
  /** Of its failure. For a test that is shown, that is the one with the old code. */
  message?: string;
  /** It is shown, but with the old code it could not even load. */
  unloaded?: true;
  /** Its file was edited after it was seen to fail. */
  edited?: true;
  /** Of one that used to pass, or is meant to: how it stands in the new tree. */
  now?: "passes" | "fails" | "skipped" | "gone";
}

export interface Undone {
  changed: ListedTest[];
  lost: ListedTest[];
}

/** What a shell gives for a program that cannot be run. */
const NO_PROGRAM = [126, 127];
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
   * `measured` stands in for `from` as the base, where only the old code is wanted of that. With `byNames`, the candidate
   * is not run to find out which of its new files hold tests.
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

  /** With the old code: the new tests' own failures, or else others that they cause, or else old ones in their files. */
  async failing(): Promise<{ tests: ListedTest[]; areKnown: boolean; old: Tallies }> {
    const tree = await this.#withOldCode();
    let old = await this.#tally(tree, { ...FIRST, only: this.sides.tests });
    const holdsTests = (file: string): boolean => old.files.has(file) || old.is({ file, name: "" }, "failed");
    // A helper or a fixture may matter to any test, and a file that holds tests may be one too.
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
    if ((await this.#shownBy(old)).length === 0) old = await this.#tally(tree);
    const first = await this.#shownBy(old);
    // An old test may be flaky, and need not have been edited at all.
    const isOld = (test: TestId): boolean => !this.#changed.has(test.file) || !this.base.is(test, "absent");
    const doubted = failedEarlier ? first : first.filter(isOld);
    if (doubted.length === 0) return first;
    const again = { ...AGAIN, only: filesOf(doubted) };
    const isUnedited = ({ file }: TestId): boolean => (file ? !this.#changed.has(file) : this.#changed.size === 0);
    if (doubted.some(isUnedited)) this.#now = await this.#tally(this.#to, again);
    return this.#shownBy((await this.#failAlike(tree, again, doubted)) ? old : await this.#tally(tree, again));
  }

  /** Of the base's tests, or of some of them. Those that fail on the candidate are broken, and so are neither. */
  async changedAndLost(among?: TestId[]): Promise<Undone> {
    const hadNone = !this.#hadTests && this.#changed.size > 0;
    const hadNothingPassing = hadNone || (!this.base.hasTests && !this.base.is(this.base.exit, "passed"));
    if (hadNothingPassing) return { changed: await this.#owedToScripts(), lost: [] };
    const tree = await this.#mix({ code: this.#to, tests: this.#from, scripts: this.#from });
    const hasOldScripts = tree === (await this.#mix({ code: this.#to, tests: this.#from }));
    // Any old file may lend a table or a helper to another, so only new ones cannot matter to the rest.
    const onlyAdds =
      hasOldScripts && (await this.#confined()) && !this.sides.tests.some((file) => this.base.files.has(file));
    const first = { ...FIRST, only: among ? filesOf(among) : onlyAdds ? this.sides.tests : undefined };
    const asWritten = await this.#tally(tree, first);
    if (asWritten.all("failed").some((test) => this.base.is(test, "failed") && !this.base.failedLike(test)))
      await this.#refreshBase();
    let undone = await this.#undoneBy(asWritten, among);
    if (undone.changed.length + undone.lost.length > 0) {
      this.base = await talliesOf(this.#lab, this.#from, AGAIN);
      if ([...undone.changed, ...undone.lost].some(({ now }) => now !== "passes")) await this.confirmCandidate();
      undone = await this.#undoneBy(await this.#tally(tree, undone.changed.length > 0 ? AGAIN : first), among);
    }
    return among ? undone : { ...undone, changed: undone.changed.concat(await this.#owedToScripts(undone)) };
  }

  /** Old tests that pass still, but in other words. No result tells whether they ask as much as they did. */
  async edited(): Promise<TestId[]> {
    const passing = (tallies: Tallies): TestId[] =>
      tallies.all("passed").flatMap((test) => (this.#changed.has(test.file) ? idOf(test) : []));
    const read = { before: this.#reader(this.#from), after: this.#reader(this.#to) };
    return withOtherBody(passing(this.base), passing(await this.candidate()), read);
  }

  /** Whether any of these passes with the new code, as it is written in another tree. */
  async passesAsIn(tree: string, tests: TestId[]): Promise<boolean> {
    const mixed = await this.#mix({ code: this.#to, tests: tree });
    const tallies = await this.#tally(mixed, { ...FIRST, only: filesOf(tests) });
    return tests.some((test) => tallies.is(test, "passed") || tallies.holdsTests(test));
  }

  /**
   * The control. Tests that end as before without the code are running some other copy of it. That goes for all that
   * pass, and for these that fail.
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

  async #undoneBy(asWritten: Tallies, among?: TestId[]): Promise<Undone> {
    const [{ base }, now, wanted] = [this, await this.candidate(), among && new Set(among.map(keyOf))];
    const recovered = this.#isBaseFresh
      ? base.all("flaky").filter((test) => asWritten.is(test, "failed") && !this.#isExcused(asWritten.of(test)))
      : [];
    // What the script runs besides the tests with results has only its exit code.
    const rest =
      base.hasResults && base.is(base.exit, "passed") && asWritten.is(base.exit, "failed") ? [base.exit] : [];
    // To drop a red test is no way to deal with it. One whose name differs from run to run is in no other.
    const dropped = base.all("failed").filter((test) => {
      const isGone = now.is(test, "absent") && !asWritten.is(test, "absent") && !now.holdsTests(test);
      return test.name && keyOf(test) !== keyOf(base.exit) && (isGone || now.is(test, "skipped"));
    });
    const [changed, missing]: [ListedTest[], ListedTest[]] = [[], []];
    for (const test of [...base.all("passed"), ...recovered, ...rest, ...dropped]) {
      const here = now.of(test);
      const then = asWritten.covers(test.file) ? asWritten.of(test) : here;
      if (here.status === "passed" && then.status === "passed") continue;
      if (here.status === "failed" || wanted?.has(keyOf(test)) === false) continue;
      if (here.status === "flaky" && then.status !== "failed") continue;
      const loadFailure = here.status === "absent" ? now.loadFailureOf(test) : undefined;
      if (loadFailure && !this.#isExcused(loadFailure)) continue;
      const entry = { ...idOf(test), now: standingOf(here) };
      const message = then.message ?? asWritten.loadFailureOf(test)?.message;
      if (!base.is(test, "failed") && then.status !== "passed" && then.status !== "flaky")
        changed.push({ ...entry, message });
      else if (here.status !== "passed") missing.push(entry);
    }
    const come = missing.length > 0 ? now.all("passed").filter((test) => base.is(test, "absent")) : [];
    const read = { before: this.#reader(this.#from), after: this.#reader(this.#to) };
    return { changed, lost: await notRenamed(missing, come, read) };
  }

  /**
   * The new tests are also run by the old scripts. No result tells that a script has stopped running a linter, or that
   * a test passes only since the script now loads something, or sets a variable.
   */
  async #owedToScripts(listed?: Undone): Promise<ListedTest[]> {
    if (this.sides.settings.length === 0) return [];
    const tree = await this.#mix({ code: this.#to, tests: this.#to, scripts: this.#from });
    const hadPassed = this.base.is(this.base.exit, "passed");
    if (tree === this.#to || (!hadPassed && !this.base.hasTests)) return [];
    const known = new Set(listed?.changed.map(keyOf));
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

  /** The base's evidence may be older than whatever makes a test fail, or than the end of an outage. */
  async #refreshBase(): Promise<void> {
    const wish = { occasion: `again, for ${this.#to}`, isFailureExpected: !this.#hadTests || undefined };
    this.base = await talliesOf(this.#lab, this.#from, wish);
    this.#isBaseFresh = true;
  }

  /** Whether the base fails it too: in the same way, or when it was run just now. */
  #isExcused(failure: Tally): boolean {
    const { base } = this;
    if (base.is(failure, "absent")) return !this.#changed.has(failure.file) && this.#failedOnBase(failure);
    return base.failedLike(failure) || (this.#isBaseFresh && base.latest(failure) === "failed");
  }

  /** A test whose file could not load there failed there too. */
  #failedOnBase(test: TestId): boolean {
    return (
      this.base.is(test, "failed") ||
      (this.base.is(test, "absent") && this.base.is({ file: test.file, name: "" }, "failed"))
    );
  }

  /** Whether the tests' side differs only in files that hold tests, so that no other file's results can. */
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

  async #tally(tree: string, wish = FIRST): Promise<Tallies> {
    const tallies = new Tallies(await this.#lab.runs(tree, wish), this.#lab.command, this.base.hasResults);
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
