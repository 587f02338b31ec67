// The four trees of one change, and what each test's results on them make it.
import { type CleanRun, hasFailedItself, isCutShort, type Lab, type Mix, type Sides, type Wish } from "./lab.ts";
import { notRenamed } from "./renames.ts";
import type { TestId } from "./results.ts";
import { countOf, keyOf, Tallies, type Tally } from "./tallies.ts";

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

const FIRST: Wish = { occasion: "first" };
const AGAIN = "again";

export class Comparing {
  readonly sides: Sides;
  /** Both take in every run that confirms a result. */
  base: Tallies;
  #now: Tallies | undefined;
  readonly #lab: Lab;
  readonly #from: string;
  readonly #to: string;
  readonly #found: ReadonlySet<string>;
  readonly #flaky = new Map<string, Tally>();

  private constructor(lab: Lab, [from, to]: [string, string], base: Tallies, sides: Sides) {
    [this.#lab, this.#from, this.#to, this.#found] = [lab, from, to, base.files];
    [this.base, this.sides] = [base, sides];
  }

  /** `measured` stands in for `from` as the base, where only the old code is wanted of that. */
  static async of(lab: Lab, from: string, to: string, measured = from): Promise<Comparing> {
    const base = await talliesOf(lab, measured);
    return new Comparing(lab, [from, to], base, await lab.sides(from, to, base.files));
  }

  async candidate(): Promise<Tallies> {
    this.#now ??= await this.#tally(this.#to);
    return this.#now;
  }

  get flaky(): ListedTest[] {
    for (const tally of this.base.flaky) this.#flaky.set(keyOf(tally), tally);
    return [...this.#flaky.values()].map(({ file, name }) => ({ file, name }));
  }

  async known(): Promise<ListedTest[]> {
    const now = await this.candidate();
    return now.where((test) => test.failed > 0 && test.failed <= this.#failedOnBase(test)).map(listed);
  }

  /** The base is run again too, since its evidence may be older than whatever makes the test fail. */
  async broken(): Promise<ListedTest[]> {
    const find = async (): Promise<Tally[]> =>
      (await this.candidate()).where((test) => test.failed > this.#failedOnBase(test) && !this.base.of(test).isFlaky);
    if ((await find()).length === 0) return [];
    await this.confirmCandidate();
    if ((await find()).some((test) => this.base.of(test).passed > 0))
      this.base = await talliesOf(this.#lab, this.#from, { occasion: `${AGAIN}, for ${this.#to}` });
    return (await find()).map(listed);
  }

  /** As a whole, since a test may fail only in the company of another. */
  async confirmCandidate(): Promise<Tallies> {
    this.#now = await this.#tally(this.#to, { occasion: AGAIN });
    return this.#now;
  }

  /** The new tests that fail with the old code. If all of them failed on the base too, none is singled out. */
  async failing(): Promise<{ tests: ListedTest[]; areKnown: boolean; old: Tallies }> {
    const [tree, changed] = [await this.#mix({ code: this.#from, tests: this.#to }), new Set(this.sides.tests)];
    let old = await this.#tally(tree, { ...FIRST, only: this.sides.tests });
    const hasTests = (file: string): boolean => old.files.has(file) || old.of({ file, name: "" }).failed > 0;
    // A helper or a fixture may matter to any test.
    if (!this.sides.tests.every(hasTests)) old = await this.#tally(tree);
    const isFailing = (test: Tally): boolean =>
      test.failed > 0 && !(old.isExit(test) && this.sides.tests.some(hasTests));
    const isNew = (test: Tally): boolean => test.failed > this.base.of(test).failed && !this.base.of(test).isFlaky;
    const isOwn = ({ file, name }: Tally): boolean => changed.has(file) || !name;
    if (!old.where(isFailing).some(isOwn) && old.where(isFailing).some(isNew))
      old = await this.#tally(tree, { occasion: AGAIN });
    const fresh = old.where((test) => isFailing(test) && isNew(test));
    const own = fresh.filter(isOwn);
    const known = old.where((test) => isFailing(test) && changed.has(test.file));
    const tests = own.length > 0 ? own : fresh.length > 0 ? fresh : known;
    return { tests: tests.map(listed), areKnown: fresh.length === 0, old };
  }

  async shown(): Promise<ListedTest[]> {
    const [tree, changed] = [await this.#mix({ code: this.#from, tests: this.#to }), new Set(this.sides.tests)];
    let now = await this.candidate();
    const mended = now.where((test) => test.passed > 0 && !now.isExit(test) && this.#failedOnBase(test) > 0);
    const only = (await this.#confined()) && filesOf(mended)?.concat(this.sides.tests);
    const find = async (old: Tallies): Promise<ListedTest[]> => this.#shownBy(old, now);
    const first = await find(await this.#tally(tree, { ...FIRST, only }));
    // A new test has had no other chance to fail. An old one may be flaky, and need not have been edited at all.
    const doubted = first.filter((test) => !changed.has(test.file) || !this.#isNew(now.of(test)));
    if (doubted.length === 0) return first;
    const again = { occasion: AGAIN, only: filesOf(doubted) };
    const old = await this.#tally(tree, again);
    if (doubted.some(({ file }) => !changed.has(file) && (file || changed.size === 0)))
      now = this.#now = await this.#tally(this.#to, again);
    return find(old);
  }

  /** Of the base's tests, or of some of them. Those that fail on the candidate are broken, and so are neither. */
  async changedAndLost(among?: TestId[]): Promise<{ changed: ListedTest[]; lost: ListedTest[] }> {
    const none = { changed: [], lost: [] };
    const isByExitCode = !this.base.hasResults;
    const hadNoTests = isByExitCode && this.sides.tests.length > 0 && !(await this.#lab.hasTestFiles(this.#from));
    if (hadNoTests || this.base.where(({ passed }) => passed > 0).length === 0) return none;
    // An exit code cannot tell that the settings now run less, so the old ones are tried.
    const settings = isByExitCode ? this.#from : undefined;
    const tree = await this.#mix({ code: this.#to, tests: this.#from, settings });
    const only = among ? filesOf(among) : (await this.#confined()) && this.sides.tests;
    let found = await this.#undoneBy(await this.#tally(tree, { ...FIRST, only }), among);
    if (found.changed.length + found.lost.length === 0) return isByExitCode ? this.#withOldSettings() : none;
    this.base = await talliesOf(this.#lab, this.#from, { occasion: AGAIN });
    if ([...found.changed, ...found.lost].some(({ now }) => now !== "passes")) await this.confirmCandidate();
    const wish = found.changed.length > 0 ? { occasion: AGAIN } : { ...FIRST, only };
    found = await this.#undoneBy(await this.#tally(tree, wish), among);
    return found;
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
    const passing = now.where(({ passed }) => passed > 0);
    const failsAlike = (test: TestId): boolean =>
      control.of(test).failed > 0 && control.of(test).message === now.of(test).message;
    return (
      passing.length > 0 && passing.every((test) => control.of(test).passed >= test.passed) && failing.every(failsAlike)
    );
  }

  async #shownBy(old: Tallies, now: Tallies): Promise<ListedTest[]> {
    const passing = now.where((test) => test.passed > 0 && !now.isExit(test) && !this.base.of(test).isFlaky);
    const failed = passing.flatMap((test) => {
      const then = old.of(test);
      return then.failed > test.failed && then.passed < test.passed && !then.isFlaky ? listed(then) : [];
    });
    const unloaded = passing.flatMap((test): ListedTest | [] => {
      const failure = countOf(old.of(test)) === 0 && this.#isNew(test) && old.loadFailureOf(test.file);
      return failure ? { file: test.file, name: test.name, message: failure.message, unloaded: true } : [];
    });
    // One that has only moved, perhaps with its module, is not new.
    const gone = this.base.where((test) => countOf(now.of(test)) === 0);
    const fresh = await notRenamed(unloaded, gone, { before: this.#reader(this.#to), after: this.#reader(this.#from) });
    return failed.concat(fresh);
  }

  async #undoneBy(asWritten: Tallies, among?: TestId[]): Promise<{ changed: ListedTest[]; lost: ListedTest[] }> {
    const [now, wanted] = [await this.candidate(), among && new Set(among.map(keyOf))];
    const [changed, missing]: [ListedTest[], ListedTest[]] = [[], []];
    for (const test of this.base.where(({ passed }) => passed > 0)) {
      const here = now.of(test);
      const isExcused = here.isFlaky || here.failed > test.failed || this.base.isExit(test);
      if (isExcused || wanted?.has(keyOf(test)) === false) continue;
      const then = asWritten.covers(test.file) ? asWritten.of(test) : here;
      if (then.passed >= test.passed && here.passed >= test.passed) continue;
      const failure = now.loadFailureOf(test.file);
      if (countOf(here) === 0 && failure && failure.failed > this.#failedOnBase(failure)) continue;
      const entry = { file: test.file, name: test.name, now: standingOf(here, test.passed) };
      const message = then.message ?? asWritten.loadFailureOf(test.file)?.message;
      if (then.passed < test.passed && !then.isFlaky) changed.push({ ...entry, message });
      else if (here.passed < test.passed) missing.push(entry);
    }
    const come = now.where((test) => test.passed > this.base.of(test).passed && this.#isNew(test));
    const read = { before: this.#reader(this.#from), after: this.#reader(this.#to) };
    return { changed, lost: await notRenamed(missing, come, read) };
  }

  async #withOldSettings(): Promise<{ changed: ListedTest[]; lost: ListedTest[] }> {
    const tree = await this.#mix({ code: this.#to, tests: this.#to, settings: this.#from });
    const fails = async (wish: Wish): Promise<Tally | undefined> =>
      (await this.#tally(tree, wish)).where(({ failed }) => failed > 0)[0];
    const failure = tree !== this.#to && (await fails(FIRST)) && (await fails({ occasion: AGAIN }));
    return { changed: failure ? [{ ...this.base.exit, message: failure.message, now: "passes" }] : [], lost: [] };
  }

  /** Whether the tests' side differs only in files that hold tests, so that no other file's results can. */
  async #confined(): Promise<true | undefined> {
    const { files } = await this.candidate();
    return this.sides.tests.every((file) => files.has(file) || this.#found.has(file)) || undefined;
  }

  /** A test that could not load there failed there too. */
  #failedOnBase(test: Tally): number {
    const then = this.base.of(test);
    const wasUnloaded = countOf(then) === 0 && test.name && this.base.of({ file: test.file, name: "" }).failed > 0;
    return wasUnloaded && !this.sides.tests.includes(test.file) ? countOf(test) : then.failed;
  }

  #isNew(test: Tally): boolean {
    return countOf(test) > countOf(this.base.of(test));
  }

  #mix(mix: Mix): Promise<string> {
    return this.#lab.mix(mix, this.#found);
  }

  #reader(tree: string): (file: string) => Promise<string | undefined> {
    return (file) => this.#lab.text(tree, file);
  }

  async #tally(tree: string, wish = FIRST): Promise<Tallies> {
    const tallies = new Tallies(await this.#lab.runs(tree, wish), this.#lab.command, this.base.hasResults);
    for (const tally of tallies.flaky) this.#flaky.set(keyOf(tally), tally);
    return tallies;
  }
}

export async function talliesOf(lab: Lab, tree: string, wish = FIRST): Promise<Tallies> {
  return new Tallies(await lab.runs(tree, wish), lab.command, false);
}

/** The run that shows it, if the tests of a tree cannot run at all. */
export function whyUnrunnable(tallies: Tallies): CleanRun | undefined {
  const { tests, only: _, ...run } = tallies.last;
  const hasRun = tests.length > 0 ? tests.some(({ name }) => name) : run.exitCode === 0 || hasFailedItself(run);
  return isCutShort(run) || !hasRun ? run : undefined;
}

export function standingOf({ passed, failed, skipped }: Tally, passedBefore = 1): ListedTest["now"] {
  return passed >= passedBefore ? "passes" : failed > 0 ? "fails" : skipped > 0 ? "skipped" : "gone";
}

function listed({ file, name, message }: Tally): ListedTest {
  return { file, name, message };
}

/** Undefined if a runner could not be asked for just those. */
function filesOf(tests: TestId[]): string[] | undefined {
  return tests.every(({ file, name }) => file && name) ? [...new Set(tests.map(({ file }) => file))] : undefined;
}
