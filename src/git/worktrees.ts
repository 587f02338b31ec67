// A repository's worktrees, and the files in one that no commit has.
import { existsSync, readFileSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { namesIn } from "../support/paths.ts";
import { type Git, GitError } from "./git.ts";
import { splitFields } from "./names.ts";
import { gitFolderOf } from "./repository.ts";

export function listIgnored(git: Git, globs: string[]): Promise<string[]> {
  return listUntracked(git, globs, ["--ignored"]);
}

export async function listUntracked(git: Git, globs: string[], flags: string[] = []): Promise<string[]> {
  if (!globs.some((glob) => !glob.startsWith("!"))) return [];
  const pathspecs = globs.map((glob) => (glob.startsWith("!") ? `:(glob,exclude)${glob.slice(1)}` : `:(glob)${glob}`));
  const listing = ["ls-files", "-z", "--others", ...flags, "--exclude-standard", "--", ...pathspecs];
  return splitFields(await git.run(listing, { asUser: true }));
}

/** Copies the ignored files that match, which no checkout brings, and gives their paths. */
export async function copyIgnored(git: Git, globs: string[], to: string): Promise<string[]> {
  const paths = await listIgnored(git, globs);
  for (const path of paths) {
    await rm(join(to, path), { recursive: true, force: true });
    await cp(join(git.root, path), join(to, path), { recursive: true, verbatimSymlinks: true });
  }
  return paths;
}

/** The tops of all of a repository's worktrees, as its Git folder names them. */
export function worktreesOf(gitFolder: string): string[] {
  const entries = [gitFolder, ...linkedFoldersOf(gitFolder).flatMap((folder) => entryOf(folder) ?? [])];
  return entries.flatMap((entry) => (basename(entry) === ".git" ? dirname(entry) : []));
}

/** The `.git` of the linked worktree whose own Git folder this is. */
function entryOf(folder: string): string | undefined {
  const pointer = join(folder, "gitdir");
  return existsSync(pointer) ? resolve(folder, readFileSync(pointer, "utf8").trimEnd()) : undefined;
}

/** The own Git folders of the linked worktrees. */
export function linkedFoldersOf(gitFolder: string): string[] {
  const folder = join(gitFolder, "worktrees");
  return namesIn(folder).map((name) => join(folder, name));
}

/** The worktree that has the branch checked out. Throws a `GitError` if one is rebasing it, since moving the branch would break that. */
export async function checkoutOf(git: Git, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const isRebasing = (top: string): boolean =>
    ["rebase-merge", "rebase-apply"]
      .map((folder) => join(gitFolderOf(top), folder, "head-name"))
      .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === ref);
  let top = "";
  // With -z it would take Git 2.36.
  for (const field of (await git.text(["worktree", "list", "--porcelain"])).split("\n")) {
    if (field.startsWith("worktree ")) top = field.slice("worktree ".length);
    if (!existsSync(join(top, ".git"))) continue;
    if (field === `branch ${ref}`) return top;
    if (field === "detached" && isRebasing(top)) throw new GitError(`${branch} is being rebased in ${top}.`);
  }
  return undefined;
}

/** Without this, Git treats a linked worktree's branch as checked out even after its folder has gone. */
export async function forgetWorktree(gitFolder: string, top: string): Promise<void> {
  for (const folder of linkedFoldersOf(gitFolder))
    if (entryOf(folder) === join(top, ".git")) await rm(folder, { recursive: true, force: true });
}

export async function uncommittedIn(git: Git): Promise<string[]> {
  const everything = ["--untracked-files=normal", "--ignore-submodules=none"];
  const entries = await git.fields(["status", "--porcelain", "-z", "--no-renames", ...everything]);
  return entries.map((entry) => entry.slice("XY ".length));
}
