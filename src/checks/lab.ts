// Gives a judgement the evidence that it asks for: what is kept, or else what a clean check now makes.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readBlobs } from "../git/entries.ts";
import { Git, type Supervision } from "../git/git.ts";
import { TextSearch } from "../process/text-search.ts";
import type { CleanRun, Lab, LastingCheck, Mix, Ran, Sides, SuiteRun, Wish } from "../proof/lab.ts";
import { isCutShort } from "../proof/lab.ts";
import type { TestId } from "../proof/results.ts";
import type { Suite } from "../proof/suite.ts";
import { endingOf, idOf, keyOf } from "../proof/tallies.ts";
import { lazy } from "../support/lazy.ts";
import type { Secrets } from "../support/secrets.ts";
import { type CleanCheckout, type Execute, inCleanCheckout } from "./clean-room.ts";
import { copiedBy } from "./copied.ts";
import { EvidenceStore, type Kept } from "./evidence.ts";
import type { CleanPlace } from "./place.ts";
import { sandboxIn } from "./sandbox.ts";
import { TreeSides } from "./sides.ts";
import { type NarrowedRun, type Narrowing, runSuite } from "./suite-run.ts";

/** In a key of evidence, it stands where a command would. */
const FLAKY = "flaky tests";

type Found = ReadonlySet<string>;

export interface Workbench extends Supervision {
  /** What a check may inherit. */
  env: NodeJS.ProcessEnv;
  execute(invocation: Parameters<Execute>[0] & { secrets: Secrets }): Promise<Ran>;
  progress(message: string): void;
  /** By default it makes what is missing. */
  evidence?: "kept" | "fresh";
  /** An agent has chosen `env`, so what is made here is kept apart, where no gate and no person's proof reads it. */
  isAgents?: boolean;
}

/** Thrown where only kept evidence may be used. */
export class NoEvidence extends Error {}

export class CleanLab implements Lab {
  readonly #place: CleanPlace;
  readonly #bench: Workbench;
  readonly #git: Git;
  readonly #store: EvidenceStore;
  readonly #given: Suite | undefined;
  readonly #copied = lazy(() => copiedBy(this.#place));
  #sides: TreeSides | undefined;
  /** Runs that were cut short. They are not stored, but one judgement does not make them twice. */
  readonly #unkept = new Map<string, Kept<CleanRun>[]>();
  #isSetUpAfresh = false;

  /** Without a `suite` it can only `check`. */
  constructor(place: CleanPlace, suite: Suite | undefined, bench: Workbench) {
    const { setup, settings, gitFolder } = place;
    const restored = setup.setup && { ...setup.setup, run: settings.secrets.restore(setup.setup.run) };
    this.#place = { ...place, setup: { ...setup, setup: restored } };
    this.#bench = bench;
    this.#given = suite;
    this.#git = new Git(gitFolder, settings.env);
    this.#store = new EvidenceStore(gitFolder, settings);
  }

  get command(): string {
    return this.#suite.test.run;
  }

