// A run's proof as it stands now. It reads kept evidence, and runs none of the project's commands.
import { dirname } from "node:path";
import { makesCommits } from "../../engine/carrying.ts";
import type { FinalCode } from "../../engine/code.ts";
import { isSameMachine, type Self } from "../../engine/ownership.ts";
import type { Run } from "../../engine/run.ts";
import { treesOf } from "../../engine/testimony.ts";
import { defaultBranchOf, treeOrEmpty } from "../../git/changes.ts";
import { pathsBetween } from "../../git/entries.ts";
import { commitsSince, standInCommit } from "../../git/finding.ts";
import { Git, GitError } from "../../git/git.ts";
import { commonFolderOf } from "../../git/repository.ts";
import { hasSameFiles } from "../../proof/chain.ts";
import type { Testimony } from "../../proof/testimony.ts";
import type { RunStore } from "../../store/run-store.ts";
import { messageOf } from "../../support/errors.ts";
import type { Settings } from "../../support/settings.ts";
import type { Proof } from "../../view/proof.ts";
import { type Standing, standingOf, type Whereabouts } from "../../view/standing.ts";
import { chainOf, glance } from "../../workspace/files.ts";
import { treeToCheck } from "../../workspace/trees.ts";
import type { Surroundings } from "../work/assignment.ts";
import { type Bench, placeOf } from "./labs.ts";
import { proveByRun, proveTipOf } from "./prove.ts";

/** Each costs a judgement, and a few paths are enough to find them by. */
const MOST_TRIED = 5;
const MOST_PATHS = 20;

export async function readStanding(run: Run, { store, settings }: Surroundings, self: Self): Promise<Standing> {
  const { phase, repository, code, server } = run;
  if (phase !== "completed") return { state: "unfinished" };
  if (!repository) return { state: "noRepository" };
  // Its last checkpoint follows its end.
  if (!code?.final)
    return code?.missed && !code.isBehind ? withoutCheckpoint(run.id, code.missed) : { state: "unfinished" };
  if (!isSameMachine(server, self)) return { state: "elsewhere", cause: server.host };
  // A worktree is often removed once its branch is merged.
  const { checkout, gitFolder } = placeOf(run);
  const top = [checkout, dirname(gitFolder)].find((folder) => commonFolderOf(folder));
  if (!top) return { state: "gone", cause: checkout };
  try {
    const git = new Git(top, settings.env);
    return standingOf(...(await judgeWhereItIs(git, run, code.final, store, readingBench(settings))));
  } catch (error) {
    return { state: "unreadable", cause: messageOf(error) };
  }
}

function withoutCheckpoint(run: string, cause: string): Standing {
  const proof: Proof = { commit: "", tree: "", gaps: [{ kind: "missedCheckpoint", run, cause }], checks: [] };
  return standingOf(proof, { at: "checkpoint", differing: [] });
}

async function judgeWhereItIs(
  git: Git,
  run: Run,
  final: FinalCode,
  store: RunStore,
  bench: Bench,
): Promise<[Proof, Whereabouts]> {
  const trees = treesOf(final);
  const isFollowUp = ({ run_id, follow_ups = [] }: Partial<Testimony> = {}): boolean =>
    run_id !== run.id && follow_ups.some(({ follows }) => follows === (run.follows?.first ?? run.id));
  // A reopened run also proves the code of its earlier ends, but the reader is asking about its last.
  const isOfFinal = ({ tree, testimony, differing }: Proof): boolean =>
    trees.includes(tree) ||
    (!differing && (testimony?.trees.some((each) => trees.includes(each)) || isFollowUp(testimony)));
  const judge = (commit: string, base?: string): Promise<Proof> => proveByRun(git, { commit, base }, run, store, bench);

  const tip = await proveTipOf(run, store, bench).catch((error) =>
    error instanceof GitError ? undefined : Promise.reject(error),
  );
  if (tip && isOfFinal(tip)) return [tip, { at: "tip" }];

  const chain = chainOf(run, bench.settings);
  const ended = chain.upTo(chain.links.findLast(({ to }) => hasSameFiles(to, final.checkpoint))?.number ?? Infinity);
  for (const commit of await likelyCommits(git, run, final)) {
    const proof = await judge(commit);
    if (isOfFinal(proof)) return [proof, { at: "commit", tip: tip?.commit }];
  }

  const standIn = await standInCommit(git, await treeToCheck(ended, makesCommits(run)), final.checkpoint.head);
  // A real commit would be on the default branch, where the run's own base counts. The stand-in must get the same.
  const isOnDefault = final.checkpoint.branch === (await defaultBranchOf(git))?.name;
  return [
    await judge(standIn, isOnDefault ? final.base : undefined),
    await whereUncommitted(git, run, final, bench.settings),
  ];
}

/** Those with the run's files, or else those that may make its patch on another base. */
async function likelyCommits(git: Git, { id, code }: Run, final: FinalCode): Promise<string[]> {
  const [began, trees] = [final.began ?? code?.links[0]?.to.head, treesOf(final)];
  const all = await commitsSince(git, began);
  const same = all.find(({ tree }) => trees.includes(tree));
  if (same) return [same.id];
  const changed = await pathsBetween(git, await treeOrEmpty(git, began, final.bareTree), trees[0] as string);
  // A run that changed nothing ended on the commit that it began at.
  if (changed.size === 0) return began ? [began] : [];
  const touching = final.patches ? await commitsSince(git, began, [...changed].slice(0, MOST_PATHS)) : [];
  const named = all.findLast(({ run }) => run === id);
  return [...new Set([named ?? [], touching].flat().map((commit) => commit.id))].slice(0, MOST_TRIED);
}

async function whereUncommitted(git: Git, run: Run, final: FinalCode, settings: Settings): Promise<Whereabouts> {
  const now = await glance(run, settings).catch(() => undefined);
  if (!now || run.unattended?.worktree) return { at: "checkpoint", differing: [] };
  const differing = [...(await pathsBetween(git, final.checkpoint.tree, now.tree))];
  return differing.length > 0 ? { at: "checkpoint", differing: differing.slice(0, MOST_PATHS) } : { at: "folder" };
}

function readingBench(settings: Settings): Bench {
  return {
    settings,
    evidence: "kept",
    signal: new AbortController().signal,
    runCommand: () => Promise.reject(new Error("Reading a proof runs no command.")),
    progress() {},
    live: { add() {} },
  };
}
