// Works out, once a run has ended, all that a proof needs to know of its files. Its checkpoints are not pushed with a
// commit.

import { makesCommits } from "../engine/carrying.ts";
import type { FinalCode } from "../engine/code.ts";
import type { Run } from "../engine/run.ts";
import { nameOfFiles, reviewedBy, reviewsIn } from "../engine/testimony.ts";
import { patchIdOf } from "../git/changes.ts";
import { changeTree, pathsBetween, undoing } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import { leftoversOf } from "../proof/leftovers.ts";
import type { Chain } from "./chain.ts";
import { protectedEditsOf } from "./protected-edits.ts";
import { baseCommitOf, beganAt, candidateTree, treeOfCommit } from "./trees.ts";

const MOST_LISTED = 5000;

export async function finalCode(run: Run, chain: Chain): Promise<FinalCode> {
  const { git, latest: checkpoint } = chain;
  const [holdings, { changes, leftOut }] = [await chain.holdings(), await chain.candidate()];
  const { dirtySubmodules } = await readExtras(git, checkpoint);
  const { untouched, reverted, tooLarge, isExcused } = leftoversOf(holdings, leftOut, makesCommits(run));
  const seen = [...run.steps.map(({ approved }) => approved), ...reviewsIn(run).map((step) => reviewedBy(run, step))];
  const equivalents: string[] = [];
  for (const [name, { tree, extras } = {}] of new Map(seen.map((each) => [nameOfFiles(each ?? {}), each])))
    if (tree && (await chain.changesFrom({ tree, extras })).every(isExcused)) equivalents.push(name);

  const isInSubmodule = (path: string): boolean => dirtySubmodules.some((folder) => path.startsWith(`${folder}/`));
  const unstored = [...tooLarge.filter(({ path }) => !isInSubmodule(path)), ...changes.filter((file) => file.unstored)];
  const bareTree = await changeTree(git, checkpoint.tree, undoing([...untouched, ...reverted]));
  const hasChecks = run.phase === "completed" && run.steps.some(({ plan }) => plan.verify || plan.tests);
  return {
    checkpoint,
    bareTree,
    untouched: pathsOf(untouched),
    reverted: reverted.length > 0 ? pathsOf(reverted) : undefined,
    equivalents,
    dirtySubmodules,
    unstored: pathsOf(unstored),
    ...(hasChecks && (await asChange(run, chain, bareTree))),
  };
}

/** Only worked out for a run that can have a proof, since it is slow. */
async function asChange(run: Run, chain: Chain, bareTree: string): Promise<Partial<FinalCode>> {
  const [candidate, began, base] = await Promise.all([
    candidateTree(chain),
    beganAt(chain, run),
    baseCommitOf(chain, run),
  ]);
  const patchesOn = async (commit: string | undefined): Promise<string[]> => {
    const [from, trees] = [await treeOfCommit(chain, commit), new Set([candidate, bareTree, chain.latest.tree])];
    const ids = await Promise.all([...trees].map((tree) => patchIdOf(chain.git, from, tree)));
    return ids.filter((id) => id !== undefined);
  };
  const own = await patchesOn(began);
  const squashes = base === began ? undefined : (await patchesOn(base)).filter((id) => !own.includes(id));

  const editedSinceAccepted = [];
  for (const { acceptedTests, approved } of run.steps) {
    if (!acceptedTests) continue;
    const files = new Set([...acceptedTests.changed, ...acceptedTests.lost].map(({ file }) => file));
    // An approval cites no tree if Git failed at that moment, or if it came from another machine.
    const seen = await chain.withReformatting({ tree: approved?.tree ?? acceptedTests.tree });
    for (const path of await pathsBetween(chain.git, seen.tree, chain.latest.tree))
      if (files.has(path)) editedSinceAccepted.push(path);
  }
  return {
    candidate,
    began,
    base,
    patches: own.concat(squashes ?? []),
    squashes,
    protectedEdits: await protectedEditsOf(run, chain),
    editedSinceAccepted,
  };
}

function pathsOf(changes: { path: string }[]): string[] {
  return changes.slice(0, MOST_LISTED).map(({ path }) => path);
}
