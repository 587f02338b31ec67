// Works out, once a run has ended, all that a proof needs to know of its files. A clone has none of its checkpoints.
import type { FinalCode } from "../engine/code.ts";
import { makesCommits } from "../engine/proof.ts";
import type { Run } from "../engine/run.ts";
import { compareCheckpoints } from "../git/compare.ts";
import { readExtras } from "../git/extras.ts";
import { type Change, isSameEntry } from "../proof/chain.ts";
import type { Chain } from "./chain.ts";

const MOST_LISTED = 5000;

export async function finalCode(run: Run, chain: Chain): Promise<FinalCode> {
  const { git, latest: checkpoint } = chain;
  const [holdings, { changes, leftOut }] = [await chain.holdings(), await chain.candidate()];
  const { dirtySubmodules } = await readExtras(git, checkpoint);
  const stored = leftOut.filter(({ unstored }) => !unstored);
  const byChecks = stored.filter(({ path, before }) => before && holdings.get(path)?.isChecks && makesCommits(run));
  // A fresh clone has what the set-up writes, once it is set up.
  const bySetUp = stored.filter(({ path, before }) => before && holdings.get(path)?.theirs?.owner === "setUp");
  const [untouched, reverted] = [stored.filter(({ before }) => !before), [...new Set([...byChecks, ...bySetUp])]];
  const beside = new Set([...untouched, ...reverted].map(({ path }) => path));

  /** A check may have rewritten or removed a file of its own. It must have seen every other as the commit has it. */
  const isEquivalent = async (tree: string): Promise<boolean> => {
    const then = chain.links.findLast(({ to }) => to.tree === tree)?.to ?? { ...checkpoint, tree };
    const since = await compareCheckpoints(git, then, checkpoint);
    const sawCommitted = ({ path, before }: Change): boolean =>
      since.some((change) => change.path === path && isSameEntry(change.before, before));
    const isExcused = ({ path, before }: Change): boolean =>
      holdings.get(path)?.isChecks && !holdings.get(path)?.isSteps
        ? !holdings.get(path)?.committed || beside.has(path)
        : !before && beside.has(path);
    return since.every(isExcused) && byChecks.every(sawCommitted);
  };
  const cited = run.steps.flatMap(({ lastChecks = [], approved }) =>
    [...lastChecks, approved].map((each) => each?.tree),
  );
  const equivalents: string[] = [];
  for (const tree of new Set([checkpoint.tree, ...cited]))
    if (tree && (await isEquivalent(tree))) equivalents.push(tree);

  const isInSubmodule = (path: string): boolean => dirtySubmodules.some((folder) => path.startsWith(`${folder}/`));
  const lost = leftOut.filter(({ path, hazard, unstored }) => {
    return unstored && !hazard && holdings.get(path)?.isSteps && !isInSubmodule(path);
  });
  const uncommitted = [...changes, ...stored].filter(({ path }) => !beside.has(path));
  return {
    checkpoint,
    bareTree: (await chain.without([...untouched, ...reverted])).tree,
    untouched: pathsOf(untouched),
    reverted: reverted.length > 0 ? pathsOf(reverted) : undefined,
    uncommitted: uncommitted.length > 0 ? pathsOf(uncommitted) : undefined,
    equivalents,
    dirtySubmodules,
    unstored: pathsOf([...lost, ...changes.filter(({ unstored }) => unstored)]),
  };
}

function pathsOf(changes: Change[]): string[] {
  return changes.slice(0, MOST_LISTED).map(({ path }) => path);
}
