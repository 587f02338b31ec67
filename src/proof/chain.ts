// A run's code is a chain of trees. Links are only ever appended, and every question about files is a fold over them.

/** A file as Git records it: a mode and the id of its content. */
export interface Entry {
  mode: string;
  id: string;
}

/** A path, from the top of the worktree, that two moments have differently. It is missing where it is undefined. */
export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
  /** One side only names it, so it has no diff and cannot be put back from there. */
  unstored?: boolean;
}

/** The worktree at one moment, as objects of Git. */
export interface Checkpoint {
  tree: string;
  /** A second tree, for what the first cannot say. */
  extras?: string;
  /** The commit that was checked out, if there was one. */
  head?: string;
  /** That commit's tree, which is kept even if the commit is dropped. */
  base?: string;
  /** The branch that was checked out, or `DETACHED`. */
  branch?: string;
  /** When it was begun, in milliseconds. Only where Git converts files as it stores them. */
  began?: number;
}

export const DETACHED = "(detached)";

export type Author =
  | { kind: "step" }
  /** It is `shared` if an agent may have been writing too. A hook changed only the layout of the files in `reformatted`. */
  | { kind: "check"; shared?: boolean; reformatted?: string[] }
  | { kind: "setUp" }
  /** No step was active. In the run's own worktree, whoever wrote can only have meant it for the run. */
  | { kind: "nobody"; isForRun?: boolean }
  /** The run came to another folder, or lost sight of its own. What it finds may be a step's work or the user's. */
  | { kind: "arrival" }
  | GitMove
  /** A person put the files back as the checkpoint with the number `target` has them. */
  | { kind: "restore"; target: number }
  /** A person's decisions change no file. */
  | { kind: "rewind"; acceptsEdits?: boolean }
  | { kind: "approval"; stage: number; isPlan?: boolean; approved?: Checkpoint; branch?: string };

/** `HEAD` moved, and not by a commit that was made there. The trees differ in what that did to the files. */
export interface GitMove extends Trees {
  kind: "git";
  /** What it brought from a remote. */
  pulled?: Trees & {
    /** The last of those commits. */
    commit: string;
    /** The commits that had been made here during the run, whose changes may have come back among them. */
    local: string[];
  };
  /** It only took commits back. */
  isReset?: boolean;
}

export interface Trees {
  from: string;
  to: string;
}

export interface Link {
  /** Of the checkpoint that it was recorded with. They count from 1. */
  number: number;
  /** The first link leads from the commit that was checked out. */
  from?: Checkpoint;
  to: Checkpoint;
  author: Author;
  /** Files that its author takes for their own as they stand, without changing them. */
  adopts?: string[];
}

export function isSameEntry(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.mode === other?.mode && one?.id === other?.id;
}

export function hasSameFiles(one: Checkpoint, other: Checkpoint | undefined): boolean {
  return one.tree === other?.tree && one.extras === other.extras;
}

export function changesAnything({ from, to, author, adopts }: Link): boolean {
  return author.kind === "git" || adopts !== undefined || !hasSameFiles(to, from) || to.head !== from?.head;
}

/** Putting files back undoes only the run's own work, and earlier restores. */
export function outlivesRestore(author: Author): boolean {
  return author.kind === "git" ? !author.isReset : author.kind === "nobody" || author.kind === "arrival";
}

/** The links that a person has read the result of. The next approval's diff begins where they end. */
export function linksReviewed(links: readonly Link[]): Link[] {
  let [end, readAt] = [0, -1];
  for (const [at, { author, adopts }] of links.entries()) {
    // To let some files into a commit, a person is shown only what is uncommitted.
    if (adopts) continue;
    // Whoever approves a second plan is not reading the code of the first, nor code that was written while it waited.
    if (author.kind !== "approval" || (author.isPlan && author.stage <= readAt)) continue;
    const seen = author.isPlan ? -1 : links.slice(at).findIndex(({ to }) => hasSameFiles(to, author.approved));
    [end, readAt] = [at + Math.max(seen, 0), author.stage];
  }
  return links.slice(0, end + 1);
}

/** Whether a person has read or accepted the files, at the checkpoint with this number or later. */
export function isAcceptedSince(links: readonly Link[], since: number): boolean {
  const approvals = linksReviewed(links).filter(({ author, adopts }) => author.kind === "approval" && !adopts);
  const rewinds = links.filter(({ author }) => author.kind === "rewind" && author.acceptsEdits);
  return [...approvals, ...rewinds].some(({ number }) => number >= since);
}

/** The files as they were last approved, unless a person has rewound the run since. */
export function standingApproval(links: readonly Link[]): Checkpoint | undefined {
  const author = links.findLast(({ author }) => author.kind === "approval" || author.kind === "rewind")?.author;
  return author?.kind === "approval" ? author.approved : undefined;
}

/** The branch that the run's commits go to: the one that it found in its folder, unless a person has named another. */
export function branchOf(links: readonly Link[]): string | undefined {
  return links.reduce<string | undefined>((branch, { author, to }) => {
    if (author.kind === "approval") return author.branch ?? branch;
    return author.kind === "arrival" ? to.branch : (branch ?? to.branch);
  }, undefined);
}

/** The files that the run had ended on, if no step has been active since. */
export function idleSince(links: readonly Link[]): Checkpoint | undefined {
  const last = links.findLastIndex(({ author }) => ["step", "check", "arrival"].includes(author.kind));
  const isIdle = last >= 0 && links.slice(last).some(({ author }) => author.kind === "nobody");
  return isIdle ? links[last]?.to : undefined;
}
