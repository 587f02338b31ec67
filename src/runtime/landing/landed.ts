// A run remembers where its change was put. Whether the branch has it now is for Git to say.
import { LRUCache } from "lru-cache";
import { isSameMachine, type Self } from "../../engine/ownership.ts";
import type { Landing, Run } from "../../engine/run.ts";
import { commitsUpTo, forkOf } from "../../git/changes.ts";
import type { Git } from "../../git/git.ts";
import { commitWithChange, rebasedCopiesOf } from "../../git/rebase.ts";
import type { Settings } from "../../support/settings.ts";
import { type Lineage, usersGit } from "./lineage.ts";

/** A change among so many of a branch's latest commits needs no start of Git of its own. */
const RECENT_COMMITS = 1000;

type Placed = Extract<Landing["last"], { commit: string }>;

/** By the change's commit and the branch's tip, so no answer goes stale. */
const answers = new LRUCache<string, { commit?: string }>({ max: 5000 });

/**
 * Gives a function that brings a change's last outcome up to date: a reset undoes a landing, and a merged pull request is
 * one. It reads each branch once. The outcome stands if the branch or the repository is no longer there to ask.
 */
export function askingGit(settings: Settings, self: Self): (lineage: Lineage) => Promise<Lineage> {
  const histories = new Map<string, Promise<string[]>>();
  const outcomeOf = async ({ first, runs }: Lineage): Promise<Landing["last"]> => {
    const last = first.landing?.last;
    if (!last || !("commit" in last) || !isSameMachine(first.server, self)) return last;
    const [git, { onto, goal, at }] = [usersGit(first, settings), last];
    const branch = `${git.root}:${onto}`;
    const reading =
      histories.get(branch) ?? commitsUpTo(git, onto, RECENT_COMMITS).then((all) => all.map(({ id }) => id));
    histories.set(branch, reading);
    const recent = await reading;
    if (recent.includes(last.commit)) return { kind: "landed", onto, commit: last.commit, goal, at };
    const tip = recent[0] as string;
    const question = `${last.commit} ${tip}`;
    const { commit } = answers.get(question) ?? { commit: await commitOn(git, tip, last, runs) };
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

/** The branch may have been rebased or squashed since it was given the commit. */
async function commitOn(
  git: Git,
  tip: string,
  { kind, commit: given }: Placed,
  runs: Run[],
): Promise<string | undefined> {
  const start = await forkOf(git, given, [tip]);
  if (start === given) return given;
  // Git has since pruned the commit, so only the record can say.
  if (!start) return kind === "landed" ? given : undefined;
  const own = (await commitsUpTo(git, given, RECENT_COMMITS, start)).flatMap(({ id, run }) =>
    id === given || runs.some((each) => each.id === run) ? id : [],
  );
  const copies = await rebasedCopiesOf(git, own, { start, tip });
  return copies.every(Boolean) ? copies[0] : commitWithChange(git, { start, tip: given }, tip);
}
