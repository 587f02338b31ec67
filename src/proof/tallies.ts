// What all the runs of the suite on one tree say of each test.
import { tail } from "../base/text.ts";
import { complaintsIn, isMissedThreshold } from "./complaints.ts";
import { type CleanRun, isCutShort, type SuiteRun } from "./lab.ts";
import type { TestId, TestResult } from "./results.ts";

const MESSAGE_CHARACTERS = 1500;
const EVERYTHING: TestId = { file: "", name: "" };

export interface Tally extends TestId {
  /** It is `flaky` if two runs disagree. */
  status: TestResult["status"] | "absent" | "flaky";
  message?: string;
  /** Of a failing exit code. */
  complaints?: string[];
}

interface TalliedRun {
  only?: Set<string>;
  tallies: Map<string, Tally>;
}

export class Tallies {
  /** The suite as one more test, which fails with an exit code that no other explains. */
  readonly exit: TestId;
  /** How the latest run ended. */
  readonly ending: CleanRun;
  readonly hasResults: boolean;
  /** Some of those results are of tests, and not of files that cannot load. */
  readonly hasTests: boolean;
  /** The files in which tests were found, leaving out files of code with inline tests. */
  readonly files = new Set<string>();
  readonly #runs: TalliedRun[];
  readonly #merged = new Map<string, Tally>();

  /** With `expectsResults`, a run that has none has failed, whatever its exit code. */
  constructor(all: SuiteRun[], command: string, expectsResults: boolean) {
    const ended = all.filter((run) => !isCutShort(run));
    const runs = ended.length > 0 ? ended : all;
    this.exit = { file: "", name: command };
    this.ending = endingOf(runs.at(-1) as SuiteRun);
    this.hasResults = runs.some(({ tests }) => tests.length > 0);
    this.hasTests = runs.some(({ tests }) => tests.some(({ name }) => name));
    for (const { tests } of runs)
      for (const { file, name, isInline } of tests) if (file && name && !isInline) this.files.add(file);
    this.#runs = runs.map((run) => ({
      only: run.only && new Set(run.only),
      tallies: tallied([...run.tests, ...ofWholeRun(run, this.exit, expectsResults)]),
    }));
    for (const { tallies } of this.#runs)
      for (const [key, tally] of tallies) if (!this.#merged.has(key)) this.#merged.set(key, this.#across(tally));
  }

  of(test: TestId): Tally {
    return this.#merged.get(keyOf(test)) ?? { ...idOf(test), status: "absent" };
  }

  is(test: TestId, status: Tally["status"]): boolean {
    return (this.#merged.get(keyOf(test))?.status ?? "absent") === status;
  }

  /** An exit code that passes beside the results is no test of its own. */
  all(status: Tally["status"]): Tally[] {
    return [...this.#merged.values()].filter(
      (test) => test.status === status && (status === "failed" || !this.isExit(test)),
    );
  }

  get tests(): Tally[] {
    return [...this.#merged.values()];
  }

  /** The lines that tell of a failure in each run. A test that goes on past its failures has one for each. */
  complaintsOf(failure: TestId): string[][] {
    return this.#resultsOf(failure).flatMap(({ status, name, message, complaints }) => {
      const text = withoutStack(message);
      return status === "failed" ? [complaints ?? (name ? complaintsIn(text) : text.split("\n"))] : [];
    });
  }

  /** Of each run in which it failed. */
  messagesOf(test: TestId): string[] {
    return this.#resultsOf(test).flatMap(({ status, message = "" }) => (status === "failed" ? message : []));
  }

  /** As the latest run that tried it has it. */
  latest(test: TestId): Tally["status"] {
    return this.#resultsOf(test).at(-1)?.status ?? "absent";
  }

  /** Whether it has failed here in the same way. Where it was thrown from moves with every edit, and does not count. */
  failedLike(failure: Tally): boolean {
    const gist = withoutStack(failure.message);
    return this.messagesOf(failure).some((message) => withoutStack(message) === gist);
  }

  /** Whether a run has tried that file. */
  covers(file: string): boolean {
    return this.#runs.some(({ only }) => !only || only.has(file));
  }

  /** Whether it is the exit code beside results by test. Without results, the exit code counts as an ordinary test. */
  isExit({ file, name }: TestId): boolean {
    return this.hasResults && file === this.exit.file && name === this.exit.name;
  }

  /** What kept a test from running, if anything did: the failure of its suite, of its file, of a folder or of everything. */
  loadFailureOf({ file, name }: TestId): Tally | undefined {
    const suites = startsOf(name, " > ")
      .slice(1)
      .map((suite) => ({ file, name: suite }));
    const places = startsOf(file, "/").map((place) => ({ file: place, name: "" }));
    return [...suites, ...places, EVERYTHING].map((each) => this.of(each)).find(({ status }) => status === "failed");
  }

  /** Whether it names a suite in which a test passes. A suite has a result of its own only while one of its hooks fails. */
  holdsTests({ file, name }: TestId): boolean {
    return this.all("passed").some((test) => test.file === file && test.name.startsWith(`${name} > `));
  }

  #resultsOf(test: TestId): Tally[] {
    const key = keyOf(test);
    // An exit code that a failed test explains says nothing either way.
    return this.#runs.flatMap(({ only, tallies }): Tally | [] => {
      const wasTried = !this.isExit(test) && (!only || only.has(test.file));
      return tallies.get(key) ?? (wasTried ? { ...idOf(test), status: "absent" } : []);
    });
  }

  #across(first: Tally): Tally {
    if (this.#runs.length === 1) return first;
    // A test whose name differs from run to run has still failed.
    const agrees = ({ status }: Tally): boolean =>
      status === first.status || (status === "absent" && first.status !== "passed" && first.name !== "");
    return this.#resultsOf(first).every(agrees) ? first : { ...first, status: "flaky" };
  }
}

