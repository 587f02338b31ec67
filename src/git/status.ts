// How a worktree differs from its index.
import { existsSync, lstatSync } from "node:fs";
import type { Git } from "./git.ts";
import { foldersAbove, joinFields, onDisk } from "./names.ts";

/** How many fields come before the path, in each kind of line of `--porcelain=v2`. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10 };

export interface Status {
  /** Undefined before the first commit. */
  head?: string;
  branch?: string;
  /** Tracked paths that are not on disk as the index has them. */
  modified: string[];
  /** Tracked paths that the index does not have as `HEAD` has them. */
  staged: string[];
  /** Staged paths that `HEAD` lacks. */
  added: string[];
  /** A name that ends in a slash is a repository of its own. */
  untracked: string[];
  /** A name that ends in a slash is a folder with all that is in it. */
  ignored: string[];
  /** Submodules with uncommitted work inside. */
  dirtySubmodules: string[];
  /** Every path of the index. */
  tracked: string[];
  /** The tracked files and folders that a sparse checkout leaves out. */
  sparse: string[];
  /** The same, file by file. */
  absent: string[];
}

type Differences = Omit<Status, "tracked" | "sparse" | "absent">;

/** `git` must have an index of its own, since the marks that hide edits are taken off it. */
export async function readStatus(git: Git): Promise<Status> {
  const [status, listed] = await Promise.all([askStatus(git), git.fields(["ls-files", "-v", "-z"])]);
  const tracked = listed.map((line) => line.slice(2));
  const { hidden, ...missing } = unwatched(git.root, listed);
  if (hidden.length === 0) return { ...status, tracked, ...missing };
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"])
    await git.run(["update-index", flag, "-z", "--stdin"], { input: joinFields(hidden) });
  return { ...(await askStatus(git)), tracked, ...missing };
}

/** Git never looks at a file marked assume-unchanged or skip-worktree. Such a file is `hidden`, unless a sparse checkout has left it out. */
function unwatched(root: string, listed: string[]): Record<"hidden" | "sparse" | "absent", string[]> {
  const folders = new Map<string, boolean>();
  const isMissing = (folder: string): boolean => {
    if (!folders.has(folder)) folders.set(folder, !existsSync(onDisk(root, folder)));
    return folders.get(folder) === true;
  };
  const missingPartOf = (path: string): string | undefined =>
    foldersAbove(path).find(isMissing) ?? (lstatSync(onDisk(root, path), { throwIfNoEntry: false }) ? undefined : path);
  const [hidden, absent, sparse] = [[] as string[], [] as string[], new Set<string>()];
  for (const line of listed.filter(([mark]) => mark === "h" || mark === "S" || mark === "s")) {
    const missing = line[0] === "h" ? undefined : missingPartOf(line.slice(2));
    (missing === undefined ? hidden : absent).push(line.slice(2));
    if (missing !== undefined) sparse.add(missing);
  }
  return { hidden, absent, sparse: [...sparse] };
}

export async function askStatus(git: Git): Promise<Differences> {
  const lines = await git.fields([
    ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
    ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"],
  ]);
  const status: Differences = { modified: [], staged: [], added: [], untracked: [], ignored: [], dirtySubmodules: [] };
  for (const line of lines) {
    const [kind = "", state = "", submodule = "", ...rest] = line.split(" ");
    const before = FIELDS_BEFORE_PATH[kind];
    if (kind === "?") status.untracked.push(line.slice(2));
    else if (kind === "!") status.ignored.push(line.slice(2));
    else if (state === "branch.oid" && submodule !== "(initial)") status.head = submodule;
    else if (state === "branch.head") status.branch = submodule;
    if (before === undefined) continue;
    const path = rest.slice(before - 3).join(" ");
    if (state[0] !== ".") status.staged.push(path);
    if (kind === "1" && state.includes("A")) status.added.push(path);
    if (state[1] !== ".") status.modified.push(path);
    if (/^S.(M|.U)/.test(submodule)) status.dirtySubmodules.push(path);
  }
  return status;
}
