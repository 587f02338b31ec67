// How a project's checks are run in a clean checkout. Folders are from the top of the repository, with slashes.

export interface FolderCommand {
  run: string;
  folder: string;
}

export interface Globs {
  globs: string[];
  folder: string;
}

/** As `sandbox` in stepgate.yaml. A map without a `command` is bubblewrap, with more allowed. */
export type Sandbox =
  "auto" | "off" | { network?: boolean; read?: string[]; write?: string[]; env?: string[]; command?: string[] };

export interface CleanSetup {
  setup?: FolderCommand;
  /** Ignored files that are brought from the user's checkout. */
  copy: Globs;
  sandbox: Sandbox;
  /** How many of the repository's clean checks may run at once. */
  parallel: number;
}

/** What a `tests` gate runs, and how it tells a tree's two sides apart. */
export interface Suite extends CleanSetup {
  test: FolderCommand;
  timeoutSeconds: number;
  /** A digest of the `copy` files as the run found them. */
  copied?: string;
  /** A file is on the tests' side if one of these has it. */
  tests: Globs[];
  /** Manifests and runner settings, which are code. */
  settings: Globs[];
  /** What the control goes without. */
  code?: Globs;
  /** JUnit XML, from the folder of `test`. */
  results?: string[];
  /** What the project chose for each of its lists, without the globs that Stepgate adds. */
  chosen: Record<string, Choice | undefined>;
}

/** A list that the project wrote, or the kinds of project that one was guessed for. */
export type Choice = Globs | { guessedFor: string[]; folder: string };
