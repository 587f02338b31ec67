// Fits a run's change to a commit: rebases it, and has the judge weigh the result. Nothing moves here.
import { listNames } from "../../base/text.ts";
import type { LandingOutcome } from "../../engine/landing.ts";
import type { Run } from "../../engine/run.ts";
import { defaultBranchOf, forkOf, treeOf } from "../../git/changes.ts";
import { standInCommit } from "../../git/finding.ts";
import { type Git, GitError } from "../../git/git.ts";
import { isAncestor, tipOf } from "../../git/head.ts";
import { isPinned, pin } from "../../git/pins.ts";
import { commitWithChange, mergeOnto, rebase, type Span } from "../../git/rebase.ts";
import { copiesOf } from "../../git/remote.ts";
import { branchTipsOf, replaceTip } from "../../git/run-branch.ts";
import type { Gap } from "../../proof/gaps.ts";
import { describeGap } from "../../view/gaps.ts";
import type { Proof } from "../../view/proof.ts";
import { partingOf, startOfChange } from "../proof/bases.ts";
import type { Bench } from "../proof/labs.ts";
import { prove } from "../proof/prove.ts";
import { type Witness, type WitnessSource, witnessesOf, witnessOf } from "../proof/witnesses.ts";
import { branchesOf, branchOfRun, type Lineage } from "./lineage.ts";

/** The gaps that depend on the commit that a change is made on, so a mend may close them. */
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

interface BranchTip {
  branch: string;
  tip: string;
}

export interface Found extends Span, BranchTip {
  /** What speaks for the change. It is absent if the branch is not as any run left it. */
  witness?: Witness;
}

export type Fit =
  { kind: "fits"; commit: string; proof: Proof; found: Found } | (LandingOutcome & { kind: "landed" | "setAside" });

/** Throws a `GitError` if its branch has gone, or if its work is split between two. */
export async function findChange({ git, lineage, source }: Pick<Errand, "git" | "lineage" | "source">): Promise<Found> {
  const { branch, tip } = await branchOfChange(git, lineage);
  const [tree, { fork }] = await Promise.all([treeOf(git, tip), partingOf(git, tip)]);
  const ids = new Set(lineage.runs.flatMap(({ id, follows }) => [id, follows?.first]));
  let unproved: Found | undefined;
  // Of several runs that ended on these files, it makes the latest come first.
  const ref = `refs/heads/${branchOfRun(lineage.latest)}`;
  for await (const witness of witnessesOf(git, { commit: tip, tree, fork, ref }, source)) {
    const { testimony, differing } = witness;
    // A follow-up that has been deleted still speaks for its commit. One that did not complete speaks for none.
    const isOurs = ids.has(testimony.run_id) || testimony.follow_ups?.some(({ follows }) => ids.has(follows));
    if (differing || !isOurs || testimony.gaps.some(({ kind }) => kind === "unfinished")) continue;
    const start = witness.start ?? (await startOfChange(git, tip, testimony));
    if (!start) continue;
    if (testimony.gaps.length === 0) return { branch, tip, start, witness };
    unproved ??= { branch, tip, start, witness };
  }
  return unproved ?? { branch, tip, start: await startOfBranch(git, lineage, tip) };
}

export async function fitOnto(errand: Errand, onto: string, target: string): Promise<Fit> {
  const { git, lineage, bench } = errand;
  const there = (commit: string): Fit => ({ kind: "landed", onto, commit, wasThere: true });
  const found = await findChange(errand).catch((error) => (error instanceof GitError ? error : Promise.reject(error)));
  if (found instanceof GitError || !found.witness) {
    // The branch may have been merged, and then deleted or put to other use.
    const made = await commitWithChange(git, await asItEnded(git, lineage.latest), target);
    if (made) return there(made);
    return {
      kind: "setAside",
      reason: found instanceof GitError ? found.message : await notAsLeft(git, lineage, found),
    };
  }
  const made = (await isAncestor(git, found.tip, target)) ? found.tip : await commitWithChange(git, found, target);
  if (made) return there(made);
  const { gaps } = found.witness.testimony;
  if (gaps.length > 0)
    return {
      kind: "setAside",
      reason: `It has no proof. ${inWords(gaps)}\nTo take it without one: git merge ${found.branch}`,
    };

  bench.progress(`Rebasing it onto ${onto}`);
  const { tree, conflicts } = await mergeOnto(git, found, target);
  const misfit = { onto };
  if (conflicts.length > 0)
    return { kind: "setAside", reason: `It conflicts with ${onto} in ${listNames(conflicts)}.`, misfit };
  if (tree === (await treeOf(git, target))) return there(target);
  const commit = await rebase(git, found, target, tree, bench);
  const proof = await proveOn(errand, commit, target);
  if (proof.gaps.length === 0) return { kind: "fits", commit, proof, found };
  const isAltered = proof.gaps.some(({ kind }) => NOT_THE_CHANGE.includes(kind));
  const isOfEvidence = proof.gaps.every(({ kind }) => OF_EVIDENCE.includes(kind));
  const why = isAltered ? `Merging it with ${onto} has altered its patch.` : inWords(proof.gaps);
  const again = isOfEvidence ? "\nIf a test failed by chance, a second try runs it anew." : "";
  const reason = `It is not proved on ${onto}. ${why}${again}`;
  return { kind: "setAside", reason, ...((isAltered || isOfEvidence) && { misfit }) };
}

