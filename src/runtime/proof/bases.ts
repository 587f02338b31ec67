// Where a change begins, and which commit's policy it is held to.
import { commitNamed, commitsUpTo, defaultBranchOf, forkOf, patchIdOf } from "../../git/changes.ts";
import type { Git } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import type { Suite } from "../../proof/suite.ts";
import type { Testimony } from "../../proof/testimony.ts";
import type { Settings } from "../../support/settings.ts";
import { isSuiteTrusted } from "../../workflow/trust.ts";

export const MOST_EARLIER = 50;

/** A commit and the branch that it is to join: the one that is named, or else the default one. */
export interface Parting {
  /** The latest commit that they share. It is the commit itself once the branch has that. */
  fork?: string;
  /** The fork, as in a pull request. If the named branch has the commit already, it is that branch's tip. */
  base?: string;
  /** Where the branch may be by now: here, and then on `origin`. */
  tips: string[];
}

export async function partingOf(git: Git, commit: string, name?: string): Promise<Parting> {
  const given = name && (await commitNamed(git, name));
  const refs = given ? [given] : ((await defaultBranchOf(git))?.refs ?? []);
  const fork = await forkOf(git, commit, refs);
  if (given) return { fork, base: fork && fork !== commit ? fork : given, tips: [given] };
  return { fork, base: fork, tips: refs.filter((ref) => /^refs\/(heads|remotes\/origin)\//.test(ref)) };
}

/** The user has trusted its tests, and the default branch has it. Any other commit may be a stranger's. */
export async function isUsersOwn(git: Git, commit: string, suite: Suite, settings: Settings): Promise<boolean> {
  return isSuiteTrusted(suite, settings) && (await partingOf(git, commit)).base === commit;
}

/**
 * The commit whose policy counts: the latest tip of the target branch that has `since` and lacks the change. So a change
 * cannot bring its own policy, nor escape a new one by beginning at an old commit.
 */
export async function rulingCommit(git: Git, { tips }: Parting, since: string, commit: string): Promise<string> {
  let ruling = since;
  for (const tip of tips)
    if (tip !== ruling && (await isAncestor(git, ruling, tip)) && !(await isAncestor(git, commit, tip))) ruling = tip;
  return ruling;
}

/** What a commit with the run's files was made on: where the run began, or else the ancestor from which it makes the run's patch. */
export async function startOfChange(
  git: Git,
  commit: string,
  { began, patches }: Testimony,
): Promise<string | undefined> {
  if (await isAncestor(git, began, commit)) return began;
  for (const { id } of began ? (await commitsUpTo(git, commit, MOST_EARLIER)).slice(1) : [])
    if (patches.includes((await patchIdOf(git, id, commit)) ?? "")) return id;
  return undefined;
}

/** Where `startOfChange` finds none, the commit's parent. */
export async function likelyStart(git: Git, commit: string, testimony: Testimony): Promise<string | undefined> {
  return (await startOfChange(git, commit, testimony)) ?? (testimony.began && parentOf(git, commit));
}

/**
 * The ancestor, at `floor` or after it, that differs from this commit by the run's change alone. Having the run's files is
 * not enough: a revert of later work has them too, and so does a squash with commits that no run made.
 */
export async function exactStart(
  git: Git,
  commit: string,
  floor: string,
  { began, patches, squashes = [] }: Testimony,
): Promise<{ start: string; isSquash: boolean } | undefined> {
  if (began === commit) return undefined;
  const earlier = (await commitsUpTo(git, commit, MOST_EARLIER, floor)).slice(1).map(({ id }) => id);
  const isAbove = (start: string): Promise<boolean> | true => start === floor || isAncestor(git, floor, start);
  const asItRan = began && (await isAncestor(git, began, commit)) && (await isAbove(began)) ? [began] : [];
  for (const start of new Set([...asItRan, ...earlier, floor])) {
    const patch = await patchIdOf(git, start, commit);
    if (patch && patches.includes(patch) && (await isAbove(start)))
      return { start, isSquash: squashes.includes(patch) };
  }
  // A commit that takes in only some of the user's untracked files matches none of the kept patches.
  return asItRan.map((start) => ({ start, isSquash: false }))[0];
}

export async function parentOf(git: Git, commit: string): Promise<string | undefined> {
  return (await commitsUpTo(git, commit, 2))[1]?.id;
}
