// The folder that an unattended run has to itself. It is a cache: all that counts is in the user's repository, and the
// folder can be made again from the run's last checkpoint.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { listNames } from "../base/text.ts";
import { checkpointOf } from "../engine/code.ts";
import type { Run } from "../engine/run.ts";
import type { OwnWorktree } from "../engine/unattended.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { editedSince } from "../git/entries.ts";
import { Git, type Supervision } from "../git/git.ts";
import { refsWithOwnCommits } from "../git/own-commits.ts";
import { cloneFileOf, lenderOf } from "../git/repository.ts";
import { branchTipsOf } from "../git/run-branch.ts";
import { makeClone, type Source } from "../git/run-clone.ts";
import { checkedOutSubmodules } from "../git/submodules.ts";
import { copyIgnored, forgetWorktree, uncommittedIn, worktreesOf } from "../git/worktrees.ts";
import { namesIn, relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { bringTooling } from "./brought.ts";
import { glance, ownFolderOf } from "./files.ts";
import { setFiles } from "./restore.ts";

/** The name of a note that exists until the set-up has run in the folder. */
const UNPREPARED = "unprepared";

/** Makes the folder if it is not there. It appears whole or not at all, so a kill or a second process does no harm. */
export async function ensureFolder(run: Run, settings: Settings, supervision?: Supervision): Promise<void> {
  const own = ownFolderOf(run);
  if (!own || (run.isUnprepared ? lenderOf(own.path) : existsSync(join(own.path, ".git")))) return;
  const { path, branch, base, checkout, copy } = own;
  const [source, last, { env }] = [sourceOf(run, own, settings), checkpointOf(run.code), settings];
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const top = mkdtempSync(draftsOf(path));
  try {
    // If the agent had only checked this commit out, the branch must not move to it.
    const isOnBranch = (last?.branch ?? branch) === branch;
    await makeClone(
      source,
      { top, branch: isOnBranch ? branch : undefined, commit: last?.head ?? base, tree: last?.tree },
      supervision,
    );
    if (last) await setFiles(new Git(top, env), await takeCheckpoint(new Git(top, env), {}), last);
    if (existsSync(checkout)) {
      await bringTooling(new Git(checkout, env), relativeWithSlashes(path, run.cwd), new Git(top, env));
      await copyIgnored(new Git(join(checkout, copy.folder), env), copy.globs, join(top, copy.folder));
    }
    writeFileSync(cloneFileOf(top, UNPREPARED), "");
    await forgetWorktree(source.gitFolder, path);
    // Nothing is awaited from here to the last rename, or another maker's new folder could be taken for a leftover.
    if (lenderOf(path)) return;
    // A folder that has lost its `.git` may still hold somebody's work.
    if (existsSync(path) && last) renameSync(path, `${path}-left-${Date.now()}`);
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    renameSync(top, path);
  } catch (error) {
    if (!lenderOf(path)) throw error;
  } finally {
    await removeFolder(top);
  }
  await removeDrafts(path);
}

export function awaitsSetUp({ path }: OwnWorktree): boolean {
  return existsSync(cloneFileOf(path, UNPREPARED));
}

/** Runs the set-up. The first one's changes go into the chain. A later one's are undone, even after a kill. */
export async function aroundSetUp(run: Run, settings: Settings, setUp: () => Promise<void>): Promise<void> {
  const { path } = ownFolderOf(run) as OwnWorktree;
  const file = cloneFileOf(path, UNPREPARED);
  const before = run.isUnprepared ? "" : readFileSync(file, "utf8") || JSON.stringify(await glance(run, settings));
  writeFileSync(file, before);
  try {
    await setUp();
  } finally {
    if (before) await setFiles(new Git(path, settings.env), await glance(run, settings), JSON.parse(before));
    writeFileSync(file, "");
  }
  rmSync(file);
}

export function sourceOf({ repository }: Run, { checkout }: OwnWorktree, { env }: Settings): Source {
  return { checkout, gitFolder: repository?.gitFolder as string, env };
}

/** Throws, and removes nothing, if work could be lost. What only the set-up or a check changed is not work. */
export async function removeOwnFolder(run: Run, own: OwnWorktree, settings: Settings): Promise<void> {
  const [{ path, branch, base }, { gitFolder, env }, final] = [own, sourceOf(run, own, settings), run.code?.final];
  await removeDrafts(path);
  if (existsSync(path)) {
    const [git, users] = [new Git(path, env, { GIT_CEILING_DIRECTORIES: dirname(path) }), new Git(gitFolder, env)];
    const edited = final?.reverted ? await editedSince(git, final.checkpoint.tree) : [];
    const isWork = (file: string): boolean => !final?.reverted?.includes(file) || edited.includes(file);
    const uncommitted = (await uncommittedIn(git)).filter(isWork);
    if (uncommitted.length > 0) throw new Error(`It holds work that is not committed: ${listNames(uncommitted)}.`);
    const { published = base } = await branchTipsOf(users, { run: run.id, branch });
    await refuseOwnCommits(git, users, [base, published]);
    const linked = worktreesOf(join(path, ".git")).filter((top) => top !== path && existsSync(top));
    if (linked.length > 0) throw new Error(`It has other worktrees: ${listNames(linked)}.`);
    await removeFolder(path);
  }
  await forgetWorktree(gitFolder, path);
}

async function refuseOwnCommits(git: Git, users: Git | undefined, kept: string[]): Promise<void> {
  const names = await refsWithOwnCommits(git, users, kept);
  if (names.length > 0) throw new Error(`Some commits are only in ${git.root}, under ${listNames(names)}.`);
  for (const inner of await checkedOutSubmodules(git)) await refuseOwnCommits(inner, inner.lender, []);
}

function draftsOf(path: string): string {
  return `${path}-draft-`;
}

/** Removes the half-made clones that kills have left. */
async function removeDrafts(path: string): Promise<void> {
  for (const name of namesIn(dirname(path)))
    if (name.startsWith(basename(draftsOf(path)))) await removeFolder(join(dirname(path), name));
}

function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}
