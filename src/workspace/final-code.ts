// Works out, once a run has ended, all that a proof needs to know of its files. A clone has none of its checkpoints.
import type { FinalCode } from "../engine/code.ts";
import { lastChecked, makesCommits, nameOfFiles } from "../engine/proof.ts";
import type { Evidence, Run, Step } from "../engine/run.ts";
import { changeTree, undoing } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import { type Change, type Checkpoint, isSameEntry } from "../proof/chain.ts";
import { hasStepsWork } from "../proof/holdings.ts";
import type { Chain } from "./chain.ts";

const MOST_LISTED = 5000;

export async function finalCode(run: Run, chain: Chain): Promise<FinalCode> {
  const { git, latest: checkpoint } = chain;
  const [holdings, { changes, leftOut }] = [await chain.holdings(), await chain.candidate()];
  const { dirtySubmodules } = await readExtras(git, checkpoint);
  const isByCheck = ({ path }: Change): boolean => holdings.get(path)?.writer === "check";
  const tracked = leftOut.filter(({ before }) => before);
  const untouched = leftOut.filter(({ before, unstored }) => !before && !unstored);
  const sawCommitted = async ({ tree, extras }: Partial<Checkpoint>, files: Change[]): Promise<Change[]> => {
    const since = tree && files.length > 0 ? await chain.changesFrom({ tree, extras }) : [];
    return files.filter(({ path, before }) => {
      const [seen, { foreign } = {}] = [since.find((each) => each.path === path), holdings.get(path)];
      return seen && isSameEntry(seen.before, foreign?.owner === "setUp" ? foreign.alone?.entry : before);
    });
  };
  // What a check wrote to a tracked file is no difference, unless the last checks then ran on it.
  let byChecks = makesCommits(run) ? tracked.filter(isByCheck) : [];
  for (const check of checksOf(lastChecked(run.steps))) byChecks = await sawCommitted(check, byChecks);
  // A fresh clone has what the set-up writes, once it is set up.
  const bySetUp = tracked.filter((file) => holdings.get(file.path)?.foreign?.owner === "setUp" && !isByCheck(file));
  const reverted = [...byChecks, ...bySetUp];
  const beside = new Set([...untouched, ...reverted].map(({ path }) => path));

  // Files that are in no commit may have been written by a check since, or have appeared. No other may differ.
  const isExcused = (change: Change): boolean => {
    const { path, before } = change;
    return isByCheck(change) ? beside.has(path) || !holdings.get(path)?.committed : beside.has(path) && !before;
  };
  const checks = new Map(checksOf(run.steps).map((check) => [nameOfFiles(check), check]));
  const approvals = run.steps.flatMap(({ approved }) => (approved ? [[nameOfFiles(approved), approved] as const] : []));
  const equivalents: string[] = [];
  for (const [name, seen] of new Map<string, Partial<Checkpoint>>([...checks, ...approvals])) {
    const { tree, extras } = seen;
    if (!tree || (checks.has(name) && (await sawCommitted(seen, byChecks)).length < byChecks.length)) continue;
    if ((await chain.changesFrom({ tree, extras })).every(isExcused)) equivalents.push(name);
  }

  const isInSubmodule = (path: string): boolean => dirtySubmodules.some((folder) => path.startsWith(`${folder}/`));
  const tooLarge = leftOut.filter(({ path, hazard, unstored }) => {
    return unstored && !hazard && hasStepsWork(holdings.get(path)) && !isInSubmodule(path);
  });
  const uncommitted = [...changes, ...tracked].filter(({ path }) => !beside.has(path));
  return {
    checkpoint,
    bareTree: await changeTree(git, checkpoint.tree, undoing([...untouched, ...reverted])),
    untouched: pathsOf(untouched),
    reverted: reverted.length > 0 ? pathsOf(reverted) : undefined,
    uncommitted: uncommitted.length > 0 ? pathsOf(uncommitted) : undefined,
    equivalents,
    dirtySubmodules,
    unstored: pathsOf([...tooLarge, ...changes.filter(({ unstored }) => unstored)]),
  };
}

function checksOf(steps: Step[]): Evidence[] {
  return steps.flatMap(({ lastChecks = [] }) => lastChecks);
}

function pathsOf(changes: Change[]): string[] {
  return changes.slice(0, MOST_LISTED).map(({ path }) => path);
}
