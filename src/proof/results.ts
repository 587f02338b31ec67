// What one run of a project's tests gave.

/** Paths are from the top of the repository, with slashes. */
export interface TestId {
  /** Empty if the runner does not say. */
  file: string;
  name: string;
  /** From 2, for a test that has the name of an earlier one in its file. */
  nth?: number;
}

/**
 * A file that cannot load or compile is one failed result with an empty name. Its `file` may be a folder, such as a Go
 * package, or empty for everything.
 */
export interface TestResult extends TestId {
  /** A test that is expected to fail, or still to be written, is `skipped`. */
  status: "passed" | "failed" | "skipped";
  message?: string;
  /** It stands in a file of code, as a doctest does. */
  isInline?: true;
}
