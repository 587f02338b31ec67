// The names in Git's index, which cost no walk of the tree.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS, withoutGitLocation } from "./git.ts";
import { findWorktree, gitFolderOf } from "./repository.ts";

/** A listing of workflows asks once for each. */
let latest: { asked: string; paths: string[] } | undefined;

/** The tracked files in and below a folder whose own name matches. There are none outside Git. */
export function trackedNamed(name: RegExp, folder: string): string[] {
  const root = findWorktree(folder);
  const index = root && statSync(join(gitFolderOf(root), "index"), { bigint: true, throwIfNoEntry: false });
  if (!index) return [];
  const asked = [name, folder, index.ino, index.ctimeNs].join();
  if (latest?.asked === asked) return latest.paths;
  const options = { cwd: folder, env: withoutGitLocation(process.env), maxBuffer: Infinity, windowsHide: true };
  const listed = String(spawnSync("git", [...SETTINGS, "ls-files", "-z"], options).stdout ?? "").split("\0");
  latest = { asked, paths: listed.filter((path) => name.test(path.slice(path.lastIndexOf("/") + 1))) };
  return latest.paths;
}
