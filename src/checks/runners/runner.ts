// What a runner's file provides, and what it is given.
import type { TestId, TestResult } from "../../proof/results.ts";
import type { Injected } from "./kit.ts";

export interface ReadingRequest {
  /** The real, absolute path of the checkout. */
  top: string;
  /** Where the command runs, from `top`. */
  folder: string;
  /** An empty folder outside `top`, which the command can write and sees at the same path. */
  scratch: string;
  /** What the command would get. */
  env: NodeJS.ProcessEnv;
  /** A hint that just these test files, from `top`, are wanted. */
  only?: string[];
  /** The same for tests, which even a runner whose files share a process may take. It still loads every file. */
  picked?: TestId[];
  /** Globs of JUnit XML, from `folder`. */
  junit?: string[];
}

/** A result as a runner gave it: its `file` is absolute, and its name and message are not yet tidied. */
export interface RawResult extends TestResult {
  /** Its runner's failing exit code was made 0. */
  isExcused?: boolean;
}

export interface Runner {
  /** Runs at the start of each Node process that no test started. */
  preload?: Injected;
  /** Modules to write into `scratch`, by file name. Each exports what its function returns. */
  modules?: Record<string, Injected>;
  /** Writes into `scratch`, and changes `env`, which is the command's own copy. */
  prepare?(request: ReadingRequest): void;
  /** The results that it did not write to a journal. */
  read?(request: ReadingRequest): RawResult[] | Promise<RawResult[]>;
}

export const CUT_SHORT = "The run ended before its tests had finished.";

export function failureOf(file: string, message: string): RawResult {
  return { file, name: "", status: "failed", message };
}
