// A run remembers where its change was put. Whether the branch has it now is for Git to say.
import { LRUCache } from "lru-cache";
import { isSameMachine, type Self } from "../../engine/ownership.ts";
import type { Landing, Run } from "../../engine/run.ts";
import { commitNamed } from "../../git/changes.ts";
import { standInCommit } from "../../git/finding.ts";
import { type Git, GitError } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import { commitWithChange, rebasedCopyOf, type Span } from "../../git/rebase.ts";
import type { Settings } from "../../support/settings.ts";
import { witnessOf } from "../proof/witnesses.ts";
import { type Lineage, usersGit } from "./lineage.ts";

/** By the change's commit and the branch's tip, so no answer goes stale. */
const answers = new LRUCache<string, { commit?: string }>({ max: 5000 });

/**
 * Gives a function that brings a change's last outcome up to date: a reset undoes a landing, and a merged pull request is
 * one. It reads each branch once. The outcome stands if the branch or the repository is no longer there to ask.
 */
export function askingGit(settings: Settings, self: Self): (lineage: Lineage) => Promise<Lineage> {
  const tips = new Map<string, Promise<string>>();
  const outcomeOf = async ({ first, latest }: Lineage): Promise<Landing["last"]> => {
    const last = first.landing?.last;
    if (!last || !("commit" in last) || !isSameMachine(first.server, self)) return last;
    const [git, { onto, goal, at }] = [usersGit(first, settings), last];
    const branch = `${git.root}:${onto}`;
    const reading = tips.get(branch) ?? commitNamed(git, onto);
    tips.set(branch, reading);
    const tip = await reading;
    const question = `${last.commit} ${tip}`;
    const { commit } = answers.get(question) ?? { commit: await commitOn(git, tip, last.commit, latest) };
    answers.set(question, { commit });
    if (commit) return { kind: "landed", onto, commit, goal, at };
    if (last.kind === "pushed") return last;
    return {
      kind: "setAside",
      reason: `${onto} no longer has it. To land it again: stepgate ${goal} ${first.id}`,
      goal,
      at,
    };
  };
  return async (lineage) => {
    const { first } = lineage;
    const last = await outcomeOf(lineage).catch(() => first.landing?.last);
    return last ? { ...lineage, first: { ...first, landing: { ...first.landing, last } } } : lineage;
  };
}

/** The run's change as its checkpoints have it, whatever has become of its branch. */
export async function asItEnded(git: Git, run: Run): Promise<Span> {
  const { began: start, trees } = witnessOf(run).testimony;
  if (!start || !trees[0]) throw new GitError(`${run.id} has no checkpoint of its change.`);
  return { start, tip: await standInCommit(git, trees[0], start) };
}

/** The branch may have been rebased or squashed since it was given the commit. */
async function commitOn(git: Git, tip: string, given: string, run: Run): Promise<string | undefined> {
  if (await isAncestor(git, given, tip)) return given;
  return (await rebasedCopyOf(git, given, tip)) ?? commitWithChange(git, await asItEnded(git, run), tip);
}
