// A Git that is killed leaves its lock files, and every later one then refuses to go on until they are removed.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { statOf } from "./disk.ts";
import type { Git } from "./git.ts";
import { commonFolderOf, gitFolderOf } from "./repository.ts";

/** Git holds these for milliseconds. */
const STALE_MS = 5000;
const LOOK_EVERY_MS = 50;

/** Only for refs that are a run's own. */
export function freeRefs(git: Git, refs: string[]): Promise<void> {
  const folder = commonFolderOf(git.root) ?? git.root;
  return free(refs.map((ref) => join(folder, ref)));
}

/** Only for a worktree that is a run's own. In the user's, a lock may be that of a commit whose message is being written. */
export async function freeWorktree(git: Git, branch: string): Promise<void> {
  await free(["index", "HEAD"].map((name) => join(gitFolderOf(git.root), name)));
  await freeRefs(git, [`refs/heads/${branch}`]);
}

/** Waits for each file's lock to go, and removes one that has stood for too long. */
async function free(files: string[]): Promise<void> {
  for (const lock of files.map((file) => `${file}.lock`)) {
    const firstSeen = Date.now();
    for (let stats = statOf("", lock); stats; stats = statOf("", lock)) {
      if (Date.now() - Math.min(stats.mtimeMs, firstSeen) > STALE_MS) rmSync(lock, { force: true });
      else await sleep(LOOK_EVERY_MS);
    }
  }
}
