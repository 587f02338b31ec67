// Fetching from the user's remote, and pushing to it. Their settings and hooks are in force, since LFS uploads from one.
import { listNames } from "../base/text.ts";
import { Git, GitError } from "./git.ts";

/** The one that the branch follows, or else `origin`, or else the only one. */
export async function remoteOf(git: Git, branch: string): Promise<{ name: string; url: string }> {
  const all = (await git.text(["remote"])).split("\n").filter(Boolean);
  const followed = await git.ask(["config", `branch.${branch}.remote`]);
  const name = [followed, "origin"].find((each) => each && all.includes(each)) ?? (all.length === 1 && all[0]);
  if (name) return { name, url: await git.text(["remote", "get-url", name]) };
  throw new GitError(
    all.length === 0
      ? "The repository has no remote. Add one with git remote add."
      : `${branch} follows none of the remotes ${listNames(all)}. Choose one with git branch --set-upstream-to.`,
  );
}

/** Gives the remote's tip of each of these branches that it has. */
export async function fetchBranches(git: Git, remote: string, branches: string[]): Promise<Map<string, string>> {
  const listing = await unprompted(git).text(["ls-remote", remote, ...branches.map((name) => `refs/heads/${name}`)]);
  const there = branches.filter((name) => listing.split("\n").some((line) => line.endsWith(`\trefs/heads/${name}`)));
  const copyOf = (name: string): string => `refs/remotes/${remote}/${name}`;
  const refspecs = there.map((name) => `+refs/heads/${name}:${copyOf(name)}`);
  if (there.length > 0)
    await unprompted(git).run(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", remote, ...refspecs]);
  const tips = new Map<string, string>();
  for (const name of there) tips.set(name, await git.text(["rev-parse", "--verify", copyOf(name)]));
  return tips;
}

export interface Push {
  branch: string;
  commit: string;
  /** The remote's tip, as it was fetched. The push fails if it has moved since. */
  replaces?: string;
  /** The ref of its record. */
  note?: string;
}

/** Stepgate's own hook reads the change's base from the note, so the two go in one push. */
export async function pushBranch(
  git: Git,
  remote: string,
  { branch, commit, replaces = "", note }: Push,
): Promise<void> {
  const options = ["--quiet", "--atomic", "--no-follow-tags", `--force-with-lease=refs/heads/${branch}:${replaces}`];
  const refspecs = [`${commit}:refs/heads/${branch}`, ...(note ? [`+${note}:${note}`] : [])];
  await unprompted(git).run(["push", ...options, remote, ...refspecs], { asUser: true });
}

/** Nobody may be at a terminal. */
function unprompted({ root, env }: Git): Git {
  return new Git(root, { ...env, GIT_TERMINAL_PROMPT: "0" });
}
