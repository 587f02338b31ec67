// Puts a change on another commit, with no folder and no index. No branch moves here.
import { commitsUpTo, treeOf } from "./changes.ts";
import { commitTree } from "./commit.ts";
import { diffTrees, MODE, pathsBetween } from "./entries.ts";
import { Git, GitError, type Supervision } from "./git.ts";
import { isAncestor } from "./head.ts";
import { splitFields } from "./names.ts";

const MOST_COMMITS = 1000;
const MOST_SEARCHED = "200";
const NOBODY = ["AUTHOR", "COMMITTER"].flatMap((role) => [
  [`GIT_${role}_NAME`, "Stepgate"],
  [`GIT_${role}_EMAIL`, ""],
]);

/** The commits after `start`, up to `tip`. */
export interface Span {
  start: string;
  tip: string;
}

export interface Merge {
  /** A file that conflicts is in it with Git's markers. */
  tree: string;
  conflicts: string[];
  /** The lines that open and close each of those conflicts. */
  markers: [string, string];
}

export async function mergeOnto(git: Git, { start, tip }: Span, onto: string): Promise<Merge> {
  // Git 2.39 cannot be told the merge base. A child of `start` with the tree of `onto` makes it find the right one.
  const anonymous = new Git(git.root, { ...git.env, ...Object.fromEntries(NOBODY) });
  const ours = await anonymous.text(["commit-tree", "-p", start, "-m", "onto", await treeOf(git, onto)]);
  const output = await git
    .run(["merge-tree", "--stdin", "--name-only", "--no-messages"], { input: `${ours} ${tip}\n` })
    .catch(({ message }) => Promise.reject(new GitError(`To rebase takes Git 2.39 or later. ${message}`)));
  const [isClean, tree = "", ...paths] = splitFields(output);
  return {
    tree,
    conflicts: isClean === "1" ? [] : [...new Set(paths.filter(Boolean))],
    markers: [`<<<<<<< ${ours}`, `>>>>>>> ${tip}`],
  };
}

/** Gives the new tip, whose tree is `merged`. The commits are squashed if copying them one by one does not give that tree. */
export async function rebase(
  git: Git,
  span: Span,
  onto: string,
  merged: string,
  supervision: Supervision,
): Promise<string> {
  if (span.start === onto) return span.tip;
  const commits = await commitsOf(git, span);
  let [start, tip] = [span.start, onto];
  // If `start` was merged in, the commits before that merge were made on another.
  const isLinear = commits.length > 1 && (await isAncestor(git, start, commits[0]));
  for (const commit of isLinear ? commits : []) {
    const { tree, conflicts } = await mergeOnto(git, { start, tip: commit }, tip);
    if (conflicts.length > 0) break;
    if (tree !== (await treeOf(git, tip))) tip = await copyOf(git, [commit], tree, tip, supervision);
    start = commit;
  }
  return (await treeOf(git, tip)) === merged ? tip : copyOf(git, commits, merged, onto, supervision);
}

/** The first commit of `branch` that brought this change in, however it came there. Later ones may have undone it. */
export async function commitWithChange(git: Git, span: Span, branch: string): Promise<string | undefined> {
  const hasIt = async (commit: string): Promise<boolean> => {
    const { tree, conflicts } = await mergeOnto(git, span, commit);
    return conflicts.length === 0 && tree === (await treeOf(git, commit));
  };
  const paths = await pathsBetween(git, span.start, span.tip);
  const input = [branch, `^${span.start}`, "--", ...paths].join("\n");
  const listing = ["rev-list", "--stdin", "--reverse", "--min-parents=1", "-n", MOST_SEARCHED];
  // A commit from before the bug also looks as if it had the fix. The one that brought it has a parent without it.
  for (const commit of paths.size > 0 ? (await git.text(listing, { input })).split("\n").filter(Boolean) : [])
    if ((await hasIt(commit)) && !(await hasIt(`${commit}^`))) return commit;
  return undefined;
}

/**
 * The copy of each commit, if the span has one. A rebase or a cherry-pick keeps a commit's
 * author, date and subject, even through a conflict.
 */
export async function rebasedCopiesOf(
  git: Git,
  commits: string[],
  { start, tip }: Span,
): Promise<(string | undefined)[]> {
  const log = async (...range: string[]): Promise<string[][]> =>
    (await git.text(["log", "--format=%H%x00%ae %at %s", ...range, "--"])).split("\n").map((line) => line.split("\0"));
  const [own, others] = await Promise.all([log("--no-walk=unsorted", ...commits), log(tip, `^${start}`)]);
  return own.map(([, mark]) => others.find(([, other]) => other === mark)?.[0]);
}

/** Oldest first. */
export async function messagesOf(git: Git, span: Span): Promise<string[]> {
  return Promise.all((await commitsOf(git, span)).map(async (commit) => (await readCommit(git, commit)).message));
}

/** A shell line that gives a folder and its index exactly these files, and leaves `HEAD` where it is. */
export async function lineToCheckOut(git: Git, head: string, tree: string): Promise<string> {
  const movesSubmodule = (await diffTrees(git, head, tree)).some(({ after }) => after?.mode === MODE.submodule);
  return `git read-tree -u --reset ${tree}${movesSubmodule ? " && git submodule update --init --recursive --checkout" : ""}`;
}

/** A shell line that lists these commits with their files. */
export function lineToList({ start, tip }: Span): string {
  return `git log --first-parent --stat --no-decorate ${start}..${tip}`;
}

/** A shell line that succeeds if any file still has one of these markers. */
export function lineToFindMarkers({ markers }: Merge): string {
  return `git grep --name-only -F ${markers.map((marker) => `-e "${marker}"`).join(" ")} -- :/`;
}

async function commitsOf(git: Git, { start, tip }: Span): Promise<string[]> {
  return (await commitsUpTo(git, tip, MOST_COMMITS, start)).map(({ id }) => id).reverse();
}

/** One commit with the author of the first of `commits`, and the messages of all. */
async function copyOf(
  git: Git,
  commits: string[],
  tree: string,
  parent: string,
  supervision: Supervision,
): Promise<string> {
  const originals = await Promise.all(commits.map((commit) => readCommit(git, commit)));
  const asAuthor = new Git(git.root, { ...git.env, ...originals[0]?.author });
  return commitTree(
    asAuthor,
    { tree, parent, message: originals.map(({ message }) => message).join("\n\n") },
    supervision,
  );
}

async function readCommit(git: Git, commit: string): Promise<{ author: NodeJS.ProcessEnv; message: string }> {
  const format = "--format=%an%x00%ae%x00%ad%x00%B";
  const [name, email, date, message = ""] = (await git.text(["log", "-1", "--date=raw", format, commit])).split("\0");
  return {
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
    message: message.trimEnd(),
  };
}
