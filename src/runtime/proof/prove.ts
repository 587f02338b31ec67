// Judges a commit: finds its run, its base and what is required, and has the judge weigh them.

import { BLOCK_TYPES } from "../../blocks/registry.ts";
import { NoEvidence } from "../../checks/lab.ts";
import { sandboxIn } from "../../checks/sandbox.ts";
import type { Run } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { commitNamed, commitsUpTo, refNamed, treeOf, treeOrEmpty, workMergedWith } from "../../git/changes.ts";
import { pathsBetween, pathsIn } from "../../git/entries.ts";
import { Git, GitError } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import { usersFolderOf } from "../../git/repository.ts";
import type { Gap } from "../../proof/gaps.ts";
import { judge } from "../../proof/judge.ts";
import { dependsOnCommit, gapsLeft } from "../../proof/kept-files.ts";
import type { Suite } from "../../proof/suite.ts";
import type { Acceptance } from "../../proof/testimony.ts";
import type { RunStore } from "../../store/run-store.ts";
import type { Proof } from "../../view/proof.ts";
import { Library } from "../../workflow/library.ts";
import type { Workflow } from "../../workflow/workflow.ts";
import { loadNamed, type Named } from "./base-project.ts";
import { MOST_EARLIER, parentOf, partingOf, rulingCommit } from "./bases.ts";
import { groundOfExemption, groundOfRun, type Joining } from "./ground.ts";
import { type Bench, labAt, placeOf } from "./labs.ts";
import { gapOfReach, type Requirement, requiredByBase, requiredHere } from "./requirements.ts";
import { storedWitnesses } from "./sources.ts";
import { type Match, type WitnessSource, witnessesOf } from "./witnesses.ts";

export interface Question {
  /** Any name of the commit, and of the branch that it is to join. */
  commit: string;
  base?: string;
  /**
   * In place of `base`, for commits that go onto a branch one change at a time. Only the last change is judged, against
   * the commit that it was made on, which may not lie before this one.
   */
  since?: string;
  source: WitnessSource;
  /** The source is a file. It has no say in what is run, and the checks are run afresh. */
  isFromElsewhere?: boolean;
  /** Besides the policy, the run must have had the gates of one of these. */
  workflows?: Named[];
}

/** One question, and those about earlier commits that it leads to. */
interface Inquiry extends Question {
  git: Git;
  bench: Bench;
  asked: Workflow[];
  earlier: Map<string, Proof>;
}

export async function prove(git: Git, question: Question, bench: Bench): Promise<Proof> {
  const { settings } = bench;
  const named = question.isFromElsewhere ? [] : (question.workflows ?? []);
  const asked = await Promise.all(named.map((each) => loadNamed(each, new Library(settings, BLOCK_TYPES), settings)));
  const evidence = bench.evidence ?? (question.isFromElsewhere ? "fresh" : undefined);
  return inquire({ ...question, git, bench: { ...bench, evidence }, asked, earlier: new Map() });
}

/** Each change from `commit` back to `since`, as far as the first that has no proof. Each is held to the policy of the commit that it was made on. */
export async function proveEach(git: Git, question: Question & { since: string }, bench: Bench): Promise<Proof[]> {
  const [{ since }, proofs] = [question, [] as Proof[]];
  for (let commit: string | undefined = question.commit; commit && commit !== since; ) {
    const parent: string | undefined = await parentOf(git, commit);
    const isEmpty = parent && (await treeOf(git, parent)) === (await treeOf(git, commit));
    if (isEmpty && (await isAncestor(git, since, parent))) commit = parent;
    else {
      const proof: Proof = await prove(git, { ...question, commit }, bench);
      proofs.push(proof);
      commit = proof.gaps.length > 0 ? undefined : proof.start;
    }
  }
  return proofs;
}

/** The tip of the run's own branch, or else what is checked out where it worked. */
export function proveTipOf(run: Run, store: RunStore, bench: Bench): Promise<Proof> {
  const branch = run.unattended?.worktree?.branch;
  const git = new Git(placeOf(run).checkout, bench.settings.env);
  return proveByRun(git, { commit: branch ? `refs/heads/${branch}` : "HEAD" }, run, store, bench);
}

/** For a commit that is thought to be this run's. */
export async function proveByRun(
  git: Git,
  about: Pick<Question, "commit" | "base">,
  run: Run,
  store: RunStore,
  bench: Bench,
): Promise<Proof> {
  const source = { summaries: [summarize(run)], load: async () => run, events: async () => [], others: [] };
  const proof = await prove(git, { ...about, source }, bench);
  // Only a commit that rests on other runs, or that a follow-up may have made, pays for a look at them.
  const mayBeOthers = run.unattended?.worktree !== undefined && proof.differing !== undefined;
  if (!mayBeOthers && !proof.gaps.some(({ kind }) => kind === "unprovedEarlier")) return proof;
  return prove(git, { ...about, source: await storedWitnesses(store, placeOf(run).gitFolder, bench.settings) }, bench);
}

