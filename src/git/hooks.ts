import { accessSync, constants } from "node:fs";
import { resolve } from "node:path";
import type { Git } from "./git.ts";

/** Where the user's Git looks for hooks, which `core.hooksPath` may move. */
export async function hooksFolderOf(git: Git): Promise<string> {
  return resolve(git.root, await git.text(["rev-parse", "--git-path", "hooks"], { asUser: true }));
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
