// Fetching from the user's remote, and pushing to it. A push runs the user's hooks, since LFS uploads in one.
import { listNames } from "../base/text.ts";
import { Git, GitError } from "./git.ts";

const ON_HOST = /^(?:\w+:\/\/[^/]+\/|[^/:]{2,}:)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

export interface Remote {
  name: string;
  /** As `OWNER/NAME`, if it is on a host. */
  repository?: string;
}

/** The remote that has the branch, and the one that the user pushes to, which may be their fork. */
export async function remotesOf(git: Git, branch: string): Promise<{ upstream: Remote; own: Remote }> {
  const all = (await git.text(["remote"])).split("\n").filter(Boolean);
  const named = async (...keys: string[]): Promise<string | undefined> =>
    (await Promise.all(keys.map((key) => git.ask(["config", key])))).find((name) => name && all.includes(name));
  const upstream =
    (await named(`branch.${branch}.remote`)) ?? all.find((name) => name === "origin" || all.length === 1);
  if (!upstream)
    throw new GitError(
      all.length === 0
        ? "The repository has no remote. Add one with git remote add."
        : `${branch} follows none of the remotes ${listNames(all)}. Choose one with git branch --set-upstream-to.`,
    );
  const own = (await named(`branch.${branch}.pushRemote`, "remote.pushDefault")) ?? upstream;
  const described = async (name: string): Promise<Remote> => ({
    name,
    repository: ON_HOST.exec((await git.ask(["config", `remote.${name}.url`])) ?? "")?.[1],
  });
  return { upstream: await described(upstream), own: await described(own) };
}

/** The refs of a branch, here and as it was last fetched from each remote. */
export async function copiesOf(git: Git, branch: string): Promise<string[]> {
  const patterns = [`refs/heads/${branch}`, `refs/remotes/*/${branch}`];
  return (await git.text(["for-each-ref", "--format=%(refname)", ...patterns])).split("\n").filter(Boolean);
}

/** Gives its tip, or undefined if the remote has no such branch. */
export async function fetchBranch(git: Git, remote: string, branch: string): Promise<string | undefined> {
  const [ref, copy] = [`refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`];
  if (!(await unprompted(git).text(["ls-remote", remote, ref]))) return undefined;
  await unprompted(git).run(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", remote, `+${ref}:${copy}`]);
  return git.text(["rev-parse", "--verify", copy]);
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
