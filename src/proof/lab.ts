// The evidence that a judgement may ask for. Whoever implements this runs the commands, so that every rule stays pure.
import type { TestId, TestResult } from "./results.ts";

/** How a command ended. */
export interface Ran {
  /** Null if it was cut short. */
  exitCode: number | null;
  timedOut: boolean;
  durationMs: number;
  output: string;
  /** If it did not exit with 0: the first failures in all of its output, of which `output` is only the end. */
  failureLines?: string[];
}

export interface CleanRun extends Ran {
  /** It was the set-up that ended so, and the command did not run. */
  isSetup?: true;
}

export interface SuiteRun extends CleanRun {
  tests: TestResult[];
  /** Present if the runner left other files out. */
  only?: string[];
  /** No failed test explains its exit code. */
  isExitOwn?: boolean;
  /** The lines of its output in which a linter, a compiler or a threshold of coverage finds fault. */
  complaints?: string[];
}

export interface Wish {
  /** Two wishes with the same occasion are met by one run. */
  occasion: string;
  /** These test files are enough. */
  only?: string[];
  /** Even a failed set-up is then evidence. */
  isFailureExpected?: true;
}

export const FIRST: Wish = { occasion: "first" };
/** As a whole, since a test may fail only in the company of another. */
export const AGAIN: Wish = { occasion: "again" };

/** A test that is known to be flaky may well fail twice. */
export const FURTHER_OCCASIONS = ["third", "fourth", "fifth"];

/** An entry of `verify` that must hold of the final tree. */
export interface LastingCheck {
  step: string;
  run: string;
  /** From the top of the repository. */
  folder: string;
  contains?: string;
  timeoutSeconds: number;
  /** Absent for a project's command, which is the same whichever step names it. */
  variables?: Record<string, string>;
  output?: string;
}

/** The trees that each part of a new one comes from. */
export interface Mix {
  code: string;
  tests: string;
  /** Manifests and runner settings, which otherwise go with the code. */
  settings?: string;
  /** The same without the dependencies: only what says which commands and tests are run. */
  scripts?: string;
  /** Files of data that count as code, but that only tests name. */
  data?: string;
}

/** Paths that differ between two trees. A Rust or Python file may differ on both sides. */
export interface Sides {
  tests: string[];
  settings: string[];
}

export interface Lab {
  /** The project's `test`. */
  readonly command: string;
  /** Every run of the suite on a tree, among them one that meets the wish. */
  runs(tree: string, wish: Wish): Promise<SuiteRun[]>;
  /**
   * A run of just these tests, by a runner whose files share a process. A test may end otherwise away from the rest, so `runs`
   * never gives it. Undefined if an ordinary run meets the wish, as when the runner cannot pick tests.
   */
  pick(tree: string, wish: Wish, tests: TestId[]): Promise<SuiteRun | undefined>;
  /** The tests of a base that have been flaky in any change of it. */
  flakyOf(base: string): Promise<TestId[]>;
  noteFlaky(base: string, tests: TestId[]): Promise<void>;
  check(tree: string, check: LastingCheck, occasion: string): Promise<CleanRun & { isMet: boolean }>;
  /** `found` are files in which a runner found tests, which are on that side whatever they are called. */
  sides(from: string, to: string, found: ReadonlySet<string>): Promise<Sides>;
  mix(mix: Mix, found: ReadonlySet<string>): Promise<string>;
  withoutCode(tree: string, found: ReadonlySet<string>): Promise<string>;
  hasTestFiles(tree: string): Promise<boolean>;
  /** Undefined if there is no such file, or the repository lacks the tree. */
  text(tree: string, file: string): Promise<string | undefined>;
}

/** HUP, INT, KILL and TERM. */
const STOPPING_SIGNALS = [1, 2, 9, 15];

/** It says nothing of a test, since it never began, or something else ended it. A crash of its own is a failure. */
export function isCutShort({ isSetup, timedOut, exitCode }: CleanRun): boolean {
  return (
    isSetup === true ||
    timedOut ||
    exitCode === null ||
    STOPPING_SIGNALS.some((signal) => [-signal, 128 + signal].includes(exitCode))
  );
}
