// Moves one of the user's branches forward, with the files of a checkout that has it. Only one process may do so at a time.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../base/parse-json.ts";
import { listNames } from "../base/text.ts";
import type { Change } from "../proof/chain.ts";
import { statOf } from "./disk.ts";
import { diffTrees, MODE } from "./entries.ts";
import { Git, GitError } from "./git.ts";
import { headOf, isAncestor, operationUnderWay, tipOf } from "./head.ts";
import { commonFolderOf, gitFolderOf } from "./repository.ts";
import { checkoutOf, uncommittedIn } from "./worktrees.ts";

/** Git takes its locks as the move begins, so a lock from further away in time belongs to another command. */
const LOCKED_WITHIN_MS = 60_000;
const AS_PLAIN_MERGE = ["merge.autoStash=false", "maintenance.auto=false", "merge.verifySignatures=false"];

export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** Written before a move and removed after it, so that the next process can undo a move that was killed. */
interface Intent extends Move {
  checkout?: string;
  at: number;
}

/** False if the branch is no longer at `from`. Throws a `GitError`, and moves nothing, if the user's work is in the way. */
export async function fastForward(git: Git, move: Move, why: string): Promise<boolean> {
  const { branch, from, to } = move;
  const checkout = await checkoutOf(git, branch);
  const there = new Git(checkout ?? git.root, { ...git.env, GIT_REFLOG_ACTION: why });
  if ((await tipOf(git, branch)) !== from) return false;
  if (checkout) await refuseWorkInTheWay(there, move);
  writeFileSync(intentFileOf(git), JSON.stringify({ ...move, checkout, at: Date.now() } satisfies Intent), {
    flush: true,
  });
  try {
    if (checkout && (await headOf(there)).branch !== branch) return false;
    await (checkout
      ? mergeForward(there, branch, to)
      : there.run(["update-ref", "-m", why, `refs/heads/${branch}`, to, from]));
  } catch (error) {
    const now = await tipOf(git, branch);
    if (now !== from) return now === to;
    await undoFiles(git, { ...move, checkout });
    throw error;
  } finally {
    rmSync(intentFileOf(git), { force: true });
  }
  if (await isAncestor(git, to, `refs/heads/${branch}`)) return true;
  throw new GitError(
    `${checkout} was switched to another branch just as ${branch} was to move, so that one has moved instead, from ${from.slice(0, 12)}.`,
  );
}

/** `git` is at the checkout that has the branch. The user's merge settings are overridden, so it only fast-forwards. */
export function mergeForward(git: Git, branch: string, to: string): Promise<unknown> {
  const settings = [...AS_PLAIN_MERGE, `branch.${branch}.mergeOptions=`].flatMap((setting) => ["-c", setting]);
  return git.run([...settings, "merge", "--ff-only", "--no-overwrite-ignore", "--quiet", to]);
}

/** Puts back whatever a fast-forward that was killed has left half done. The Git process of that move must have ended. */
export async function recoverFastForward(git: Git): Promise<void> {
  if (!existsSync(intentFileOf(git))) return;
  const intent = parseJson(readFileSync(intentFileOf(git), "utf8")) as Intent | undefined;
  if (intent) {
    const { branch, from, at } = intent;
    const checkout = intent.checkout && existsSync(intent.checkout) ? intent.checkout : undefined;
    const locked = [
      join(commonFolderOf(git.root) as string, "refs", "heads", branch),
      ...(checkout ? ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitFolderOf(checkout), name)) : []),
    ];
    for (const lock of locked.map((file) => `${file}.lock`))
      if (Math.abs((statOf("", lock)?.mtimeMs ?? 0) - at) < LOCKED_WITHIN_MS) rmSync(lock);
    if ((await tipOf(git, branch)) === from && (await checkoutOf(git, branch)) === checkout)
      await undoFiles(git, { ...intent, checkout });
  }
  rmSync(intentFileOf(git));
}

/** Stricter than Git, which would restore a file that the user has deleted. Only files that were clean are safe to undo later. */
async function refuseWorkInTheWay(git: Git, { from, to }: Move): Promise<void> {
  const operation = await operationUnderWay(git);
  if (operation) throw new GitError(operation);
  const uncommitted = new Set(await uncommittedIn(git));
  const isInTheWay = ({ path, before }: Change): boolean =>
    before ? uncommitted.has(path) : statOf(git.root, path)?.isDirectory() === false;
  const paths = (await diffTrees(git, from, to)).filter(isInTheWay).map(({ path }) => path);
  if (paths.length > 0)
    throw new GitError(`Your uncommitted work in ${git.root} is in the way: ${listNames(paths)}. Commit or stash it.`);
}

/** Restores only the files that Git had deleted, written or half written. Any other content may be the user's later edit. */
async function undoFiles({ env }: Git, { checkout, from, to }: Omit<Intent, "at">): Promise<void> {
  if (!checkout) return;
  const git = new Git(checkout, env);
  const isGits = async ({ path, after }: Change): Promise<boolean> => {
    const stats = statOf(checkout, path);
    if (!stats?.isFile()) return !stats || (stats.isSymbolicLink() && after?.mode === MODE.link);
    const whole = after && (await git.run(["cat-file", "--filters", `--path=${path}`, after.id]).catch(() => {}));
    const written = readFileSync(join(checkout, path));
    return written.equals(whole?.subarray(0, written.length) ?? Buffer.alloc(0));
  };
  const changes: Change[] = [];
  for (const change of await diffTrees(git, from, to)) if (await isGits(change)) changes.push(change);
  if (changes.length === 0) return;
  const paths = changes.map(({ path }) => path);
  await git.fields(["reset", "--quiet", from, "--pathspec-from-file=-", "--pathspec-file-nul"], paths);
  for (const path of paths) rmSync(join(checkout, path), { force: true });
  const kept = changes.flatMap(({ path, before }) => (before ? path : []));
  await git.fields(["checkout-index", "--force", "--index", "-z", "--stdin"], kept);
}

function intentFileOf({ root }: Git): string {
  return join(commonFolderOf(root) as string, "stepgate-fast-forward.json");
}
