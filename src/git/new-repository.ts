import type { Git } from "./git.ts";

/** Makes the folder a repository, with one commit of all that it holds. */
export async function initWithCommit(git: Git, message: string): Promise<void> {
  for (const args of [["init"], ["add", "."], ["commit", "-m", message]]) await git.run(args);
}
