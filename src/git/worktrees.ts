// The worktrees that unattended runs have to themselves.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { listNames } from "../base/text.ts";
import type { FinalCode } from "../engine/code.ts";
import { Git, type Supervision } from "./git.ts";
import { freeRefs } from "./locks.ts";
import { splitFields } from "./names.ts";
import { commonFolderOf, gitFolderOf } from "./repository.ts";

/** Safe to repeat after a crash. One that was made whole is left as it is. */
export async function addWorktree(
  git: Git,
  { path, branch, base }: { path: string; branch: string; base: string },
  supervision: Supervision,
): Promise<void> {
  if (await isWhole(path, git)) return;
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  await freeRefs(git, [`refs/heads/${branch}`]);
  const exists = await git.ask(["rev-parse", "--verify", `refs/heads/${branch}`]);
  if (!exists) await git.runAsCommand(["branch", branch, base], supervision);
  // A killed attempt leaves its entry. Forced twice, Git replaces a locked one, but not one that was cut short.
  const common = commonFolderOf(git.root);
  if (exists && common) await rm(join(common, "worktrees", basename(path)), { recursive: true, force: true });
  await git.runAsCommand(["worktree", "add", "--quiet", "--force", "--force", path, branch], supervision);
}

export async function listIgnored(git: Git, globs: string[]): Promise<string[]> {
  if (!globs.some((glob) => !glob.startsWith("!"))) return [];
  const pathspecs = globs.map((glob) => (glob.startsWith("!") ? `:(glob,exclude)${glob.slice(1)}` : `:(glob)${glob}`));
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ...pathspecs];
  return splitFields(await git.run(listing, { asUser: true }));
}

/** Copies the ignored files that match, which no checkout brings. */
export async function copyIgnored(git: Git, globs: string[], to: string): Promise<void> {
  for (const path of await listIgnored(git, globs)) {
    await rm(join(to, path), { recursive: true, force: true });
    await cp(join(git.root, path), join(to, path), { recursive: true, verbatimSymlinks: true });
  }
}

/** The tops of all of a repository's worktrees, as its Git folder names them. */
export function worktreesOf(gitFolder: string): string[] {
  const linked = linkedFoldersOf(gitFolder)
    .filter((folder) => existsSync(join(folder, "gitdir")))
    .map((folder) => resolve(folder, readFileSync(join(folder, "gitdir"), "utf8").trimEnd()));
  return [gitFolder, ...linked].flatMap((entry) => (basename(entry) === ".git" ? dirname(entry) : []));
}

/** The own Git folders of the linked worktrees. */
export function linkedFoldersOf(gitFolder: string): string[] {
  const folder = join(gitFolder, "worktrees");
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

export async function uncommittedIn(git: Git): Promise<string[]> {
  const entries = await git.fields(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]);
  return entries.map((entry) => entry.slice("XY ".length));
}

/**
 * Removes nothing, and throws with the reason, if work could be lost. The branch always stays. What only the set-up or
 * a check changed is no work, for as long as it is as the run left it.
 */
export async function removeWorktree(git: Git, path: string, final?: FinalCode): Promise<void> {
  if (!existsSync(path)) return;
  const own = new Git(path, git.env);
  const edited = final?.reverted ? await own.fields(["diff", "--name-only", "-z", final.checkpoint.tree]) : [];
  const isWork = (file: string): boolean => !final?.reverted?.includes(file) || edited.includes(file);
  const uncommitted = (await uncommittedIn(own)).filter(isWork);
  if (uncommitted.length > 0) throw new Error(`It holds work that is not committed: ${listNames(uncommitted)}.`);
  if (!(await own.ask(["symbolic-ref", "HEAD"]))) throw new Error("Its last commit may be on no branch.");
  await git.run(["worktree", "remove", ...(final?.reverted ? ["--force"] : []), path]);
}

/** Git writes the index once it has checked every file out, and last of all unlocks the entry. */
async function isWhole(path: string, { env }: Git): Promise<boolean> {
  const isThere = existsSync(join(path, ".git")) && (await new Git(path, env).ask(["rev-parse", "HEAD"]));
  const has = (name: string): boolean => existsSync(join(gitFolderOf(path), name));
  return Boolean(isThere) && has("index") && !has("locked");
}
