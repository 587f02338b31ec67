// Fits a run's change to a commit: rebases it, and has the judge weigh the result. Nothing moves here.
import { listNames } from "../../base/text.ts";
import type { LandingOutcome } from "../../engine/landing.ts";
import type { Run } from "../../engine/run.ts";
import { treeOf } from "../../git/changes.ts";
import { standInCommit } from "../../git/finding.ts";
import { type Git, GitError } from "../../git/git.ts";
import { isAncestor, tipOf } from "../../git/head.ts";
import { commitWithChange, mergeOnto, rebase, type Span } from "../../git/rebase.ts";
import { replaceTip } from "../../git/run-branch.ts";
import type { Gap } from "../../proof/gaps.ts";
import { describeGap } from "../../view/gaps.ts";
import type { Proof } from "../../view/proof.ts";
import { partingOf, startOfChange } from "../proof/bases.ts";
import type { Bench } from "../proof/labs.ts";
import { prove } from "../proof/prove.ts";
import { type Witness, type WitnessSource, witnessesOf, witnessOf } from "../proof/witnesses.ts";
import { branchOfRun, type Lineage } from "./lineage.ts";

/** Those that depend on the commit that a change is made on. Any other is the run's own, and no rebase closes it. */
const OF_EVIDENCE: Gap["kind"][] = ["check", "suite", "broken", "unaccepted", "nothingShown"];
const NOT_THE_CHANGE: Gap["kind"][] = ["noRun", "otherCode"];

/** A change, and all that it takes to judge it. */
export interface Errand {
  git: Git;
  lineage: Lineage;
  source: WitnessSource;
  bench: Bench;
  /** Throws if the work is no longer wanted. It is called before anything moves. */
  confirm(): Promise<unknown>;
}

export interface Found extends Span {
  /** What speaks for the change. It is absent if the branch is not as any run left it. */
  witness?: Witness;
}

export type Fit =
  { kind: "fits"; commit: string; proof: Proof; found: Found } | (LandingOutcome & { kind: "landed" | "setAside" });

export const NOT_AS_LEFT = "Its branch is not as the run left it. Put the branch back, or merge it yourself.";

/** Throws a `GitError` if its branch has gone. */
export async function findChange({ git, lineage, source }: Pick<Errand, "git" | "lineage" | "source">): Promise<Found> {
  const branch = branchOfRun(lineage.latest);
  const tip = branch && (await tipOf(git, branch));
  if (!tip) throw new GitError(`${git.root} has no branch ${branch ?? "of the run"}.`);
  const [tree, { fork }] = await Promise.all([treeOf(git, tip), partingOf(git, tip)]);
  const ids = new Set(lineage.runs.flatMap(({ id, follows }) => [id, follows?.first]));
  let found: Found = { tip, start: tip };
  for await (const witness of witnessesOf(git, { commit: tip, tree, fork, ref: `refs/heads/${branch}` }, source)) {
    const { testimony, differing } = witness;
    // A follow-up that has been deleted still speaks for its commit.
    if (differing || !(ids.has(testimony.run_id) || testimony.follow_ups?.some(({ follows }) => ids.has(follows))))
      continue;
    const start = witness.start ?? (await startOfChange(git, tip, testimony));
    if (!start) continue;
    if (testimony.gaps.length === 0) return { tip, start, witness };
    if (!found.witness) found = { tip, start, witness };
  }
  return found;
}

export async function fitOnto(errand: Errand, onto: string, target: string): Promise<Fit> {
  const { git, lineage, source, bench } = errand;
  const there = (commit: string): Fit => ({ kind: "landed", onto, commit, wasThere: true });
  const found = await findChange(errand).catch((error) => (error instanceof GitError ? error : Promise.reject(error)));
  if (found instanceof GitError || !found.witness) {
    // The branch may have been merged, and then deleted or put to other use.
    const made = await commitWithChange(git, await asItEnded(git, lineage.latest), target);
    return made ? there(made) : { kind: "setAside", reason: found instanceof GitError ? found.message : NOT_AS_LEFT };
  }
  const made = (await isAncestor(git, found.tip, target)) ? found.tip : await commitWithChange(git, found, target);
  if (made) return there(made);
  const { gaps } = found.witness.testimony;
  if (gaps.length > 0) return { kind: "setAside", reason: `It has no proof. ${inWords(gaps)}` };

  bench.progress(`Rebasing it onto ${onto}`);
  const { tree, conflicts } = await mergeOnto(git, found, target);
  const misfit = { onto };
  if (conflicts.length > 0)
    return { kind: "setAside", reason: `It conflicts with ${onto} in ${listNames(conflicts)}.`, misfit };
  if (tree === (await treeOf(git, target))) return there(target);
  const commit = await rebase(git, found, target, tree, bench);
  const proof = await prove(git, { commit, base: target, source }, bench);
  if (proof.gaps.length === 0) return { kind: "fits", commit, proof, found };
  const isAltered = proof.gaps.some(({ kind }) => NOT_THE_CHANGE.includes(kind));
  const why = isAltered ? `Merging it with ${onto} has altered its patch.` : inWords(proof.gaps);
  const isMendable = isAltered || proof.gaps.every(({ kind }) => OF_EVIDENCE.includes(kind));
  return { kind: "setAside", reason: `It is not proved on ${onto}. ${why}`, ...(isMendable && { misfit }) };
}

/** The change's own branches go with it, so that Git takes them for merged and a revision begins from there. */
export async function followRebase({ git, lineage }: Errand, tip: string, rebased: string): Promise<void> {
  const [first, latest] = [lineage.first, lineage.latest].map(({ unattended }) => unattended?.worktree?.branch);
  if (latest) await replaceTip(git, latest, tip, rebased);
  // A mend has a branch of its own. The first is left alone if anything has been put on it that no run took over.
  const takenOver = lineage.runs.flatMap(({ follows, phase }) => (phase === "completed" && follows?.tip) || []);
  if (first && first !== latest) for (const from of [tip, ...takenOver]) await replaceTip(git, first, from, rebased);
}

async function asItEnded(git: Git, run: Run): Promise<Span> {
  const {
    began: start,
    trees: [tree],
  } = witnessOf(run).testimony;
  if (!start || !tree) throw new GitError(`${run.id} has no checkpoint of its change.`);
  return { start, tip: await standInCommit(git, tree, start) };
}

function inWords(gaps: Gap[]): string {
  return gaps.map(describeGap).join("\n");
}
