import { resolve } from "node:path";
import type { Git } from "./git.ts";

/** Where the user's Git looks for hooks, which `core.hooksPath` may move. */
export async function hooksFolderOf(git: Git): Promise<string> {
  return resolve(git.root, await git.text(["rev-parse", "--git-path", "hooks"], { asUser: true }));
}
