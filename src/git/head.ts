// Where `HEAD` has been, and what moved it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint, GitMove } from "../proof/chain.ts";
import { emptyTree } from "./entries.ts";
import type { Git } from "./git.ts";
import { gitFolderOf } from "./repository.ts";

const MADE_HERE = /^(commit( \((amend|initial)\))?|revert):/;
const MOST_ENTRIES = "1000";

/** The stretches between two checkpoints in which `HEAD` moved otherwise than by a commit made there, and where each ended. */
export async function movesOfHead(
  git: Git,
  from: Checkpoint,
  to: Checkpoint,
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
  const treeOf = async (commit?: string): Promise<string> =>
    commit ? git.text(["rev-parse", `${commit}^{tree}`]) : emptyTree(to.tree);
  const moves: [GitMove, string | undefined][] = [];
  for (const { start, end, isReset } of stretches.filter((each) => each.start !== each.end)) {
    const [before, after] = start && end ? await pulledBetween(git, start, end, to.branch) : [];
    const pulled = before === after ? undefined : { from: await treeOf(before), to: await treeOf(after) };
    const isBack = isReset && (await git.ask(["merge-base", `${start}`, `${end}`])) === end;
    moves.push([
      { kind: "git", from: await treeOf(start), to: await treeOf(end), pulled, isReset: isBack || undefined },
      end,
    ]);
  }
  return moves;
}

/** Whether the branch was made, or given its name, after that time. */
export async function isNewBranch(git: Git, branch: string, since: string): Promise<boolean> {
  const isRecent = (seconds: number): boolean => (seconds + 1) * 1000 > Date.parse(since);
  const log = await reflogOf(git, `refs/heads/${branch}`);
  return log.some(({ action, seconds }) => /^branch: (created|renamed)/i.test(action) && isRecent(seconds));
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
async function reflogOf(git: Git, ref: string): Promise<{ id?: string; seconds: number; action: string }[]> {
  const log = await git.ask(["log", "-g", "--date=unix", "--format=%H %gd %gs", "-n", MOST_ENTRIES, ref, "--"]);
  const entries = log?.matchAll(/^(\w+) \S*\{(\d+)\} (.*)$/gm) ?? [];
  return Array.from(entries, ([, id, seconds, action = ""]) => ({ id, seconds: Number(seconds), action }));
}

/**
 * The remote's latest commit that `end` has, and the latest of those before it that `start` had or that was pushed from
 * here. What lies between is the remote's own, however it was merged.
 */
async function pulledBetween(git: Git, start: string, end: string, branch = "HEAD"): Promise<string[]> {
  const patterns = ["HEAD", "main", "master", branch].map((name) => `refs/remotes/*/${name}`);
  const refs = (await git.text(["for-each-ref", "--format=%(refname)", ...patterns])).split("\n").filter(Boolean);
  const after = refs.length > 0 && (await git.ask(["merge-base", end, ...refs]));
  if (!after) return [];
  const logs = await Promise.all(refs.map((ref) => reflogOf(git, ref)));
  const pushed = logs.flatMap((log) => log.find(({ action }) => action === "update by push")?.id ?? []);
  const before = await git.ask(["merge-base", after, start, ...pushed]);
  return before ? [before, after] : [];
}
