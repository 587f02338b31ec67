// Judges a commit: finds its run, its base and what is required, and has the judge weigh them.

import { join } from "node:path";
import { NoEvidence } from "../../checks/lab.ts";
import { sandboxIn } from "../../checks/sandbox.ts";
import type { Plan } from "../../engine/plan.ts";
import type { Run } from "../../engine/run.ts";
import { summarize } from "../../engine/summary.ts";
import { outlineOf } from "../../engine/testimony.ts";
import { commitNamed, commitsUpTo, defaultBranchOf, forkOf, refNamed, treeOf, treeOrEmpty } from "../../git/changes.ts";
import { Git, GitError } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import { commonFolderOf } from "../../git/repository.ts";
import type { Gap } from "../../proof/gaps.ts";
import { type Demands, judge } from "../../proof/judge.ts";
import type { Suite } from "../../proof/suite.ts";
import type { Testimony } from "../../proof/testimony.ts";
import type { Proof } from "../../view/proof.ts";
import { demandsOf } from "./demands.ts";
import { type Bench, labAt, placeOf } from "./labs.ts";
import { setupOf } from "./own-evidence.ts";
import { type Match, type Subject, type WitnessSource, witnessesOf } from "./witnesses.ts";

const MOST_EARLIER = 50;

/** What stands in for the run's own word on what is to be checked, and how. */
export interface Requirement {
  plan?: Plan;
  demands?: Demands;
  setup?: Awaited<ReturnType<typeof setupOf>>;
}

export interface Question {
  /** Any name of the commit, and of its base. */
  commit: string;
  base?: string;
  source: WitnessSource;
  require?(testimony: Testimony, base: string | undefined): Promise<Requirement | Gap>;
}

export async function prove(git: Git, question: Question, bench: Bench): Promise<Proof> {
  const commit = await commitNamed(git, question.commit);
  const [tree, ref, main] = await Promise.all([
    treeOf(git, commit),
    refNamed(git, question.commit),
    defaultBranchOf(git),
  ]);
  const subject = { commit, tree, ref, fork: await forkOf(git, commit, main?.refs) };
  const isOfBranch = ({ run }: Proof): boolean => ref.endsWith(`/${run?.unattended?.worktree?.branch}`);
  let nearest: Proof | undefined;
  for await (const match of witnessesOf(git, subject, question.source)) {
    const proof = await weigh(git, subject, match, question, bench);
    if (proof.gaps.length === 0) return proof;
    // A branch's own run says best why it has no proof.
    if (!nearest || (!isOfBranch(nearest) && isOfBranch(proof))) nearest = proof;
  }
  return nearest ?? { commit, tree, gaps: [{ kind: "noRun" }], checks: [] };
}

/** The tip of the run's own branch, or else what is checked out where it worked. */
export function proveTipOf(run: Run, bench: Bench): Promise<Proof> {
  const branch = run.unattended?.worktree?.branch;
  const source = { summaries: [summarize(run)], load: async () => run, events: async () => [], others: [] };
  const git = new Git(placeOf(run).checkout, bench.settings.env);
  return prove(git, { commit: branch ? `refs/heads/${branch}` : "HEAD", source }, bench);
}

/** As a pull request does, it compares with where the two parted. */
export async function baseNamed(git: Git, name: string, commit: string): Promise<string> {
  const given = await commitNamed(git, name);
  const fork = await forkOf(git, commit, [given]);
  return fork && fork !== commit ? fork : given;
}

async function weigh(git: Git, subject: Subject, match: Match, question: Question, bench: Bench): Promise<Proof> {
  const { commit, tree, fork } = subject;
  const { testimony, run, differing } = match;
  const found = { commit, tree, testimony, run, differing, checks: [] };
  if (differing) return { ...found, gaps: [{ kind: "otherCode" }, ...testimony.gaps] };

  const { began } = testimony;
  const start =
    match.start ?? ((await isAncestor(git, began, commit)) ? began : began && (await parentOf(git, commit)));
  // Once the default branch has the commit, only the run knows where its own left that.
  const recorded = !match.start && (await isAncestor(git, testimony.base, start)) ? testimony.base : start;
  const base = question.base ? await baseNamed(git, question.base, commit) : fork && fork !== commit ? fork : recorded;
  const required = (await question.require?.(testimony, base)) ?? {};
  if ("kind" in required) return { ...found, gaps: [required] };
  // A local run may have had more gates than are required, and those must hold too.
  const plan = match.plan as Plan;
  const demands = {
    ...(required.demands ?? demandsOf(plan, testimony)),
    required: required.plan && outlineOf(required.plan),
  };
  const cwd = join(git.root, testimony.folder);
  const setup = required.setup ?? (await setupOf(plan.suite, cwd, bench.settings));

  const isOnBranch = start !== base && (await isAncestor(git, base, start));
  const { compared } = testimony;
  const ownStart = compared?.trees.includes(tree)
    ? await treeOf(git, compared.start).catch(() => undefined)
    : undefined;
  const trees = {
    base: await treeOrEmpty(git, base, tree),
    start: await treeOrEmpty(git, isOnBranch ? start : base, tree),
    found: ownStart,
    tree,
  };
  const hidden = run?.repository ? placeOf(run).hidden : [];
  const lab = labAt({ checkout: git.root, gitFolder: commonFolderOf(git.root) as string, hidden }, setup, bench);
  const judgement = await judge(lab, trees, testimony, demands).catch((error) => {
    if (bench.signal.aborted || !(error instanceof NoEvidence || error instanceof GitError)) throw error;
    const gap: Gap =
      error instanceof NoEvidence ? { kind: "noEvidence" } : { kind: "noCheckout", cause: error.message };
    return { gaps: [gap], checks: [] };
  });
  return {
    ...found,
    ...judgement,
    base,
    earlier: isOnBranch && start ? await commitsUpTo(git, start, MOST_EARLIER, base) : [],
    command: "test" in setup ? (setup as Suite).test.run : undefined,
    sandbox: await sandboxIn(setup.sandbox, bench.settings),
  };
}

async function parentOf(git: Git, commit: string): Promise<string | undefined> {
  return (await commitsUpTo(git, commit, 2))[1]?.id;
}