  async runs(tree: string, wish: Wish): Promise<SuiteRun[]> {
    return (await this.#suiteRuns(tree, wish)).flatMap(({ run }) => (run.picked ? [] : run));
  }

  async pick(tree: string, wish: Wish, tests: TestId[]): Promise<SuiteRun | undefined> {
    const picked = tests.map(idOf);
    const fitting = (await this.#suiteRuns(tree, wish, picked))
      .filter(({ occasion, run }) => occasion === wish.occasion && covers(run, { only: wish.only, picked }))
      .map(({ run }) => run);
    return fitting.every((run) => run.picked) ? fitting.at(-1) : undefined;
  }

  async flakyOf(base: string): Promise<TestId[]> {
    return (await this.#store.all<TestId[]>(await this.#subjectOf(base, FLAKY))).flatMap(({ run }) => run);
  }

  async noteFlaky(base: string, tests: TestId[]): Promise<void> {
    if (this.#bench.evidence === "kept" || this.#bench.isAgents) return;
    await this.#store.add(await this.#subjectOf(base, FLAKY), { occasion: FLAKY, run: tests });
  }

  async check(tree: string, check: LastingCheck, occasion: string): Promise<CleanRun & { isMet: boolean }> {
    const { step: _, timeoutSeconds, ...subject } = check;
    const { folder, contains, variables, output } = subject;
    const own = this.#given?.test;
    if (check.run === own?.run && folder === own.folder && !variables && contains === undefined) {
      const whole = (await this.runs(tree, { occasion })).filter(({ only }) => !only);
      // A runner's own failure is kept from the exit code, so that the rest of the script runs.
      const asItWouldEnd = (run: SuiteRun): CleanRun =>
        run.exitCode === 0 && run.tests.some(({ status }) => status === "failed")
          ? { ...endingOf(run), exitCode: 1 }
          : endingOf(run);
      const endings = whole.map(asItWouldEnd);
      const run = (endings.find(hasPassed) ?? endings.at(-1)) as CleanRun;
      return { ...run, isMet: hasPassed(run) };
    }
    const kept = await this.#evidence<CleanRun & { isMet: boolean }>(tree, subject, {
      occasion,
      failed: { isMet: false },
      make: async (checkout, secrets) => {
        const search = contains === undefined ? undefined : new TextSearch(secrets.restore(contains));
        const file = join(checkout.scratch, "output");
        writeFileSync(file, output ?? "");
        const env = { ...checkout.env, ...(variables && { ...variables, STEP_OUTPUT_FILE: file }) };
        const onOutput = search?.add.bind(search);
        const ran = await checkout.run({ run: secrets.restore(check.run), folder, env, timeoutSeconds, onOutput });
        return { ...ran, isMet: hasPassed(ran) && (search?.found ?? true) };
      },
    });
    return (kept.findLast((each) => each.occasion === occasion) as (typeof kept)[number]).run;
  }

  /** Drops results that may be the machine's fault, so that the tests run anew once it is mended. */
  async forget(tree: string): Promise<void> {
    const { test, results } = this.#suite;
    await this.#store.forget(this.#ownShelf(await this.#subjectOf(tree, [test, results])));
  }

  sides(from: string, to: string, found: Found): Promise<Sides> {
    return this.#trees.sides(from, to, found);
  }

  mix(mix: Mix, found: Found): Promise<string> {
    return this.#trees.mix(mix, found);
  }

  withoutCode(tree: string, found: Found): Promise<string> {
    return this.#trees.withoutCode(tree, found);
  }

  hasTestFiles(tree: string): Promise<boolean> {
    return this.#trees.hasTestFiles(tree);
  }

  async text(tree: string, file: string): Promise<string | undefined> {
    return (await readBlobs(this.#git, [`${tree}:${file}`]))[0]?.toString();
  }

  get #suite(): Suite {
    if (!this.#given) throw new Error("There is no suite to run.");
    return this.#given;
  }

  get #trees(): TreeSides {
    this.#sides ??= new TreeSides(this.#git, this.#suite);
    return this.#sides;
  }

  #suiteRuns(
    tree: string,
    { occasion, only, isFailureExpected }: Wish,
    picked?: TestId[],
  ): Promise<Kept<NarrowedRun>[]> {
    const { test, results } = this.#suite;
    return this.#evidence<NarrowedRun>(tree, [test, results], {
      occasion,
      suffices: (run) => covers(run, { only, picked }),
      keepsFailedSetup: isFailureExpected,
      failed: { tests: [] },
      make: async (checkout, secrets) => {
        const suite = { ...this.#suite, test: { ...test, run: secrets.restore(test.run) } };
        const run = await runSuite(checkout, suite, { only: only?.length ? only : undefined, picked });
        for (const result of run.tests) {
          result.name = secrets.maskText(result.name);
          result.message &&= secrets.maskText(result.message);
        }
        return { ...run, complaints: run.complaints?.map((line) => secrets.maskText(line)) };
      },
    });
  }

  #ownShelf(subject: unknown): unknown {
    return this.#bench.isAgents ? [subject, "an agent's"] : subject;
  }

