// Where a project begins and ends.
import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { findWorktree, usersFolderOf } from "../git/repository.ts";

/** The top of the worktree that a folder lies in. A home folder under Git holds far more than a project. */
export function projectTop(folder: string, home: string): string | undefined {
  const top = findWorktree(folder);
  return top && !isHome(top, home) ? top : undefined;
}

/** A folder and each one above it in its project, nearest first. */
export function foldersUp(folder: string, home: string): string[] {
  const [folders, top] = [[folder], projectTop(folder, home) ?? folder];
  for (let at = folder; at !== top; at = dirname(at)) folders.push(dirname(at));
  return folders;
}

/** The same for every folder and worktree of one repository. Outside Git it is the folder itself. */
export function projectId(folder: string, home: string): string {
  const top = projectTop(folder, home);
  return (top && usersFolderOf(top)) ?? realpathSync(folder);
}

/** The folder in which a project keeps its clients' settings. The home folder's are the account's. */
export function projectOf(folder: string, home: string): string | undefined {
  return isHome(folder, home) ? undefined : (projectTop(folder, home) ?? folder);
}

export function isHome(folder: string, home: string): boolean {
  try {
    return realpathSync(folder) === realpathSync(home);
  } catch {
    return false; // An account need not have one.
  }
}
