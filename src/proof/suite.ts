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
export type Sandbox = "auto" | "off" | { network?: boolean; read?: string[]; write?: string[]; command?: string[] };

export interface CleanSetup {
  setup?: FolderCommand;
  /** Ignored files that are brought from the user's checkout. */
  copy: Globs;
  sandbox: Sandbox;
  /** How many of the repository's clean checks may run at once. */
  parallel: number;
}
