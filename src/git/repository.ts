// Finding a folder's repository. The first step asks only the file system, so a run outside one never starts Git.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** A run's clone ignores any folder of this name. */
export const CACHE_FOLDER = ".stepgate-cache";

/** The top of the worktree that a folder lies in. */
export function findWorktree(folder: string): string | undefined {
  const entry = join(folder, ".git");
  // An empty `.git`, such as a sandbox leaves in a folder that it guards, is no repository to Git either.
  if (existsSync(join(entry, "HEAD")) || (existsSync(entry) && statSync(entry).isFile())) return folder;
  return dirname(folder) === folder ? undefined : findWorktree(dirname(folder));
}

/** The worktree's own Git folder, with its index and `HEAD`. In a linked worktree or a submodule, `.git` only names it. */
export function gitFolderOf(root: string): string {
  const entry = join(root, ".git");
  if (statSync(entry).isDirectory()) return entry;
  return resolve(
    root,
    readFileSync(entry, "utf8")
      .replace(/^gitdir: /, "")
      .trimEnd(),
  );
}

/** The Git folder that all the worktrees of a repository share, or undefined if `.git` leads nowhere. */
export function commonFolderOf(root: string): string | undefined {
  try {
    const own = gitFolderOf(root);
    const pointer = join(own, "commondir");
    return realpathSync(existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trimEnd()) : own);
  } catch {
    return undefined;
  }
}

/** A file that Stepgate keeps in a run's clone. */
export function cloneFileOf(root: string, name: string): string {
  return join(root, ".git", "stepgate", name);
}

/** In a run's clone, the user's Git folder, whose objects it borrows. */
export function lenderOf(root: string): string | undefined {
  const file = cloneFileOf(root, "lender");
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

/** The Git folder by which a repository is known. It is the same for its worktrees, and for its runs' clones. */
export function usersFolderOf(root: string): string | undefined {
  return lenderOf(root) ?? commonFolderOf(root);
}

export function isSameRepository(root: string, otherRoot: string): boolean {
  const folder = usersFolderOf(root);
  return folder !== undefined && folder === usersFolderOf(otherRoot);
}
