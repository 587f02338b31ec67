// What a commit is judged against: its base, the policy that it falls under, and the commits that it rests on.
import { forkOf, treeOf } from "../../git/changes.ts";
import type { Git } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import type { Gap } from "../../proof/gaps.ts";
import { exactStart, likelyStart, type Parting, parentOf, rulingCommit } from "./bases.ts";
import { NO_RULES, type Rules, rulesOver } from "./policies.ts";
import type { Match } from "./witnesses.ts";

/** A commit on its way to a branch. */
export interface Joining {
  git: Git;
  commit: string;
  parting: Parting;
  /** The branch that it is to join was named. */
  isNamed: boolean;
  /** Only its last change is judged, against the commit that this was made on. */
  isLastOnly: boolean;
}

export interface Ground {
  base?: string;
  /** The commit that the change was made on. */
  start?: string;
  /** The commit that the rules were read from. */
  ruling?: string;
  rules: Rules;
  /** The commits that need proofs of their own. */
  rests: string[];
  /** The commit also takes in those that the run began on. */
  isSquash?: boolean;
}

export async function groundOfRun(joining: Joining, match: Match): Promise<Ground | Gap> {
  const [{ git, commit, parting, isNamed, isLastOnly }, { testimony }] = [joining, match];
  const start = match.start ?? (await likelyStart(git, commit, testimony));
  // Once the default branch has the commit, only the run knows where its branch forked.
  const recorded = !match.start && (await isAncestor(git, testimony.base, start)) ? testimony.base : start;
  const fork = parting.fork === commit ? undefined : parting.fork;
  const loose = { base: isNamed ? parting.base : (fork ?? recorded), start, rests: [] };
  const lowest = fork ?? (recorded === commit ? await parentOf(git, commit) : recorded);
  if (!lowest) return { ...loose, rules: NO_RULES };

  if (isLastOnly) {
    const exact = await exactStart(git, commit, lowest, testimony);
    if (!exact) return { kind: "moreThanRun", base: lowest };
    return groundOn(exact.start, exact, exact.start, await rulesOver(git, exact.start, exact.start, commit));
  }
  const ruling = await rulingCommit(git, parting, lowest, commit);
  const base = fork ?? (await forkOf(git, commit, [ruling])) ?? lowest;
  const rules = await rulesOver(git, ruling, base, commit);
  if (rules.policies.length === 0) return { ...loose, rules };
  const exact = await exactStart(git, commit, base, testimony);
  return exact ? groundOn(base, exact, ruling, rules) : { kind: "moreThanRun", base };

  async function groundOn(
    base: string,
    { start, isSquash }: { start: string; isSquash: boolean },
    ruling: string,
    rules: Rules,
  ): Promise<Ground> {
    const { began } = testimony;
    const before = start !== base && (await treeOf(git, start)) !== (await treeOf(git, base)) ? [start] : [];
    const squashed = isSquash && began && !(await isAncestor(git, began, ruling)) ? [began] : [];
    return { base, start, ruling, rules, rests: [...before, ...squashed], isSquash };
  }
}

/** The ground of the whole change. If that is not exempt, it is the ground of the last commit, whose parent then needs a proof. */
export async function groundOfExemption(joining: Joining): Promise<Ground> {
  const { git, commit, parting, isLastOnly } = joining;
  const [{ fork }, parent] = [parting, await parentOf(git, commit)];
  const isAfterFork = await isAncestor(git, fork, parent);
  const base = !fork || fork === commit || (isLastOnly && isAfterFork) ? parent : fork;
  if (!base) return { rules: NO_RULES, rests: [] };
  const ruling = isLastOnly ? base : await rulingCommit(git, parting, base, commit);
  const whole = await rulesWithoutRun(joining, ruling, base);
  if (whole.exempt || whole.policies.length === 0 || !parent || parent === base || !isAfterFork)
    return { base, start: base, ruling, rules: whole, rests: [] };
  return { base, start: parent, ruling, rules: await rulesWithoutRun(joining, ruling, parent), rests: [parent] };
}

/** With no run to speak for it, a change must not rest on a policy that only this clone has. */
async function rulesWithoutRun({ git, commit, parting }: Joining, ruling: string, from: string): Promise<Rules> {
  const rules = await rulesOver(git, ruling, from, commit);
  const shared = parting.tips.find((tip) => tip.startsWith("refs/remotes/"));
  if (!rules.exempt || !shared || (await isAncestor(git, commit, shared))) return rules;
  const theirs = await rulesOver(git, shared, from, commit);
  return theirs.policies.length > 0 ? theirs : rules;
}