export function keyOf({ file, name, nth = 1 }: TestId): string {
  return `${file}\0${name}\0${nth}`;
}

export function idOf({ file, name, nth }: TestId): TestId {
  return nth ? { file, name, nth } : { file, name };
}

export function endingOf(run: SuiteRun): CleanRun {
  const { tests, only, isExitOwn, complaints, ...ending } = run;
  return ending;
}

export function withoutStack(message = ""): string {
  return message.split(/\n\s+at .*\d/, 1)[0] ?? "";
}

/** Longest first, beginning with the whole. */
function startsOf(text: string, separator: string): string[] {
  const parts = text.split(separator);
  return parts.map((_, at) => parts.slice(0, parts.length - at).join(separator));
}

function ofWholeRun(run: SuiteRun, exit: TestId, expectsResults: boolean): Tally[] {
  const { tests, only, exitCode, output, isExitOwn, complaints = [] } = run;
  const message = tail(output.trim(), MESSAGE_CHARACTERS);
  if (isCutShort(run) || (tests.length === 0 && !only && expectsResults))
    return [{ ...EVERYTHING, status: "failed", message }];
  // A coverage threshold fails any run that leaves files out.
  if (only) return [];
  const [hasRedTest, failed] = [tests.some(({ status }) => status === "failed"), { ...exit, message, complaints }];
  // A runner has one exit code for both, so beside a red test only its output tells of a missed threshold.
  const missed = hasRedTest ? complaints.filter(isMissedThreshold) : [];
  if (missed.length > 0) return [{ ...failed, status: "failed", message: missed.join("\n") }];
  if (exitCode === 0) return [{ ...exit, status: "passed" }];
  return hasRedTest && !isExitOwn ? [] : [{ ...failed, status: "failed" }];
}

function tallied(results: Tally[]): Map<string, Tally> {
  const [tallies, counts] = [new Map<string, Tally>(), new Map<string, number>()];
  for (const { file, name, status, message, complaints } of results) {
    const key = keyOf({ file, name });
    const nth = name && tallies.has(key) ? (counts.get(key) ?? 1) + 1 : undefined;
    if (nth) counts.set(key, nth);
    const tally = { file, name, nth, status, message, complaints };
    tallies.set(nth ? keyOf(tally) : key, tally);
  }
  return tallies;
}
