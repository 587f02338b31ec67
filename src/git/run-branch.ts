// A run's branch in the user's repository. The run commits in its clone, and this branch is moved to match.
import { mergeForward } from "./fast-forward.ts";
import { Git, GitError } from "./git.ts";
import { isAncestor } from "./head.ts";
import { freeRefs } from "./locks.ts";
import { pinsOf } from "./pins.ts";
import { checkoutOf } from "./worktrees.ts";

const WHY = "stepgate: the run's branch";

export interface RunBranch {
  run: string;
  branch: string;
}

interface BranchTips {
  tip?: string;
  /** Where the run last left it. */
  published?: string;
  /** The latest commit that somebody else put on it, which no move may drop. Undefined if all its commits are the run's. */
  found?: string;
}

/** Gives a function that turns a wanted name into a free one. It never gives the same name twice. */
export async function branchNamer(git: Git): Promise<(wanted: string) => string> {
  const listing = await git.text(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]);
  // A ref is a file, so its name cannot be a folder too, and some file systems ignore case.
  const [files, folders] = [new Set<string>(), new Set<string>()];
  const above = (name: string): string[] => Array.from(name.matchAll(/\//g), ({ index }) => name.slice(0, index));
  const take = (name: string): void => {
    files.add(name);
    for (const folder of above(name)) folders.add(folder);
  };
  for (const name of listing.toLowerCase().split("\n")) take(name);
  return (wanted) => {
    const stem = above(wanted.toLowerCase()).some((folder) => files.has(folder)) ? wanted.replaceAll("/", "-") : wanted;
    let name = stem;
    for (let count = 2; files.has(name.toLowerCase()) || folders.has(name.toLowerCase()); count++)
      name = `${stem}-${count}`;
    take(name.toLowerCase());
    return name;
  };
}

export async function branchTipsOf(users: Git, own: RunBranch): Promise<BranchTips> {
  const names = refsOf(own);
  const listing = await users.text(["for-each-ref", "--format=%(refname) %(objectname)", ...Object.values(names)]);
  const ids = new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
  const [tip, published] = [ids.get(names.tip), ids.get(names.published)];
  return { tip, published, found: tip && tip !== published ? tip : ids.get(names.found) };
}

/** Throws a `GitError`, and moves nothing, if that would drop somebody's commits or touch their uncommitted work. */
export async function publishBranch(users: Git, own: RunBranch, commit: string): Promise<void> {
  const [{ tip, published, found }, names] = [await branchTipsOf(users, own), refsOf(own)];
  if (tip === commit && published === commit) return;
  if (tip && found && !(await isAncestor(users, found, commit)))
    throw new GitError(
      `Somebody else has put commits on ${own.branch}, which conflict with the run's work. Run \`git merge ${found}\` in the run's folder and settle that, or rename their branch.`,
    );
  await freeRefs(users, Object.values(names));
  const update = (...lines: string[]): Promise<unknown> =>
    users.run(["-c", "core.logAllRefUpdates=true", "update-ref", "-m", WHY, "--stdin"], {
      input: `${lines.join("\n")}\n`,
    });
  const noteIt = `update ${names.published} ${commit}`;
  if (!tip) return void (await update(noteIt, `create ${names.tip} ${commit}`));
  // Recorded before the move. Otherwise, after a kill, somebody else's commits would look like the run's.
  if (found === tip) await update(`update ${names.found} ${tip}`);
  const checkout = tip !== commit && (await checkoutOf(users, own.branch));
  if (checkout)
    await mergeForward(new Git(checkout, users.env), own.branch, commit).catch((error) => {
      throw new GitError(
        `${own.branch} is checked out in ${checkout}, where it cannot be moved forward. ${error.message}`,
      );
    });
  else if (tip !== commit) await update(`update ${names.tip} ${commit} ${tip}`);
  await update(noteIt);
}

/** Deletes the branch, if the run made it, it is still at `base`, and nobody has it checked out. */
export async function withdrawBranch(users: Git, own: RunBranch, base: string): Promise<void> {
  const { tip, found } = await branchTipsOf(users, own);
  if (tip === base && !found && !(await checkoutOf(users, own.branch)))
    await users.run(["update-ref", "-d", refsOf(own).tip, base]);
}

/** For a change that was rebased. The branch stays where it is if it has moved since, or is checked out. */
export async function replaceTip(users: Git, branch: string, from: string, to: string): Promise<void> {
  const isInUse = await checkoutOf(users, branch).catch(() => true);
  if (!isInUse) await users.ask(["update-ref", "-m", "stepgate: rebased", `refs/heads/${branch}`, to, from]);
}

function refsOf({ run, branch }: RunBranch): Record<keyof BranchTips, string> {
  return { tip: `refs/heads/${branch}`, published: `${pinsOf(run)}published`, found: `${pinsOf(run)}found` };
}
