// Keeps a run's clone on the run's branch, and that branch the same there and in the user's repository.
import { mayMoveBranch } from "../engine/carrying.ts";
import type { Run } from "../engine/run.ts";
import type { OwnWorktree } from "../engine/unattended.ts";
import { treeOf } from "../git/changes.ts";
import { diffTrees } from "../git/entries.ts";
import { Git } from "../git/git.ts";
import { handOverObjects } from "../git/hand-over.ts";
import { headOf, isAncestor, operationUnderWay, tipOf } from "../git/head.ts";
import { freeWorktree } from "../git/locks.ts";
import { leftFrom, standOn, wentBackTo } from "../git/own-commits.ts";
import { replay } from "../git/replay.ts";
import { branchTipsOf, publishBranch, withdrawBranch } from "../git/run-branch.ts";
import type { Checkpoint } from "../proof/chain.ts";
import type { Settings } from "../support/settings.ts";
import { glance, ownFolderOf } from "./files.ts";
import { setFiles } from "./restore.ts";

/** Moves the user's copy of the branch to the run's commit. A run that is cancelled with no commit removes it. */
export async function publish(run: Run, { env }: Settings, at: Pick<Checkpoint, "head" | "branch">): Promise<void> {
  const own = ownFolderOf(run);
  if (!own || !run.repository || !mayMoveBranch(run)) return;
  const [users, { branch, base }] = [new Git(run.repository.gitFolder, env), own];
  const commit = at.branch === branch ? at.head : undefined;
  if (run.phase === "cancelled" && (commit ?? base) === base)
    await withdrawBranch(users, { run: run.id, branch }, base);
  else if (commit) await publishBranch(users, { run: run.id, branch }, commit);
}

/**
 * Returns the clone to the run's branch, with the agent's work and any commits that others have added. On a conflict
 * nothing changes, and the next commit waits for a person.
 */
export async function returnToBranch(run: Run, { path, branch, base }: OwnWorktree, settings: Settings): Promise<void> {
  const git = new Git(path, settings.env);
  const users = git.lender;
  if (!users) return;
  const [head, { tip: theirs, published = base, found }] = await Promise.all([
    headOf(git),
    branchTipsOf(users, { run: run.id, branch }),
  ]);
  if (head.branch === branch && head.commit === base && theirs === base) return;
  const lacksFound = async (): Promise<boolean> =>
    Boolean(found) && !(await isAncestor(git, found, `refs/heads/${branch}`));
  const underBase = found ? undefined : await wentBackTo(git, branch, base);
  const isInPlace = head.branch === branch && !underBase && !(await lacksFound());
  if (isInPlace || !head.commit || (await operationUnderWay(git))) return;
  await Promise.all([handOverObjects(git), freeWorktree(git, branch)]);

  /** Moves to the commit `to`, keeping what the files have changed from `since`. False on a conflict. */
  const carry = async (since: string, to: string): Promise<boolean> => {
    const now = await glance(run, settings);
    const onto = { ...now, tree: await treeOf(git, to) };
    const { checkpoint, conflicts } = await replay(git, onto, await diffTrees(git, since, now.tree));
    if (conflicts.size > 0) return false;
    await setFiles(git, now, checkpoint);
    await standOn(git, branch, to);
    return true;
  };

  if (head.branch !== branch) {
    const left = (await tipOf(git, branch)) ?? published;
    const fork = await leftFrom(users, head.commit, left);
    // Commits on top of the branch are kept. From any other commit, only the changes are kept.
    if (fork === left) await standOn(git, branch, head.commit);
    else if (!(await carry(fork ?? left, left))) return;
  }
  // The agent reset below the base, so restore the user's commits. On a conflict, the agent's lines win.
  if (underBase && !(await carry(underBase, base))) await standOn(git, branch, base);
  if (!(await lacksFound())) return;
  // Either the user's branch has moved, or the agent has rewritten commits that were not the run's.
  if (theirs && theirs !== published) await carry(published, theirs);
  else await standOn(git, branch, published);
}