/** A test may have failed by chance, or in an outage. So whoever tries again gets new results, not the kept ones. */
async function proveOn({ git, lineage, source, bench }: Errand, commit: string, base: string): Promise<Proof> {
  const proof = await prove(git, { commit, base, source }, bench);
  const hasFailed = proof.gaps.some(({ kind }) => OF_EVIDENCE.includes(kind));
  return hasFailed && lineage.first.landing?.last?.kind === "setAside"
    ? prove(git, { commit, base, source }, { ...bench, evidence: "fresh" })
    : proof;
}

/** The change's own branches go with it, so that Git takes them for merged and a revision begins from there. */
export async function followRebase({ git, lineage }: Errand, tip: string, rebased: string): Promise<void> {
  // A pinned tip is not taken for a person's.
  await pin(git, lineage.first.id, [rebased]);
  // A branch that has any other tip has commits that no run took over, so it stays.
  for (const branch of branchesOf(lineage.runs))
    for (const from of new Set([tip, ...tipsTakenOver(lineage)])) await replaceTip(git, branch, from, rebased);
}

/** Says what a person can do about a branch that no run speaks for. */
export async function notAsLeft(git: Git, { first, latest }: Lineage, { branch, start, tip }: Found): Promise<string> {
  if (!latest.unattended?.worktree)
    return `The tip of ${branch} is not the run's change. If that is uncommitted, commit it. If ${branch} has moved on, merge it yourself.`;
  if (start === tip) return `${branch} no longer has the run's change. ${await howToPutBack(git, latest, branch)}`;
  return `${branch} is not as the run left it. To prove it as it now is: stepgate revise ${first.id}`;
}

/** A mend works on a branch of its own, so a change may have several. It is on the one that is furthest ahead. */
async function branchOfChange(git: Git, lineage: Lineage): Promise<BranchTip> {
  const { runs, first, latest } = lineage;
  const branch = branchOfRun(latest);
  if (!branch)
    throw new GitError(`${latest.id} ended on no branch. Commit its change on one, and merge that yourself.`);
  const tip = await tipOf(git, branch);
  if (!tip)
    throw new GitError(`${git.root} has no branch ${branch}. ${await howToPutBack(git, latest, branch)}`.trim());
  let found = { branch, tip };
  const others: BranchTip[] = [];
  for (const name of branchesOf(runs.filter((run) => run === first || run.phase === "completed"))) {
    const other = name !== branch && (await tipOf(git, name));
    if (other) others.push({ branch: name, tip: other });
  }
  // People go on with the first branch, once that has caught up.
  for (const other of others)
    if (other.tip === found.tip ? other.branch === branchOfRun(first) : await isAncestor(git, found.tip, other.tip))
      found = other;
  for (const other of others) await refuseToLeaveOut(git, lineage, other, found);
  return found;
}

/** Throws if a person has made commits on `other` that `found` lacks. */
async function refuseToLeaveOut(git: Git, lineage: Lineage, other: BranchTip, found: BranchTip): Promise<void> {
  const ids = lineage.runs.map(({ id }) => id);
  const known = await forkOf(git, other.tip, [found.tip, ...tipsTakenOver(lineage)]);
  if (!known || known === other.tip || (await isPinned(git, ids, other.tip))) return;
  throw new GitError(
    [
      `The change is now on ${found.branch}, which lacks some commits of ${other.branch}.`,
      `To leave them out: git branch -f ${other.branch} ${known}`,
      `To take them in: git rebase --onto ${found.branch} ${known} ${other.branch}`,
    ].join("\n"),
  );
}

function tipsTakenOver({ runs }: Lineage): string[] {
  return runs.flatMap(({ follows, phase }) => (phase === "completed" && follows?.tip) || []);
}

/** Where the change began, or else where a person has since rebased it or merged its target in. */
async function startOfBranch(git: Git, { first, latest }: Lineage, tip: string): Promise<string> {
  const { from, base } = first.unattended?.worktree ?? {};
  const targets = from ? await copiesOf(git, from) : ((await defaultBranchOf(git))?.refs ?? []);
  return (await forkOf(git, tip, [latest.follows?.began ?? base ?? [], targets].flat())) ?? tip;
}

async function howToPutBack(git: Git, { id }: Run, branch: string): Promise<string> {
  const { published } = await branchTipsOf(git, { run: id, branch });
  return published ? `To put it back: git branch -f ${branch} ${published}` : "";
}

/** The run's change as its checkpoints have it, whatever has become of its branch. */
async function asItEnded(git: Git, run: Run): Promise<Span> {
  const { began: start, trees } = witnessOf(run).testimony;
  if (!start || !trees[0]) throw new GitError(`${run.id} has no checkpoint of its change.`);
  return { start, tip: await standInCommit(git, trees[0], start) };
}

function inWords(gaps: Gap[]): string {
  return gaps.map(describeGap).join("\n");
}
