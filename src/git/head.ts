// Where `HEAD` has been, and what moved it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint, GitMove } from "../proof/chain.ts";
import { emptyTree } from "./entries.ts";
import type { Git } from "./git.ts";
import { gitFolderOf } from "./repository.ts";

const MADE_HERE = /^commit( \((amend|initial)\))?:/;
const MOST_ENTRIES = "1000";

/** The stretches between two checkpoints in which `HEAD` moved otherwise than by `git commit`, with where each ended. */
export async function movesOfHead(
  git: Git,
  from: Checkpoint,
  to: Checkpoint,
): Promise<[GitMove, string | undefined][]> {
  if (from.head === to.head) return [];
  const log = await reflogOf(git, "HEAD");
  const last = log.findIndex(({ id }) => id === to.head);
  const first = log.findIndex(({ id }, at) => at > last && id === from.head);
  // Without a reflog, nothing shows that the commits are the run's.
  const entries = last < 0 ? [{ id: to.head, action: "" }] : log.slice(last, first < 0 ? undefined : first).reverse();
  const stretches = [{ start: from.head, end: from.head, isByHand: false }];
  for (const { id, action } of entries) {
    const open = stretches.at(-1) as (typeof stretches)[number];
    if (MADE_HERE.test(action)) stretches.push({ start: id, end: id, isByHand: false });
    else Object.assign(open, { end: id, isByHand: open.isByHand || /^commit |\(continue\)/.test(action) });
  }
  const treeOf = async (commit?: string): Promise<string> =>
    commit ? git.text(["rev-parse", `${commit}^{tree}`]) : emptyTree(to.tree);
  return Promise.all(
    stretches
      .filter(({ start, end }) => start !== end)
      .map(async ({ start, end, isByHand }): Promise<[GitMove, string | undefined]> => {
        const isPull = !isByHand && (await isPulled(git, `${start}...${end}`, to.branch));
        return [{ kind: "git", from: await treeOf(start), to: await treeOf(end), isPull }, end];
      }),
  );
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

/** A commit that was rebased is known by its author's time and its subject. */
async function isPulled(git: Git, range: string, branch = "HEAD"): Promise<boolean> {
  const remotes = ["HEAD", "main", "master", branch].map((name) => `--remotes=*/${name}`);
  const [all, local] = await Promise.all(
    [[], ["--not", ...remotes]].map((more) =>
      git.ask(["log", "--no-merges", "--format=%m%at %s", range, ...more, "--"]),
    ),
  );
  const side = (log: string | undefined, mark: string): string =>
    (log?.split("\n") ?? [])
      .flatMap((line) => (line[0] === mark ? line.slice(1) : []))
      .sort()
      .join("\n");
  return Boolean(all) && side(all, "<") === side(local, ">");
}
