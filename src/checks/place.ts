import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { worktreesOf } from "../git/worktrees.ts";
import type { CleanSetup } from "../proof/suite.ts";
import { nearestExisting } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";

export interface CleanPlace {
  /** The top of the user's own worktree, from which `copy` files come. It may have gone. */
  checkout: string;
  /** The repository's common Git folder. */
  gitFolder: string;
  /** More folders that a check must not see, such as the agent's. */
  hidden: string[];
  setup: CleanSetup;
  settings: Settings;
}

/** The folders of which nothing may reach a check, as they were named and as they really are. */
export function foreignFoldersOf({ checkout, gitFolder, hidden }: CleanPlace): string[] {
  const named = [checkout, gitFolder, ...hidden, ...worktreesOf(gitFolder)];
  return [...new Set([...named, ...named.map(realPathOf)])];
}

/** Also of a path that does not exist. */
export function realPathOf(path: string): string {
  const existing = nearestExisting(path);
  return join(realpathSync.native(existing), relative(existing, path));
}
