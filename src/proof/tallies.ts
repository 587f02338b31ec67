// What all the runs of the suite on one tree say of each test.
import { tail } from "../base/text.ts";
import { isCutShort, type SuiteRun } from "./lab.ts";
import type { TestId, TestResult } from "./results.ts";

const MESSAGE_CHARACTERS = 1500;

/** Tests may share a name, so each name has counts. */
export interface Tally extends TestId {
  passed: number;
  failed: number;
  skipped: number;
  message?: string;
  /** Two runs disagree. */
  isFlaky?: true;
}

const NONE = { passed: 0, failed: 0, skipped: 0 };

export class Tallies {
  /** The suite as one more test, which fails with an exit code that no other explains. */
  readonly exit: TestId;
  /** The latest run, for what it printed. */
  readonly last: SuiteRun;
  readonly hasResults: boolean;
  /** The files that tests were found in, but for those of the code. */
  readonly files = new Set<string>();
  readonly #runs: { only?: Set<string>; tallies: Map<string, Tally> }[];
  readonly #merged = new Map<string, Tally>();

  /** With `expectsResults`, a run that has none has failed, whatever its exit code. */
  constructor(all: SuiteRun[], command: string, expectsResults: boolean) {
    const ended = all.filter((run) => !isCutShort(run));
    const runs = ended.length > 0 ? ended : all;
    this.exit = { file: "", name: command };
    this.last = runs.at(-1) as SuiteRun;
    this.hasResults = runs.some(({ tests }) => tests.length > 0);
    for (const { tests } of runs)
      for (const { file, name, isInline } of tests) if (file && name && !isInline) this.files.add(file);
    this.#runs = runs.map((run) => ({
      only: run.only && new Set(run.only),
      tallies: tallied(run.tests.concat(ofWholeRun(run, this.exit, expectsResults))),
    }));
    for (const { tallies } of this.#runs)
      for (const [key, tally] of tallies) if (!this.#merged.has(key)) this.#merged.set(key, this.#across(key, tally));
  }

  of(test: TestId): Tally {
    return this.#merged.get(keyOf(test)) ?? { file: test.file, name: test.name, ...NONE };
  }

  /** Those with a steady result that `which` picks. */
  where(which: (tally: Tally) => boolean): Tally[] {
    return [...this.#merged.values()].filter((tally) => !tally.isFlaky && which(tally));
  }

  get flaky(): Tally[] {
    return [...this.#merged.values()].filter((tally) => tally.isFlaky && !this.isExit(tally));
  }

  /** Whether a run has tried that file. */
  covers(file: string): boolean {
    return this.#runs.some(({ only }) => !only || only.has(file));
  }

  /** It is the suite's only test if there are no results. */
  isExit({ file, name }: TestId): boolean {
    return this.hasResults && file === this.exit.file && name === this.exit.name;
  }

  /** The failure that kept a file's tests from running, if one did. */
  loadFailureOf(file: string): Tally | undefined {
    const parts = file.split("/");
    const places = parts.map((_, at) => parts.slice(0, parts.length - at).join("/"));
    const failures = [...places, ""].map((place) => this.of({ file: place, name: "" }));
    // A compiler that comes first in the script leaves only its exit code.
    return [...failures, ...(this.files.has(file) ? [] : [this.of(this.exit)])].find(
      ({ failed, isFlaky }) => failed > 0 && !isFlaky,
    );
  }

  #across(key: string, first: Tally): Tally {
    if (this.#runs.length === 1) return first;
    // An exit code that a failed test explains says nothing either way.
    const others = this.#runs.flatMap(({ only, tallies }) => {
      return tallies.get(key) ?? (this.isExit(first) || (only && !only.has(first.file)) ? [] : NONE);
    });
    const isSteady = others.every(({ passed, failed }) => passed === first.passed && failed === first.failed);
    return isSteady ? first : { ...first, isFlaky: true };
  }
}

export function keyOf({ file, name }: TestId): string {
  return `${file}\0${name}`;
}

export function countOf({ passed, failed, skipped }: Tally): number {
  return passed + failed + skipped;
}

function ofWholeRun(run: SuiteRun, exit: TestId, expectsResults: boolean): TestResult[] {
  const message = tail(run.output.trim(), MESSAGE_CHARACTERS);
  const isEmpty = run.tests.length === 0 && !run.only;
  if (isCutShort(run) || (isEmpty && expectsResults)) return [{ file: "", name: "", status: "failed", message }];
  if (run.exitCode === 0) return run.only ? [] : [{ ...exit, status: "passed" }];
  return run.only || run.tests.some(({ status }) => status === "failed")
    ? []
    : [{ ...exit, status: "failed", message }];
}

function tallied(results: TestResult[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const result of results) {
    const { file, name, status, message } = result;
    const key = keyOf(result);
    const tally = tallies.get(key) ?? { file, name, passed: 0, failed: 0, skipped: 0, message: undefined };
    tally[status] += 1;
    if (status === "failed") tally.message ??= message;
    tallies.set(key, tally);
  }
  return tallies;
}
