// Works out, once a run has ended, all that a proof needs to know of its files. A clone has none of its checkpoints.
import { makesCommits } from "../engine/carrying.ts";
import type { FinalCode, Waiver } from "../engine/code.ts";
import type { Run } from "../engine/run.ts";
import { lastChecked, nameOfFiles, reviewedBy, reviewsIn } from "../engine/testimony.ts";
import { patchIdOf } from "../git/changes.ts";
import { changeTree, pathsBetween, undoing } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Change } from "../proof/chain.ts";
import { hasStepsWork } from "../proof/holdings.ts";
import type { Chain } from "./chain.ts";
import { findBreaches } from "./protection.ts";
import { baseCommitOf, beganAt, candidateTree, treeOfCommit } from "./trees.ts";

const MOST_LISTED = 5000;

export async function finalCode(run: Run, chain: Chain): Promise<FinalCode> {
  const { git, latest: checkpoint } = chain;
  const [holdings, { changes, leftOut }] = [await chain.holdings(), await chain.candidate()];
  const { dirtySubmodules } = await readExtras(git, checkpoint);
  const isByCheck = ({ path }: Change): boolean => holdings.get(path)?.writer === "check";
  const untouched = leftOut.filter(({ before, unstored }) => !before && !unstored);
  const reverted = leftOut.filter(
    (file) =>
      file.before && (isByCheck(file) ? makesCommits(run) : holdings.get(file.path)?.foreign?.owner === "setUp"),
  );
  const beside = new Set([...untouched, ...reverted].map(({ path }) => path));

  // Files that are in no commit may have been written by a check since, or have appeared. No other may differ.
  const isExcused = (change: Change): boolean => {
    const { path, before } = change;
    return isByCheck(change) ? beside.has(path) || !holdings.get(path)?.committed : beside.has(path) && !before;
  };
  const seen = [...run.steps.map(({ approved }) => approved), ...reviewsIn(run).map((step) => reviewedBy(run, step))];
  const equivalents: string[] = [];
  for (const [name, { tree, extras } = {}] of new Map(seen.map((each) => [nameOfFiles(each ?? {}), each])))
    if (tree && (await chain.changesFrom({ tree, extras })).every(isExcused)) equivalents.push(name);

  const isInSubmodule = (path: string): boolean => dirtySubmodules.some((folder) => path.startsWith(`${folder}/`));
  const tooLarge = leftOut.filter(({ path, hazard, unstored }) => {
    return unstored && !hazard && hasStepsWork(holdings.get(path)) && !isInSubmodule(path);
  });
  const bareTree = await changeTree(git, checkpoint.tree, undoing([...untouched, ...reverted]));
  const hasChecks = run.phase === "completed" && run.steps.some(({ plan }) => plan.verify || plan.tests);
  return {
    checkpoint,
    bareTree,
    untouched: pathsOf(untouched),
    reverted: reverted.length > 0 ? pathsOf(reverted) : undefined,
    equivalents,
    dirtySubmodules,
    unstored: pathsOf([...tooLarge, ...changes.filter(({ unstored }) => unstored)]),
    ...(hasChecks && (await asChange(run, chain, bareTree))),
  };
}

/** Only a run that can have a proof pays for these. */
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

  const editsUnderWaiver = [];
  for (const waiver of run.code?.waivers ?? []) {
    const stands = run.steps.some(({ plan, verdict }) => plan.id === waiver.step && verdict?.kind === "waived");
    const files = stands ? [] : await unacceptedEdits(waiver, chain);
    if (files.length > 0) editsUnderWaiver.push({ step: waiver.step, files });
  }
  // The checks are run again on the final code, which says little if what they rest on has been weakened since.
  const editedSinceChecked = [];
  for (const step of lastChecked(run).filter(({ verdict }) => verdict?.kind !== "waived")) {
    const [breaches] = await findBreaches(step, "protect", { top: chain.git.root, chain });
    editedSinceChecked.push(...pathsOf(breaches));
  }
  const editedSinceAccepted = [];
  for (const { acceptedTests, approved } of run.steps) {
    if (!acceptedTests || !approved?.tree) continue;
    const files = new Set([...acceptedTests.changed, ...acceptedTests.lost].map(({ file }) => file));
    const seen = await chain.withReformatting({ tree: approved.tree });
    for (const path of await pathsBetween(chain.git, seen.tree, chain.latest.tree))
      if (files.has(path)) editedSinceAccepted.push(path);
  }
  return {
    candidate,
    began,
    base,
    patches: own.concat(squashes ?? []),
    squashes,
    editsUnderWaiver,
    editedAfterEnd: await editsAfterEnd(run, chain),
    editedSinceChecked,
    editedSinceAccepted,
  };
}

/** A rewind seals a completed step's files afresh, so no `protect` sees what changed while the run had ended. */
async function editsAfterEnd({ steps }: Run, chain: Chain): Promise<FinalCode["editedAfterEnd"]> {
  // This gate compares with the base, and so has judged them.
  if (steps.some(({ plan, status }) => plan.tests && status === "completed")) return undefined;
  const begun = chain.links.find(({ author }) => author.kind === "step")?.number ?? Infinity;
  const ends = chain.links.flatMap(({ author, number }) =>
    author.kind === "nobody" && number > begun ? number - 1 : [],
  );
  for (const number of ends) {
    const [checkpoint, links] = [chain.upTo(number).latest, chain.upTo(number - 1).links.length];
    for (const { plan, seals } of steps) {
      if (!seals?.protect) continue;
      // A file that no checkpoint shows is in no commit either.
      const patterns = seals.protect.patterns.map((pattern) => ({ ...pattern, onDisk: undefined }));
      const atEnd = { protect: { patterns, checkpoint, hashes: {} }, covers: {}, number };
      const files = await unacceptedEdits({ seals: atEnd, number, links }, chain);
      if (files.length > 0) return { step: plan.id, files };
    }
  }
  return undefined;
}

/** What broke these seals at the next checkpoint, and still would. A person's later approval or rewind accepts it. */
async function unacceptedEdits(
  { seals, number, links }: Pick<Waiver, "seals" | "number" | "links">,
  chain: Chain,
): Promise<string[]> {
  const isAccepted = chain.links
    .slice(links)
    .some(({ author, adopts }) => author.kind === "rewind" || (author.kind === "approval" && !adopts));
  if (isAccepted) return [];
  const breachesIn = async (files: Chain): Promise<string[]> => {
    const at = { top: chain.git.root, chain: files };
    const found = [await findBreaches({ seals }, "protect", at), await findBreaches({ seals }, "readOnly", at)];
    return found.flatMap(([breaches]) => breaches.map(({ path }) => path));
  };
  const then = new Set(await breachesIn(chain.upTo(number + 1)));
  return (await breachesIn(chain)).filter((path) => then.has(path)).slice(0, MOST_LISTED);
}

function pathsOf(changes: { path: string }[]): string[] {
  return changes.slice(0, MOST_LISTED).map(({ path }) => path);
}
