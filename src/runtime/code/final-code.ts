// Works out, once a run has ended, all that a proof needs to know of its files. A clone has none of its checkpoints.
import type { Checkpoint, FinalCode } from "../../engine/code.ts";
import type { Run } from "../../engine/run.ts";
import { compareCheckpoints } from "../../git/compare.ts";
import { changeTree, type Difference, diffTrees, emptyTree } from "../../git/entries.ts";
import { readExtras } from "../../git/extras.ts";
import type { Git } from "../../git/git.ts";
import { notByChecks } from "../gates/check-files.ts";

const MOST_LISTED = 5000;

export async function finalCode(run: Run, git: Git, first: Checkpoint, checkpoint: Checkpoint): Promise<FinalCode> {
  const { tree } = checkpoint;
  const empty = await emptyTree(git);
  const head = checkpoint.head ?? empty;
  const [edited, committed, sinceHead, { dirtySubmodules, unstored }] = await Promise.all([
    compareCheckpoints(git, first, checkpoint),
    diffTrees(git, first.head ?? empty, head),
    diffTrees(git, head, tree),
    readExtras(git, checkpoint),
  ]);
  const touched = new Set([...notByChecks(run.addedByChecks, edited), ...committed.map(({ path }) => path)]);
  const untouched = sinceHead.filter(({ path, before }) => !before && !touched.has(path)).map(({ path }) => path);
  const uncommitted = sinceHead.filter(({ path, before }) => before || touched.has(path)).map(({ path }) => path);
  const removals = untouched.map((path) => ({ path }));
  const isInSubmodule = (path: string): boolean => dirtySubmodules.some((folder) => path.startsWith(`${folder}/`));
  return {
    checkpoint,
    bareTree: untouched.length > 0 ? await changeTree(git, tree, removals) : tree,
    untouched: untouched.slice(0, MOST_LISTED),
    uncommitted: uncommitted.length > 0 ? uncommitted.slice(0, MOST_LISTED) : undefined,
    equivalents: await equivalentsOf(run, git, tree, new Set(untouched)),
    dirtySubmodules,
    unstored: unstored
      .flatMap(([path]) => (touched.has(path) && !isInSubmodule(path) ? path : []))
      .slice(0, MOST_LISTED),
  };
}

async function equivalentsOf(run: Run, git: Git, tree: string, untouched: Set<string>): Promise<string[]> {
  // A check may have rewritten or removed one of its own. Any other that it saw must be as it saw it.
  const isExcused = ({ path, before, after }: Difference): boolean =>
    Object.hasOwn(run.addedByChecks, path) ? untouched.has(path) || !after : untouched.has(path) && !before;
  const cited = run.steps.flatMap(({ lastChecks = [], verdict }) => [
    ...lastChecks.map((check) => check.tree),
    verdict?.tree,
  ]);
  const equivalents = [tree];
  for (const other of new Set(cited)) {
    if (other && other !== tree && (await diffTrees(git, other, tree)).every(isExcused)) equivalents.push(other);
  }
  return equivalents;
}
