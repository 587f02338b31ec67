// What an agent has done with the refs of a run's clone.
import type { Git } from "./git.ts";
import { broughtRefs } from "./run-clone.ts";

/** Where the agent's own commits begin: the latest first-parent ancestor of `head` that is in `tip` or in a ref of the user's. */
export async function leftFrom(users: Git, head: string, tip: string): Promise<string | undefined> {
  const others = ["--not", tip, "--branches", "--remotes", "--tags"];
  const count = await users.text(["rev-list", "--first-parent", "--count", head, ...others]);
  return users.ask(["rev-parse", "--verify", `${head}~${count}`]);
}

/** If an amend or a reset has dropped `base` from the branch, the ancestor of `base` that is left. Undefined after a rebase. */
export async function wentBackTo(git: Git, branch: string, base: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const fork = await git.ask(["merge-base", base, ref]);
  if (!fork || fork === base) return undefined;
  const count = (...others: string[]): Promise<string> =>
    git.text(["rev-list", "--count", ref, "--not", base, ...others]);
  return (await count()) === (await count(`--exclude=${branch}`, "--branches", "--remotes")) ? fork : undefined;
}

/** Moves the branch to a commit, and checks it out there with nothing staged. No file is touched. */
export async function standOn(git: Git, branch: string, commit: string): Promise<void> {
  const why = ["-m", "checkout: the run's branch"];
  await git.run(["update-ref", ...why, `refs/heads/${branch}`, commit]);
  await git.run(["symbolic-ref", ...why, "HEAD", `refs/heads/${branch}`]);
  await git.run(["reset", "--quiet"]);
}

/** The refs whose commits would be lost with this repository, since they are not in `users`, in `kept` or on a remote. */
export async function refsWithOwnCommits(git: Git, users: Git | undefined, kept: string[]): Promise<string[]> {
  const tipsIn = async (each: Git): Promise<string[][]> => {
    const refs = ["refs/heads", "refs/remotes", "refs/tags", "refs/stash"];
    const listing = await each.text(["for-each-ref", "--format=%(objectname) %(refname)", ...refs]);
    const lines = [...listing.split("\n").filter(Boolean), `${await each.text(["rev-parse", "HEAD"])} HEAD`];
    return lines.map((line) => line.split(" "));
  };
  const theirs = users ? (await tipsIn(users)).map(([id]) => id) : [];
  const safe = new Set([...kept, ...broughtRefs(git.root).values(), ...theirs]);
  const input = Array.from(safe, (id) => `^${id}\n`).join("");
  const names: string[] = [];
  for (const [id = "", name = ""] of await tipsIn(git)) {
    if (safe.has(id) || name.startsWith("refs/remotes/")) continue;
    if (await git.text(["rev-list", "--ignore-missing", "-n", "1", "--stdin", id, "--not", "--remotes"], { input }))
      names.push(name.replace(/^refs\/(\w+\/)?/, ""));
  }
  return names;
}
