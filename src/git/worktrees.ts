// The worktrees that unattended runs have to themselves.
import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { Git } from "./git.ts";
import { splitFields } from "./names.ts";
import { gitFolderOf } from "./repository.ts";

/** Safe to repeat after a crash. One that was made whole is left as it is. */
export async function addWorktree(git: Git, path: string, branch: string, base: string): Promise<void> {
  if (await isWhole(path, git)) return;
  await rm(path, { recursive: true, force: true });
  if (!(await git.ask(["rev-parse", "--verify", `refs/heads/${branch}`]))) await git.run(["branch", branch, base]);
  // Forced twice, it replaces the locked entry that a killed attempt has left.
  await git.run(["worktree", "add", "--quiet", "--force", "--force", path, branch]);
}

/** Copies the ignored files that match, which no checkout brings. */
export async function copyIgnored(git: Git, globs: string[], to: string): Promise<void> {
  if (!globs.some((glob) => !glob.startsWith("!"))) return;
  const pathspecs = globs.map((glob) => (glob.startsWith("!") ? `:(glob,exclude)${glob.slice(1)}` : `:(glob)${glob}`));
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...pathspecs];
  for (const path of splitFields(await git.run(listing, { asUser: true }))) {
    await rm(join(to, path), { recursive: true, force: true });
    await cp(join(git.root, path), join(to, path), { recursive: true, verbatimSymlinks: true });
  }
}

export async function hasUncommitted(git: Git): Promise<boolean> {
  return (await git.text(["status", "--porcelain", "--untracked-files=normal"])) !== "";
}

/** Gives false, and removes nothing, if work would be lost. The branch always stays. */
export async function removeWorktree(git: Git, path: string): Promise<boolean> {
  if (!existsSync(path)) return true;
  const own = new Git(path, git.env);
  try {
    const isOnBranch = (await own.ask(["symbolic-ref", "HEAD"])) !== undefined;
    if (!isOnBranch || (await hasUncommitted(own))) return false;
    await git.run(["worktree", "remove", path]);
    return true;
  } catch {
    return false;
  }
}

/** Git writes the index once it has checked every file out. */
async function isWhole(path: string, { env }: Git): Promise<boolean> {
  const isThere = existsSync(join(path, ".git")) && (await new Git(path, env).ask(["rev-parse", "HEAD"]));
  return Boolean(isThere) && existsSync(join(gitFolderOf(path), "index"));
}