async function inquire(inquiry: Inquiry): Promise<Proof> {
  const { git, source, since } = inquiry;
  const commit = await commitNamed(git, inquiry.commit);
  const [tree, ref, parting] = await Promise.all([
    treeOf(git, commit),
    refNamed(git, inquiry.commit),
    partingOf(git, commit, since ?? inquiry.base),
  ]);
  const subject = { commit, tree, ref, fork: parting.fork };
  const joining = { git, commit, parting, isNamed: Boolean(inquiry.base), isLastOnly: Boolean(since) };
  const isOfBranch = ({ run }: Proof): boolean => ref.endsWith(`/${run?.unattended?.worktree?.branch}`);
  let nearest: Proof | undefined;
  for await (const match of witnessesOf(git, subject, source)) {
    const proof = await weigh(inquiry, joining, tree, match);
    if (proof.gaps.length === 0) return proof;
    // A branch's own run says best why it has no proof.
    if (!nearest || (!isOfBranch(nearest) && isOfBranch(proof))) nearest = proof;
  }
  const merged = await asMerge(inquiry, joining, tree);
  if (merged?.gaps.length === 0) return merged;
  if (merged && (!nearest || nearest.differing)) nearest = merged;
  return withoutRun(inquiry, joining, nearest ?? { commit, tree, gaps: [{ kind: "noRun" }], checks: [] });
}

/** A merge of proved work with its base counts as a rebase of it: the last run's checks must pass on the new tree. */
async function asMerge(inquiry: Inquiry, joining: Joining, tree: string): Promise<Proof | undefined> {
  const [{ git, commit, parting }, start] = [joining, joining.parting.fork];
  const work = start && (await workMergedWith(git, commit, start));
  if (!work) return undefined;
  const sides = joining.isLastOnly
    ? await proveEach(git, { ...inquiry, commit: work.tip, since: work.start }, inquiry.bench)
    : [await proveEarlier(inquiry, work.tip, await rulingCommit(git, parting, start, commit))];
  const unproved = sides.find(({ gaps }) => gaps.length > 0);
  if (unproved) return { commit, tree, gaps: gapsOfEarlier(unproved), checks: [] };
  const { testimony, run, plan, earlier, rests, exempt } = sides.find((side) => side.testimony) ?? {};
  if (!testimony) return undefined;
  const whole = { ...testimony, patches: [work.patch], squashes: undefined, accepted: acceptedIn(sides) };
  return { ...(await weigh(inquiry, joining, tree, { testimony: whole, run, plan, start })), earlier, rests, exempt };
}

/** The merge is compared with its base as one change, so it needs all that people have accepted for its parts. */
function acceptedIn(proofs: Proof[]): Acceptance | undefined {
  const all = proofs.flatMap(({ testimony, rests = [] }) =>
    [testimony?.accepted ?? [], acceptedIn(rests) ?? []].flat(),
  );
  return all[0] && { ...all[0], tests: all.flatMap(({ tests }) => tests) };
}

/** The policy may exempt the change, or its last commit. That spares it a run, but not what a run of it has to show. */
async function withoutRun(inquiry: Inquiry, joining: Joining, unproved: Proof): Promise<Proof> {
  if (unproved.gaps.some(({ kind }) => ["broken", "check", "noEvidence"].includes(kind))) return unproved;
  const { commit, tree } = unproved;
  const { base, start, ruling, rules, rests } = await groundOfExemption(joining);
  if (rules.gaps.length > 0) return { ...unproved, gaps: rules.gaps };
  if (!rules.exempt) return unproved;
  if (!rests[0]) return { commit, tree, base, start, exempt: rules.exempt, gaps: [], checks: [] };
  const rest = await proveEarlier(inquiry, rests[0], ruling);
  if (rest.gaps.length > 0 && unproved.testimony && !unproved.differing) return unproved;
  return { ...rest, commit, tree, exempt: [...new Set([...(rest.exempt ?? []), ...rules.exempt])], rests: [rest] };
}

