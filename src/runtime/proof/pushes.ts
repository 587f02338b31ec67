// What a push must prove.
import { parseJson, valueAt } from "../../base/parse-json.ts";
import { commitNamed, defaultBranchOf, forkOf } from "../../git/changes.ts";
import type { Git } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import { fetchNotes, noteRefOf, readNote } from "../../git/notes.ts";
import { CommandFailed } from "../../support/errors.ts";
import type { Proof } from "../../view/proof.ts";
import type { Bench } from "./labs.ts";
import { attachRecord } from "./notes.ts";
import { prove, proveEach } from "./prove.ts";
import { witnessesIn } from "./sources.ts";
import type { Witness, WitnessSource } from "./witnesses.ts";

/** One line of what Git tells a pre-push hook. A commit is undefined where there is none, as for a deletion. */
export interface Update {
  ref: string;
  commit?: string;
  theirs?: string;
}

interface Push {
  remote: string;
  updates: Update[];
}

export interface Verdict {
  refused: { branch: string; proof: Proof }[];
  /** The refs of the records that must go with the push. */
  notes: string[];
}

export function updatesIn(text: string): Update[] {
  const commitOf = (id = ""): string | undefined => (/^0*$/.test(id) ? undefined : id);
  return text
    .split(/\r?\n/)
    .filter(Boolean)
    .map((line) => line.split(" ").slice(-3))
    .map(([commit, ref = "", theirs]) => ({ ref, commit: commitOf(commit), theirs: commitOf(theirs) }));
}

/** A push may rest on a teammate's runs. Only one that would be refused pays for fetching their records. */
export async function judgePush(git: Git, push: Push, source: WitnessSource, bench: Bench): Promise<Verdict> {
  const verdict = await judgeUpdates(git, push, source, bench);
  if (verdict.refused.length === 0) return verdict;
  const here = new Set(source.summaries.map(({ run_id }) => run_id));
  const notes = await fetchNotes(git, push.remote).catch(() => []);
  const theirs = notes.flatMap(recordsIn).filter(({ testimony }) => !here.has(testimony.run_id));
  if (theirs.length === 0) return verdict;
  return judgeUpdates(git, push, { ...source, others: [...source.others, ...theirs] }, bench);
}

/** A note that cannot be read, as from a later release, is no reason to stop another branch. */
function recordsIn(note: string): Witness[] {
  try {
    return witnessesIn(note).others;
  } catch {
    return [];
  }
}

async function judgeUpdates(
  git: Git,
  { remote, updates }: Push,
  source: WitnessSource,
  bench: Bench,
): Promise<Verdict> {
  const main = await defaultBranchOf(git);
  const published = [remote, "origin"]
    .map((name) => `refs/remotes/${name}/${main?.name}`)
    .filter((ref) => main?.refs.includes(ref));
  const verdict: Verdict = { refused: [], notes: [] };
  for (const { ref, commit, theirs } of updates) {
    const [, branch] = /^refs\/heads\/(.+)/.exec(ref) ?? [];
    if (!branch || !commit) continue;
    if (branch === main?.name) {
      const since = await forkOf(git, commit, [...(theirs ? [await fetched(git, theirs, branch)] : []), ...published]);
      // The first push of a repository has no base, and its first commit can have no proof.
      if (!since && theirs) throw new CommandFailed(`This push would replace the whole history of ${branch}.`);
      const proof =
        since && (await proveEach(git, { commit, since, source }, bench)).find(({ gaps }) => gaps.length > 0);
      if (proof) verdict.refused.push({ branch, proof });
    } else if ((await forkOf(git, commit, published)) !== commit) {
      const hasNote = updates.some((update) => update.commit && update.ref === noteRefOf(commit));
      const base = (hasNote ? await baseInNote(git, commit) : undefined) ?? published[0];
      const proof = await prove(git, { commit, base, source }, bench);
      if (proof.gaps.length > 0) verdict.refused.push({ branch, proof });
      else if (!hasNote) verdict.notes.push(...[(await attachRecord(git, proof, bench.settings)) ?? []].flat());
    }
  }
  return verdict;
}

function fetched(git: Git, commit: string, branch: string): Promise<string> {
  return commitNamed(git, commit).catch(() => {
    throw new CommandFailed(`The remote's ${branch} has commits that this clone lacks. Run git pull --rebase first.`);
  });
}

/** Whoever pushes the note too knows which branch the change is for. */
async function baseInNote(git: Git, commit: string): Promise<string | undefined> {
  const base = valueAt(parseJson((await readNote(git, commit))?.split("\n")[0] ?? ""), ["base"]);
  return typeof base === "string" && /^\w+$/.test(base) && (await isAncestor(git, base, commit)) ? base : undefined;
}
