// Git sees no change in a file whose line ends alone were rewritten, but the file's times show one. A second `stat` of every
// file would double a checkpoint's cost, so the times are read from the index that `git status` has just refreshed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { statOf } from "./disk.ts";
import { Git } from "./git.ts";
import { nameOf } from "./names.ts";

/** The index has whole seconds, and a file system's clock may be two seconds coarse. */
const SLACK_SECONDS = 3;
/** The lines that `ls-files --debug` prints after each path, and so before the next. */
const DETAILS = /^(?: {2}\w+: .*\n)*/;

/** `git` must have an index of its own. Gives the Git whose status leaves every file's times in that index. */
export async function notingTimes(git: Git): Promise<Git> {
  const { root, env } = git;
  if (!existsSync(join(root, ".gitmodules")))
    return new Git(root, env, { GIT_INDEX_FILE: env.GIT_INDEX_FILE, GIT_OPTIONAL_LOCKS: "1" });
  // With locks allowed, `git status` would also write each submodule's real index.
  await git.run(["update-index", "-q", "--unmerged", "--ignore-submodules", "--really-refresh"]);
  return git;
}

/** The files of the index that were written since then, and those of `dirty`, whose times the index may not have yet. */
export async function writtenSince(git: Git, instant: number, dirty: string[]): Promise<string[]> {
  const since = Math.ceil(instant / 1000) - SLACK_SECONDS;
  const listing = (await git.run(["ls-files", "--debug", "-z"])).toString("latin1");
  // Both times count, since on Windows Git's `ctime` is when the file was made.
  const recent = new RegExp(` [cm]time: (?=\\d{10}:)(?:${atLeast(since)})`, "g");
  const indexed = Array.from(listing.matchAll(recent), ({ index }) => {
    const end = listing.lastIndexOf("\0", index);
    const path = listing.slice(listing.lastIndexOf("\0", end - 1) + 1, end).replace(DETAILS, "");
    return nameOf(Buffer.from(path, "latin1"));
  });
  const isRecent = (path: string): boolean => {
    const { ctimeMs = 0, mtimeMs = 0 } = statOf(git.root, path) ?? {};
    return Math.max(ctimeMs, mtimeMs) >= since * 1000;
  };
  return [...new Set([...indexed, ...dirty.filter(isRecent)])];
}

/** A pattern for the numbers of this length that are no smaller. Searching for them is three times as fast as parsing each time. */
export function atLeast(number: number): string {
  const digits = String(number);
  const larger = [...digits].flatMap((digit, at) =>
    digit === "9" ? [] : `${digits.slice(0, at)}[${Number(digit) + 1}-9]`,
  );
  return [...larger, digits].join("|");
}