async function proveEarlier(inquiry: Inquiry, commit: string, base: string | undefined): Promise<Proof> {
  const { earlier } = inquiry;
  if (!earlier.has(commit)) {
    // Two runs may each rest on the other's commit.
    earlier.set(commit, { commit, tree: "", gaps: [{ kind: "noRun" }], checks: [] });
    const proof = await inquire({ ...inquiry, commit, base, since: undefined }).catch((error) => {
      if (inquiry.bench.signal.aborted || !(error instanceof GitError)) throw error;
      return { commit, tree: "", gaps: [{ kind: "noCheckout", cause: error.message } as const], checks: [] };
    });
    earlier.set(commit, proof);
  }
  return earlier.get(commit) as Proof;
}

async function weigh(inquiry: Inquiry, joining: Joining, tree: string, match: Match): Promise<Proof> {
  const [{ git, bench }, { commit }] = [inquiry, joining];
  const { testimony, run, plan, differing } = match;
  const found = { commit, tree, testimony, run, plan, differing, checks: [] };
  const told = gapsLeft(testimony.gaps, testimony.gaps.some(dependsOnCommit) ? await pathsIn(git, tree) : []);
  const lacking = (...gaps: Gap[]): Proof => ({ ...found, gaps: [...gaps, ...told] });
  if (differing) return lacking({ kind: "otherCode" });

  const ground = await groundOfRun(joining, match);
  if ("kind" in ground) return lacking(ground);
  const { base, start, ruling, rules, isSquash } = ground;
  if (rules.gaps.length > 0) return lacking(...rules.gaps);
  const of = { git, settings: bench.settings, testimony, base, ruling, policies: rules.policies };
  const required =
    plan && !inquiry.isFromElsewhere
      ? await requiredHere(of, plan, inquiry.asked)
      : await requiredByBase(of, inquiry.workflows ?? []);
  if (Array.isArray(required)) return { ...lacking(...required), base };
  const own = start && rules.guarded.length > 0 ? await pathsBetween(git, start, commit) : undefined;
  const unreached = gapOfReach(
    required,
    rules.guarded.filter((file) => own?.has(file)),
  );
  if (unreached) return { ...lacking(unreached), base };

  const isOnBranch = start !== base && (await isAncestor(git, base, start));
  const earlier = isOnBranch && start ? await commitsUpTo(git, start, MOST_EARLIER, base) : [];
  const rests: Proof[] = [];
  for (const each of ground.rests) rests.push(await proveEarlier(inquiry, each, ruling));
  const placed = { base, start, earlier, rests, isSquash };
  const unproved = rests.find(({ gaps }) => gaps.length > 0);
  if (unproved) return { ...lacking(...gapsOfEarlier(unproved)), ...placed };
  const witness = { ...match, testimony: { ...testimony, gaps: told } };
  const judged = await judgeOn(inquiry, witness, required, { base, start: isOnBranch ? start : base, tree });
  return { ...found, ...placed, ...judged };
}

/** Evidence that is only missing stays that, so that whoever asked knows to have it made. */
function gapsOfEarlier({ commit, gaps }: Proof): Gap[] {
  const isPassedOn = gaps.every(({ kind }) => ["noEvidence", "untrusted", "unprovedEarlier"].includes(kind));
  return isPassedOn ? gaps : [{ kind: "unprovedEarlier", commit, gaps }];
}

async function judgeOn(
  { git, bench }: Inquiry,
  { testimony, run }: Match,
  required: Requirement,
  { base, start, tree }: { base?: string; start?: string; tree: string },
): Promise<Pick<Proof, "gaps" | "checks" | "comparison" | "command" | "sandbox">> {
  const [{ compared }, { setup, demands }] = [testimony, required];
  const trees = {
    base: await treeOrEmpty(git, base, tree),
    start: await treeOrEmpty(git, start, tree),
    found: compared?.trees.includes(tree) ? await treeOf(git, compared.start).catch(() => undefined) : undefined,
    tree,
  };
  // An agent can make any commit the base.
  const isHeldBack = bench.isAgents && !required.isTrusted();
  const hidden = run?.repository ? placeOf(run).hidden : [];
  const place = { checkout: git.root, gitFolder: usersFolderOf(git.root) as string, hidden };
  const lab = labAt(place, setup, isHeldBack ? { ...bench, evidence: "kept" } : bench);
  const judgement = await judge(lab, trees, testimony, demands).catch((error) => {
    if (bench.signal.aborted || !(error instanceof NoEvidence || error instanceof GitError)) throw error;
    const gap: Gap =
      error instanceof NoEvidence
        ? { kind: isHeldBack ? "untrusted" : "noEvidence" }
        : { kind: "noCheckout", cause: error.message };
    return { gaps: [gap], checks: [] };
  });
  return {
    ...judgement,
    command: "test" in setup ? (setup as Suite).test.run : undefined,
    sandbox: await sandboxIn(setup.sandbox, bench.settings),
  };
}
