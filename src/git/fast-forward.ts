// Moves one of the user's branches forward, with the files of a checkout that has it. Only one process may do so at a time.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../base/parse-json.ts";
import { listNames } from "../base/text.ts";
import type { Change } from "../proof/chain.ts";
import { statOf } from "./disk.ts";
import { diffTrees, MODE, pathsBetween } from "./entries.ts";
import { Git, GitError } from "./git.ts";
import { headOf, isAncestor, operationUnderWay, tipOf } from "./head.ts";
import { commonFolderOf, gitFolderOf } from "./repository.ts";
import { checkoutOf, uncommittedIn } from "./worktrees.ts";

/** A lock or a part of a file from further away in time than this was not left by the move. */
const MOVES_WITHIN_MS = 60_000;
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
  if (checkout && (await headOf(there)).branch !== branch) return false;
  const intent: Intent = { ...move, checkout, at: Date.now() };
  writeFileSync(intentFileOf(git), JSON.stringify(intent), { flush: true });
  try {
    await (checkout
      ? mergeForward(there, branch, to)
      : there.run(["update-ref", "-m", why, `refs/heads/${branch}`, to, from]));
  } catch (error) {
    await undoFiles(git, intent);
    rmSync(intentFileOf(git));
    const now = await tipOf(git, branch);
    if (now !== from) return now === to;
    throw error;
  }
  rmSync(intentFileOf(git));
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
    const checkout = intent.checkout && existsSync(intent.checkout) ? intent.checkout : undefined;
    const locked = [
      join(commonFolderOf(git.root) as string, "refs", "heads", intent.branch),
      ...(checkout ? ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitFolderOf(checkout), name)) : []),
    ];
    for (const lock of locked.map((file) => `${file}.lock`)) if (wasWrittenDuring(intent, lock)) rmSync(lock);
    await undoFiles(git, { ...intent, checkout });
  }
  rmSync(intentFileOf(git));
}

/** Stricter than Git, which would restore a file that the user has deleted. Only files that were clean are safe to undo later. */
async function refuseWorkInTheWay(git: Git, move: Move): Promise<void> {
  const operation = await operationUnderWay(git);
  if (operation) throw new GitError(operation);
  const paths = (await changesToUncleanFiles(git, move)).map(({ path }) => path);
  if (paths.length > 0)
    throw new GitError(`Your uncommitted work in ${git.root} is in the way: ${listNames(paths)}. Commit or stash it.`);
}

async function changesToUncleanFiles(git: Git, { from, to }: Move): Promise<Change[]> {
  const uncommitted = new Set(await uncommittedIn(git));
  // Git lists neither an ignored file nor the files of an untracked folder.
  const isUnclean = ({ path, before }: Change): boolean =>
    uncommitted.has(path) || (!before && statOf(git.root, path)?.isDirectory() === false);
  return (await diffTrees(git, from, to)).filter(isUnclean);
}

/** Puts back the files of a move that did not reach its branch. What the user has edited or committed since then stays. */
async function undoFiles({ env }: Git, intent: Intent): Promise<void> {
  if (!intent.checkout) return;
  const git = new Git(intent.checkout, env);
  const head = (await headOf(git)).commit;
  const hasMoved = await isAncestor(git, intent.to, `refs/heads/${intent.branch}`);
  // A merge of the user's own may have written the very same files.
  if (!head || hasMoved || (await operationUnderWay(git))) return;
  const committed = await pathsBetween(git, intent.from, head);
  const changes: Change[] = [];
  for (const change of await changesToUncleanFiles(git, intent))
    if (!committed.has(change.path) && (await wasLeftBy(git, intent, change))) changes.push(change);
  if (changes.length === 0) return;
  const paths = changes.map(({ path }) => path);
  await git.fields(["reset", "--quiet", head, "--pathspec-from-file=-", "--pathspec-file-nul"], paths);
  for (const path of paths) rmSync(join(git.root, path), { force: true });
  const kept = changes.flatMap(({ path, before }) => (before ? path : []));
  await git.fields(["checkout-index", "--force", "--index", "-z", "--stdin"], kept);
}

/** Whether the file is as Git leaves it on the way: deleted, half written or written. */
async function wasLeftBy(git: Git, intent: Intent, { path, after }: Change): Promise<boolean> {
  const stats = statOf(git.root, path);
  if (!stats?.isFile()) return !stats || (stats.isSymbolicLink() && after?.mode === MODE.link);
  const whole = after && (await git.run(["cat-file", "--filters", `--path=${path}`, after.id]).catch(() => {}));
  const file = join(git.root, path);
  const written = readFileSync(file);
  const expected = wasWrittenDuring(intent, file) ? whole?.subarray(0, written.length) : whole;
  return written.equals(expected ?? Buffer.alloc(0));
}

function wasWrittenDuring({ at }: Intent, file: string): boolean {
  return Math.abs((statOf("", file)?.mtimeMs ?? 0) - at) < MOVES_WITHIN_MS;
}

function intentFileOf({ root }: Git): string {
  return join(commonFolderOf(root) as string, "stepgate-fast-forward.json");
}
