// Moves one of the user's branches forward, with the files of a checkout that has it. Only one process may do so at a time.
import { existsSync, readFileSync, readlinkSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { parseJson } from "../base/parse-json.ts";
import { listNames } from "../base/text.ts";
import type { Change } from "../proof/chain.ts";
import { blockerAbove, fileAt, removeEmptyAbove, statOf } from "./disk.ts";
import { diffTrees, pathsBetween, readBlob } from "./entries.ts";
import { Git, GitError } from "./git.ts";
import { headOf, isAncestor, operationUnderWay, tipOf } from "./head.ts";
import { foldersAbove, onDisk } from "./names.ts";
import { commonFolderOf, gitFolderOf } from "./repository.ts";
import { checkoutOf, uncommittedIn } from "./worktrees.ts";

const TOUCH_EVERY_MS = 10_000;
/** A lock or a file counts as the move's only if it was written during the move, give or take this. */
const LEEWAY_MS = 60_000;
const AS_PLAIN_MERGE = ["merge.autoStash=false", "maintenance.auto=false", "merge.verifySignatures=false"];

export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** Written before a move, touched while it lasts and removed after it, so that the next process can undo a move that was killed. */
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
  const touch = (): Promise<void> => utimes(intentFileOf(git), new Date(), new Date()).catch(() => {});
  const touching = setInterval(touch, TOUCH_EVERY_MS);
  try {
    await (checkout
      ? mergeForward(there, branch, to)
      : there.run(["update-ref", "-m", why, `refs/heads/${branch}`, to, from]));
  } catch (error) {
    await settle(git, intent);
    const now = await tipOf(git, branch);
    if (now !== from) return now === to;
    throw error;
  } finally {
    clearInterval(touching);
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
  if (!intent) return rmSync(intentFileOf(git));
  const checkout = intent.checkout && existsSync(join(intent.checkout, ".git")) ? intent.checkout : undefined;
  const locked = [
    join(commonFolderOf(git.root) as string, "refs", "heads", intent.branch),
    ...(checkout ? ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitFolderOf(checkout), name)) : []),
  ];
  for (const lock of locked.map((file) => `${file}.lock`)) if (datesFrom(git, intent, statOf("", lock))) rmSync(lock);
  await settle(git, { ...intent, checkout });
}

/** Stricter than Git, which would restore a file that the user has deleted. Only files that were clean are safe to undo later. */
async function refuseWorkInTheWay(git: Git, { from, to }: Move): Promise<void> {
  const operation = await operationUnderWay(git);
  if (operation) throw new GitError(operation);
  const paths = (await uncleanAmong(git, await diffTrees(git, from, to))).map(({ path }) => path);
  if (paths.length > 0)
    throw new GitError(`Your uncommitted work in ${git.root} is in the way: ${listNames(paths)}. Commit or stash it.`);
}

async function uncleanAmong(git: Git, changes: Change[]): Promise<Change[]> {
  const uncommitted = new Set(await uncommittedIn(git));
  // Git lists neither an ignored file nor the files of an untracked folder.
  const isUnclean = ({ path, before }: Change): boolean =>
    uncommitted.has(path) || (!before && statOf(git.root, path)?.isDirectory() === false);
  return changes.filter(isUnclean);
}

/** Takes back a move that did not reach its branch, and forgets it. */
async function settle(git: Git, intent: Intent): Promise<void> {
  if (intent.checkout) {
    const there = new Git(intent.checkout, git.env);
    // A merge of the user's own may have written the very same files, so the undoing waits for its end.
    if (await operationUnderWay(there)) return;
    await undoFiles(there, intent);
  }
  rmSync(intentFileOf(git));
}

/** What the user has edited, staged or committed since the move stays. */
async function undoFiles(git: Git, intent: Intent): Promise<void> {
  const { branch, from, to } = intent;
  const head = (await headOf(git)).commit;
  const isPruned = (await git.ask(["cat-file", "-e", to])) === undefined;
  if (!head || isPruned || (await isAncestor(git, to, `refs/heads/${branch}`))) return;
  const isUsers = await usersWorkSince(git, intent, head);
  const changes = await diffTrees(git, from, to);
  const paths: string[] = [];
  for (const change of await uncleanAmong(git, changes))
    if (!isUsers(change.path) && (await wasLeftBy(git, intent, change))) paths.push(change.path);
  if (paths.length === 0) return;
  await git.fields(["reset", "--quiet", head, "--pathspec-from-file=-", "--pathspec-file-nul"], paths);
  for (const path of paths) if (fileAt(git.root, path)) rmSync(onDisk(git.root, path));
  for (const { path } of changes) removeEmptyAbove(git.root, path);
  // Git lists no file that a sparse checkout leaves out.
  const deleted = new Set(await git.fields(["ls-files", "--deleted", "-z"]));
  const missing = paths.filter((path) => deleted.has(path) && !blockerAbove(git.root, path));
  await git.fields(["checkout-index", "--index", "-z", "--stdin"], missing);
}

/** Tells whether the user has committed or staged something of their own at a path, above it or under it. */
async function usersWorkSince(git: Git, { from, to }: Move, head: string): Promise<(path: string) => boolean> {
  const stagedAgainst = (commit: string): Promise<string[]> =>
    git.fields(["diff-index", "--cached", "--name-only", "-z", commit, "--"]);
  const unlikeMove = new Set(await stagedAgainst(to));
  const staged = (await stagedAgainst(head)).filter((path) => unlikeMove.has(path));
  const own = new Set([...(await pathsBetween(git, from, head)), ...staged].map((path) => `${path}/`));
  const holders = new Set([...own].flatMap(foldersAbove));
  return (path) => own.has(`${path}/`) || holders.has(`${path}/`) || foldersAbove(path).some((each) => own.has(each));
}

/** Whether the file is as Git leaves it on the way: deleted, half written or written. */
async function wasLeftBy(git: Git, intent: Intent, { path, after }: Change): Promise<boolean> {
  const stats = fileAt(git.root, path);
  if (!stats) return true;
  if (!after || !datesFrom(git, intent, stats)) return false;
  const file = onDisk(git.root, path);
  if (stats.isSymbolicLink()) return readlinkSync(file, "buffer").equals(await readBlob(git, after.id));
  const whole = await git.run(["cat-file", "--filters", `--path=${path}`, after.id]).catch(() => Buffer.alloc(0));
  return readFileSync(file).equals(whole.subarray(0, stats.size));
}

function datesFrom(git: Git, { at }: Intent, stats: Stats | undefined): boolean {
  const written = stats?.mtimeMs ?? 0;
  return written > at - LEEWAY_MS && written < statSync(intentFileOf(git)).mtimeMs + LEEWAY_MS;
}

function intentFileOf({ root }: Git): string {
  return join(commonFolderOf(root) as string, "stepgate-fast-forward.json");
}