  /** The key of evidence. It leaves out the environment, which differs from shell to shell. */
  async #subjectOf(tree: string, command: unknown): Promise<unknown> {
    const { setup, settings } = this.#place;
    const { kind } = await sandboxIn(setup.sandbox, settings);
    return [tree, command, setup.setup, (await this.#copied()).digest, kind, kind === "none" || setup.sandbox];
  }

  /** Every run of one command on one tree, after making the one that is wanted if it is not among them. */
  async #evidence<Run extends CleanRun>(tree: string, command: unknown, wanted: Wanted<Run>): Promise<Kept<Run>[]> {
    const [{ occasion, suffices = () => true }, bench] = [wanted, this.#bench];
    const subject = await this.#subjectOf(tree, command);
    const [key, own] = [JSON.stringify(subject), this.#ownShelf(subject)];
    if (!this.#unkept.has(key) && bench.evidence === "fresh") await this.#store.forget(own);
    const shelves = bench.evidence === "fresh" ? [own] : [...new Set([subject, own])];
    const unkept = (this.#unkept.get(key) ?? []) as Kept<Run>[];
    this.#unkept.set(key, unkept);
    const all = async (): Promise<Kept<Run>[]> => [
      ...(await Promise.all(shelves.map((shelf) => this.#store.all<Run>(shelf)))).flat(),
      ...unkept,
    ];
    const known = async (): Promise<Kept<Run>[] | undefined> => {
      const runs = await all();
      return runs.some((each) => each.occasion === occasion && suffices(each.run)) ? runs : undefined;
    };
    const found = await known();
    if (found) return found;
    if (bench.evidence === "kept") throw new NoEvidence();

    const secrets = this.#place.settings.secrets.withCredentials((await this.#copied()).values);
    const where = `in a clean checkout of the tree ${tree.slice(0, 7)}${this.#place.setup.sandbox === "off" ? ", with no sandbox" : ""}`;
    const execute: Execute = (invocation) =>
      bench.execute({ ...invocation, label: `${secrets.maskText(invocation.label)} (${where})`, secrets });
    const fresh = bench.evidence === "fresh" && !this.#isSetUpAfresh;
    const onWait = (): void => bench.progress("Waiting for another clean check of this repository");
    const how = { env: bench.env, execute, supervision: bench, fresh, onWait, instead: known };
    return inCleanCheckout(this.#place, tree, how, async (checkout) => {
      this.#isSetUpAfresh = true;
      const { failedSetup } = checkout;
      const run = failedSetup
        ? ({ ...failedSetup, ...wanted.failed, isSetup: true } as Run)
        : await wanted.make(checkout, secrets);
      bench.signal.throwIfAborted();
      run.output = run.output.replaceAll(`${checkout.top}/`, "");
      const isFit = !isCutShort({ ...run, isSetup: wanted.keepsFailedSetup ? undefined : run.isSetup });
      const earlier = await all();
      if (isFit) await this.#store.add(own, { occasion, run });
      else unkept.push({ occasion, run });
      return [...earlier, { occasion, run }];
    });
  }
}

interface Wanted<Run> {
  occasion: string;
  suffices?(run: Run): boolean;
  keepsFailedSetup?: boolean;
  /** The rest of a run whose set-up failed. */
  failed: Omit<Run, keyof CleanRun>;
  make(checkout: CleanCheckout, secrets: Secrets): Promise<Run>;
}

/** Whether a run that was narrowed in one way has tried all that the other asks for. */
function covers(ran: Narrowing, { only, picked }: Narrowing): boolean {
  const hasAll = (had?: string[], wanted?: string[]): boolean => {
    const all = new Set(had);
    return !had || (wanted?.every((each) => all.has(each)) ?? false);
  };
  return hasAll(ran.only, only) && hasAll(ran.picked?.map(keyOf), picked?.map(keyOf));
}

function hasPassed({ exitCode, timedOut, isSetup }: CleanRun): boolean {
  return exitCode === 0 && !timedOut && !isSetup;
}
