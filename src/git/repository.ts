// Finding a folder's repository. The first step asks only the file system, so a run outside one never starts Git.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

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

export function isSameRepository(root: string, otherRoot: string): boolean {
  const common = commonFolderOf(root);
  return common !== undefined && common === commonFolderOf(otherRoot);
}
