// Where `HEAD` has been, and what moved it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint, GitMove } from "../proof/chain.ts";
import { defaultBranchOf, treeOrEmpty } from "./changes.ts";
import type { Git } from "./git.ts";
import { splitFields } from "./names.ts";
import { gitFolderOf } from "./repository.ts";

const MADE_HERE = /^(commit( \((amend|initial)\))?|revert):/;
/** These count as local work, since whoever settles a conflict can edit any other file too. */
const SETTLED_HERE = /^(commit \((merge|cherry-pick)\)|[^:]*\(continue\)):/;
const MOST_ENTRIES = "1000";
const MOST_COMMITS = 100;

/**
 * How pulls, checkouts, resets and the like moved `HEAD` between two checkpoints, each with the commit that it ended on.
 * A commit made in this worktree is no such move. `since` is when the run began.
 */
export async function movesOfHead(
  git: Git,
  from: Checkpoint,
  to: Checkpoint,
  since: string,
): Promise<[GitMove, string | undefined][]> {
  if (from.head === to.head) return [];
  const log = await reflogOf(git, "HEAD");
  const last = log.findIndex(({ id }) => id === to.head);
  const first = log.findIndex(({ id }, at) => at > last && id === from.head);
  // If the reflog is switched off, the whole way counts as one move.
  const entries = last < 0 ? [{ id: to.head, action: "" }] : log.slice(last, first < 0 ? undefined : first).reverse();
  const stretches = [{ start: from.head, end: from.head, isReset: true }];
  for (const { id, action } of entries) {
    const open = stretches.at(-1) as (typeof stretches)[number];
    if (MADE_HERE.test(action)) stretches.push({ start: id, end: id, isReset: true });
    else Object.assign(open, { end: id, isReset: open.isReset && action.startsWith("reset:") });
  }
  const treeOf = (commit?: string): Promise<string> => treeOrEmpty(git, commit, to.tree);
  const moves: [GitMove, string | undefined][] = [];
  for (const { start, end, isReset } of stretches.filter((each) => each.start !== each.end)) {
    const [before, commit] = start && end ? await pulledBetween(git, start, end, to.branch) : [];
    const pulled = commit
      ? { from: await treeOf(before), to: await treeOf(commit), commit, local: await madeSince(git, since) }
      : undefined;
    const isBack = isReset && (await isAncestor(git, end, start));
    moves.push([
      { kind: "git", from: await treeOf(start), to: await treeOf(end), pulled, isReset: isBack || undefined },
      end,
    ]);
  }
  return moves;
}

/** A new repository has no commit, and a detached `HEAD` no branch. */
export async function headOf(git: Git): Promise<{ commit?: string; branch?: string }> {
  const [commit, ref = await git.ask(["symbolic-ref", "HEAD"])] =
    (await git.ask(["rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--"]))?.split("\n") ?? [];
  return { commit, branch: /^refs\/heads\/(.+)/.exec(ref ?? "")?.[1] };
}

export function tipOf(git: Git, branch: string): Promise<string | undefined> {
  return git.ask(["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
}

/** By branch. */
export async function allTips(git: Git): Promise<Map<string, string>> {
  const listing = await git.text(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]);
  return new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
}

/** Whether the branch was made, or given its name, after that time. */
export async function isNewBranch(git: Git, branch: string, since: string): Promise<boolean> {
  const log = await reflogOf(git, `refs/heads/${branch}`, since);
  return log.some(({ action }) => /^branch: (created|renamed)/i.test(action));
}

/** The paths changed by those of `commits` that `head` lacks. A rebased copy in `head` counts as the commit. */
export async function changedByCommits(git: Git, commits: string[], head: string | undefined): Promise<Set<string>> {
  let input = "";
  for (const commit of commits) {
    const later = await git.ask([
      "rev-list",
      ...(head ? ["--cherry-pick", "--left-only", `${commit}...${head}`] : [commit]),
    ]);
    if (later?.includes(commit)) input += `${commit}\n`;
  }
  const listing = ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id"];
  return new Set(input ? splitFields(await git.run(listing, { input })) : []);
}

export async function isAncestor(git: Git, commit: string | undefined, of: string | undefined): Promise<boolean> {
  return Boolean(commit && of) && (await git.ask(["merge-base", "--is-ancestor", `${commit}`, `${of}`])) !== undefined;
}

/** A sentence, if a merge or its like has been begun and not finished. */
export async function operationUnderWay(git: Git): Promise<string | undefined> {
  const has = (...names: string[]): boolean => names.some((name) => existsSync(join(gitFolderOf(git.root), name)));
  // These two are refs, which need not be files.
  const input = "CHERRY_PICK_HEAD\nREVERT_HEAD\n";
  const [picked, reverted] = (await git.text(["cat-file", "--batch-check=%(objecttype)"], { input })).split("\n");
  const name =
    (has("MERGE_HEAD") && "merge") ||
    (has("rebase-merge", "rebase-apply") && "rebase") ||
    (picked === "commit" && "cherry-pick") ||
    (reverted === "commit" && "revert");
  return name ? `A ${name} is in progress in ${git.root}.` : undefined;
}

/** Latest first. */
async function reflogOf(git: Git, ref: string, since?: string): Promise<{ id?: string; action: string }[]> {
  const log = await git.ask(["log", "-g", "--date=unix", "--format=%H %gd %gs", "-n", MOST_ENTRIES, ref, "--"]);
  const entries = [...(log?.matchAll(/^(\w+) \S*\{(\d+)\} (.*)$/gm) ?? [])];
  return entries
    .filter(([, , seconds]) => !since || (Number(seconds) + 1) * 1000 > Date.parse(since))
    .map(([, id, , action = ""]) => ({ id, action }));
}

/** The commits made since then, in any worktree of the repository. */
async function madeSince(git: Git, since: string): Promise<string[]> {
  const log = await reflogOf(git, "--all", since);
  const own = log.filter(({ action }) => MADE_HERE.test(action) || SETTLED_HERE.test(action));
  return [...new Set(own.flatMap(({ id }) => id ?? []))].slice(0, MOST_COMMITS);
}

/** The latest upstream commit in `start`, and the latest in `end`. Empty if they are the same, so nothing was pulled. */
async function pulledBetween(git: Git, start: string, end: string, branch = "HEAD"): Promise<string[]> {
  const patterns = ["HEAD", "main", "master", branch].map((name) => `refs/remotes/*/${name}`);
  const refs = (await git.text(["for-each-ref", "--format=%(refname)", ...patterns])).split("\n").filter(Boolean);
  // To a run's clone, the user's own default branch is as good as a remote's.
  const upstream = git.lender && (await defaultBranchOf(git.lender));
  if (git.lender && upstream) refs.push(...(await git.lender.text(["rev-parse", ...upstream.refs])).split("\n"));
  const after = refs.length > 0 && (await git.ask(["merge-base", end, ...refs]));
  const before = after && (await git.ask(["merge-base", after, start]));
  return after && before && before !== after ? [before, after] : [];
}
