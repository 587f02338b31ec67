// Git sees no change in a file that was rewritten only in what it leaves out, such as line ends. The file's times show it.
// A second look at every file would double a checkpoint's cost, so they are read from an index that `git status` has refreshed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.ts";
import { nameOf } from "./names.ts";

/** The index has whole seconds, and a file system's clock may be two seconds coarse. */
const SLACK_SECONDS = 3;
const ENTRY = /([^\0]*)\0 {2}ctime: (\d+).*\n {2}mtime: (\d+).*\n(?: {2}\w+: .*\n)*/g;

/** `git` must have an index of its own. Gives the Git whose status leaves every file's times in that index. */
export async function notingTimes(git: Git): Promise<Git> {
  const { root, env } = git;
  if (!existsSync(join(root, ".gitmodules")))
    return new Git(root, env, { GIT_INDEX_FILE: env.GIT_INDEX_FILE, GIT_OPTIONAL_LOCKS: "1" });
  // That status would also lock and write each submodule's real index.
  await git.run(["update-index", "-q", "--unmerged", "--ignore-submodules", "--really-refresh"]);
  return git;
}

/** Both times count, since on Windows Git's `ctime` is when the file was made. */
export async function writtenSince(git: Git, instant: number): Promise<string[]> {
  const entries = (await git.run(["ls-files", "--debug", "-z"])).toString("latin1").matchAll(ENTRY);
  const [since, written] = [instant / 1000 - SLACK_SECONDS, [] as string[]];
  for (const [, path = "", ctime, mtime] of entries)
    if (Math.max(Number(ctime), Number(mtime)) >= since) written.push(nameOf(Buffer.from(path, "latin1")));
  return written;
}
