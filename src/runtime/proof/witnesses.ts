// Finds the runs that a commit may have come out of: by its tree, by its patch, or else the nearest.
import type { RunEvent } from "../../engine/events.ts";
import type { Plan } from "../../engine/plan.ts";
import type { Run } from "../../engine/run.ts";
import type { RunSummary } from "../../engine/summary.ts";
import { endingsOf, testimonyOf } from "../../engine/testimony.ts";
import { type Commit, commitsUpTo, patchIdOf } from "../../git/changes.ts";
import { diffTrees } from "../../git/entries.ts";
import type { Git } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import type { Testimony } from "../../proof/testimony.ts";
import { isInside } from "../../support/paths.ts";
import { folderFromTop } from "./own-evidence.ts";

const SEARCHED_COMMITS = 50;

/** A deleted run leaves its testimony and its plan. A record has only the testimony. */
export interface Witness {
  testimony: Testimony;
  plan?: Plan;
  run?: Run;
}

export interface WitnessSource {
  /** Latest first. */
  summaries: RunSummary[];
  load(id: string): Promise<Run | undefined>;
  events(id: string): Promise<RunEvent[]>;
  others: Witness[];
}

export interface Subject {
  commit: string;
  tree: string;
  /** The full name of the branch that was asked for, if one was. */
  ref: string;
  /** Where its branch left the default one. */
  fork?: string;
}

export interface Match extends Witness {
  /** The files in which the commit differs from the run's end. Undefined if it is the run's change. */
  differing?: string[];
  /** The commit on which it makes the run's patch, if it was found by that. */
  start?: string;
}

/** First the runs that made the change, likeliest first. Then the nearest run that did not, if there is one. */
export async function* witnessesOf(git: Git, subject: Subject, source: WitnessSource): AsyncGenerator<Match> {
  const { commit, tree, ref, fork } = subject;
  const { summaries, others } = source;
  const history = await commitsUpTo(git, commit, SEARCHED_COMMITS);
  const named = [
    summaries.find(({ branch }) => branch && ref.endsWith(`/${branch}`))?.run_id,
    history.find(({ run }) => run)?.run,
  ];
  // Several runs can end on the same files, and then the one that made the branch or the commit is meant.
  const loaded = async (which: (summary: RunSummary) => boolean | undefined): Promise<Witness[]> => {
    const rankOf = ({ run_id, status }: RunSummary): number =>
      [...named, run_id].indexOf(run_id) + (status === "completed" ? 0 : 3);
    const ids = summaries.filter(which).sort((one, other) => rankOf(one) - rankOf(other));
    const runs = await Promise.all(ids.map(({ run_id }) => source.load(run_id)));
    return runs.flatMap((run) => (run ? endingsOf(run).map(witnessOf) : []));
  };

  const hasTree = ({ trees }: { trees?: string[] }): boolean | undefined => trees?.includes(tree);
  for (const witness of [...(await loaded(hasTree)), ...others]) if (hasTree(witness.testimony)) yield witness;

  const latestHere = summaries.find(
    ({ trees, status, cwd }) => trees && status === "completed" && isInside(git.root, cwd),
  );
  const near: Match[] = [];
  for (const witness of await loaded((summary) => named.includes(summary.run_id) || summary === latestHere)) {
    const differing = hasTree(witness.testimony) ? undefined : await differencesFrom(git, witness.run as Run, tree);
    if (differing?.length === 0) yield witness;
    else if (!hasTree(witness.testimony)) near.push({ ...witness, differing: differing ?? [] });
  }

  const unlisted = [...others, ...(await withPatches(git, near))];
  const known = new Set(
    [...summaries, ...unlisted.map(({ testimony }) => testimony)].flatMap(({ patches = [] }) => patches),
  );
  for (const start of known.size > 0 ? startsOf(history, subject) : []) {
    const patch = await patchIdOf(git, start, commit);
    if (!patch || !known.has(patch)) continue;
    // Seen from before a merge of the base, the base's own changes would pass for the branch's.
    if (fork && fork !== commit && !(await isAncestor(git, fork, start))) continue;
    for (const witness of [...(await loaded(({ patches }) => patches?.includes(patch))), ...unlisted])
      if (witness.testimony.patches.includes(patch) && !hasTree(witness.testimony)) yield { ...witness, start };
  }

  // Where a clone lacks a run's checkpoints, the files cannot be counted.
  const distanceOf = ({ testimony, differing }: Match): number =>
    testimony.run_id === named[0] ? 0 : differing?.length || Number.MAX_SAFE_INTEGER;
  yield* near.sort((one, other) => distanceOf(one) - distanceOf(other)).slice(0, 1);
}

export function witnessOf(run: Run): Witness {
  return { testimony: testimonyOf(run, folderFromTop(run)), plan: run.follows?.earlier.plan ?? run.plan, run };
}

/** A run that ended before format 4 kept no patch, so one is worked out from its checkpoints. */
async function withPatches(git: Git, matches: Match[]): Promise<Witness[]> {
  const witnesses: Witness[] = [];
  for (const { testimony, plan, run } of matches) {
    const [{ began, patches }, final] = [testimony, run?.code?.final];
    const patch =
      began && final && patches.length === 0 && (await patchIdOf(git, began, final.bareTree).catch(() => undefined));
    if (patch) witnesses.push({ testimony: { ...testimony, patches: [patch] }, plan, run });
  }
  return witnesses;
}

/** A branch's change begins on the branch, or where it left the default one. */
function startsOf(history: Commit[], { fork, commit }: Subject): string[] {
  const earlier = history.slice(1).map(({ id }) => id);
  const end = fork && fork !== commit ? earlier.indexOf(fork) : -1;
  return [...new Set([...earlier.slice(0, end < 0 ? undefined : end), ...(fork && fork !== commit ? [fork] : [])])];
}

/**
 * The commit may have any of the untracked files that no step changed, and may leave out the user's own edits. Undefined
 * if they cannot be compared.
 */
async function differencesFrom(git: Git, { code }: Run, tree: string): Promise<string[] | undefined> {
  const final = code?.final;
  const from = async (other: string): Promise<string[] | undefined> =>
    (await diffTrees(git, other, tree).catch(() => undefined))
      ?.filter(({ path, after }) => after || !final?.untouched.includes(path))
      .map(({ path }) => path);
  if (!final) return undefined;
  const ofAll = (final.reverted ? undefined : await from(final.checkpoint.tree)) ?? (await from(final.bareTree));
  const ofOwn = ofAll?.length && final.candidate ? await from(final.candidate) : undefined;
  return ofAll && ofOwn?.length && ofOwn.length < ofAll.length ? ofOwn : ofAll;
}
