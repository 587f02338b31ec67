// Where a change begins, and whether two commits make the same one.

import { createHash } from "node:crypto";
import { quote } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import { emptyTree } from "./entries.ts";
import { type Git, GitError } from "./git.ts";

export interface DefaultBranch {
  name: string;
  /** The local branch and those of the remotes. */
  refs: string[];
}

export async function defaultBranchOf(git: Git): Promise<DefaultBranch | undefined> {
  const [listing, configured] = await Promise.all([
    git.text(["for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"]),
    git.ask(["config", "init.defaultBranch"]),
  ]);
  const nameIn = (ref = ""): string => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
  const refs = listing.split("\n").map((line) => line.split(" "));
  const ofOrigin = refs.find(([ref]) => ref === "refs/remotes/origin/HEAD")?.[1];
  for (const name of [nameIn(ofOrigin), "main", "master", configured, "trunk"]) {
    const found = refs.flatMap(([ref = ""]) => (nameIn(ref) === name ? ref : []));
    if (name && found.length > 0) return { name, refs: found };
  }
  return undefined;
}

/** The latest ancestor that `commit` shares with any of `others`. */
export function forkOf(git: Git, commit: string, others: string[] = []): Promise<string | undefined> {
  return others.length > 0 ? git.ask(["merge-base", commit, ...others]) : Promise.resolve(undefined);
}

/** For a merge of `base` and a branch, gives that branch's change. Undefined if the merge altered the change, or is no such merge. */
export async function workMergedWith(
  git: Git,
  commit: string,
  base: string,
): Promise<{ start: string; tip: string; patch: string } | undefined> {
  const parents = (await git.text(["rev-parse", `${commit}^@`])).split("\n");
  const tip = parents.length === 2 && parents.includes(base) ? parents.find((each) => each !== base) : undefined;
  const start = tip && (await forkOf(git, tip, [base]));
  const patch = start && (await patchIdOf(git, start, tip));
  return patch && patch === (await patchIdOf(git, base, commit)) ? { start, tip, patch } : undefined;
}

export function commitNamed(git: Git, name: string): Promise<string> {
  return git.text(["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`]).catch((error) => {
    throw new GitError(`Cannot find the commit ${quote(name)}. ${messageOf(error)}`);
  });
}

/** Empty if the name is not that of a ref. */
export function refNamed(git: Git, name: string): Promise<string> {
  return git.text(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name]);
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(["rev-parse", "--verify", "--end-of-options", `${commit}^{tree}`]);
}

/** A repository may have no commit yet. `like` is any id, since their length varies. */
export async function treeOrEmpty(git: Git, commit: string | undefined, like: string): Promise<string> {
  return commit ? treeOf(git, commit) : emptyTree(like);
}

export interface Commit {
  id: string;
  subject: string;
  /** The run that its trailer names. */
  run?: string;
}

/** Latest first, along first parents. */
export async function commitsUpTo(git: Git, commit: string, most: number, after?: string): Promise<Commit[]> {
  const format = "--format=%H%n%s%n%(trailers:key=Stepgate-Run,valueonly)";
  const range = [commit, ...(after ? [`^${after}`] : []), "--"];
  const entries = await git.fields(["log", "-z", "--first-parent", format, "-n", String(most), ...range]);
  return entries.map((entry) => {
    const [id = "", subject = "", run] = entry.split("\n");
    return { id, subject, run: run || undefined };
  });
}

/**
 * An id of a change that survives a rebase without conflicts. Undefined if nothing changed. `git patch-id` would not do,
 * since it ignores indentation. One line of context ties each edit to its place, and a clean rebase keeps that line.
 */
export async function patchIdOf(git: Git, from: string, to: string): Promise<string | undefined> {
  const options = ["-r", "-p", "-U1", "--text", "--no-renames", "--ignore-submodules=none"];
  const patch = (await git.run(["diff-tree", ...options, from, to])).toString("latin1");
  const lines = patch.split("\n").filter((line) => !/^(index|@@) /.test(line));
  return patch ? createHash("sha256").update(lines.join("\n"), "latin1").digest("hex") : undefined;
}
