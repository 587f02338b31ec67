// The trees that a run's clean checks are of.
import type { Run } from "../engine/run.ts";
import { defaultBranchOf, forkOf, treeOrEmpty } from "../git/changes.ts";
import { baseOf, changeTree, undoing } from "../git/entries.ts";
import { isAncestor } from "../git/head.ts";
import type { Chain } from "./chain.ts";

/** The tree that the server's commit would have. */
export async function candidateTree(chain: Chain): Promise<string> {
  const { changes } = await chain.candidate();
  const stored = changes.filter(({ unstored }) => !unstored);
  return changeTree(chain.git, baseOf(chain.latest), stored);
}

/** The tree for a clean check. If the user commits, it is every file except those that checks left. */
export async function treeToCheck(chain: Chain, serverCommits: boolean): Promise<string> {
  if (serverCommits) return candidateTree(chain);
  const left = await chain.leftByChecks();
  const { leftOut = [] } = left.size > 0 ? await chain.candidate() : {};
  return changeTree(chain.git, chain.latest.tree, undoing(leftOut.filter(({ path }) => left.has(path))));
}

/** `treeToCheck` as of an earlier checkpoint, plus what has been pulled since. */
export async function treeAt(chain: Chain, number: number, serverCommits: boolean): Promise<string> {
  const then = chain.upTo(number);
  return (await chain.withPulls(number, { ...then.latest, tree: await treeToCheck(then, serverCommits) })).tree;
}

/**
 * The commit that the run's change begins at: the last one pulled, or else the one that it found in its folder. For a
 * follow-up, it is where the whole change begins.
 */
export async function beganAt({ git, links, latest }: Chain, { follows }: Run): Promise<string | undefined> {
  for (const { author, to } of links.toReversed()) {
    if (author.kind === "arrival" && to.branch !== links[0]?.to.branch) return to.head;
    const pulled = author.kind === "git" ? author.pulled?.commit : undefined;
    if (await isAncestor(git, pulled, latest.head)) return pulled;
  }
  return follows?.began ?? links[0]?.to.head;
}

/** Where the run's branch left the default one. On the default branch itself, where the run began. */
export async function baseCommitOf(chain: Chain, run: Run): Promise<string | undefined> {
  // A clone's copy of the default branch may be old, or an agent may have moved it.
  const users = chain.git.lender ?? chain.git;
  const [{ head, branch }, main] = [chain.latest, await defaultBranchOf(users)];
  const fork = head && branch !== main?.name ? await forkOf(users, head, main?.refs) : undefined;
  return fork ?? beganAt(chain, run);
}

export function treeOfCommit({ git, latest }: Chain, commit: string | undefined): Promise<string> {
  return treeOrEmpty(git, commit, latest.tree);
}
