// What a run knows of its files. The engine never reads one: it keeps ids and lists that were made outside.

export interface Repository {
  worktree: string;
  /** Shared by all the worktrees, so it is still there when this one has gone. */
  gitFolder: string;
}

/** The worktree at one moment, as objects of Git. */
export interface Checkpoint {
  tree: string;
  /** A second tree, for what the first cannot say. */
  extras?: string;
  /** The commit that was checked out, if there was one. */
  head?: string;
  /** When it was begun, in milliseconds. Only where Git converts files as it stores them. */
  began?: number;
}

/** Paths in a repository are from the top of its worktree. */
export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  renamed_from?: string;
  /** Counts of lines. */
  added?: number;
  removed?: number;
  binary?: true;
  /** It is past a checkpoint's limits, or in a submodule, so it has no diff. */
  unstored?: true;
}

export interface ChangeList {
  /** Two trees. */
  from: string;
  to: string;
  files: FileChange[];
  /** How many files the list had no room for. */
  more?: number;
}

/** What a person is asked to approve. */
export interface Review extends ChangeList {
  patch: string;
  /** The patch is only the beginning of one. */
  cut?: boolean;
}

/** One entry of `protect` or `recheck`, as it was understood when its step started. */
export interface Pattern {
  /** A path, in which no character is special. */
  base: string;
  /** What lies below it. Empty for all of it. */
  glob: string;
  excludes?: boolean;
  /** The project's list that it is from. What such a list leaves out, another entry may still cover. */
  list?: string;
  /** No checkpoint shows these files, so they are read from the disk. */
  onDisk?: boolean;
}

/** Some files as they were, for a gate to compare them with. */
export interface Seal {
  patterns: Pattern[];
  checkpoint?: Checkpoint;
  /** The files of the patterns that are read from the disk. */
  hashes: Record<string, string>;
}

/** The files that the server's own checks added, each with the start of its content's id as they last left it. */
export type CheckFiles = Record<string, string>;

export interface Seals {
  protect?: Seal;
  readOnly?: Seal;
  /** How many files each gate covered. */
  covers: { protect?: number; recheck?: number };
}

/** The files that a run ended on. */
export interface FinalCode {
  checkpoint: Checkpoint;
  /** The same without `untouched`: the untracked files that were there before the run, or that its checks added. */
  bareTree: string;
  untouched: string[];
  /** The other files in which it differs from the commit that was then checked out. */
  uncommitted?: string[];
  /** The trees of its checks and approvals that differ from it in nothing else. */
  equivalents: string[];
  dirtySubmodules: string[];
  /** Files that the run changed, and that no checkpoint could store. */
  unstored: string[];
}

export interface Code {
  /** How many checkpoints it has taken. They are numbered from 1. */
  taken: number;
  first?: Checkpoint;
  latest?: Checkpoint;
  /** An attempt has started or ended since the latest. */
  isBehind: boolean;
  /** The attempts whose changes are still to be listed. */
  unlisted: EndedAttempt[];
  /** Why a checkpoint could not be taken. From then on the run can have no proof. */
  missed?: string;
  /** The files that its latest checkpoint names and does not store. */
  unstored?: { files: string[]; more?: number };
  lastApproved?: Checkpoint;
  /** The approval at which the next one's diff begins. */
  reviewedUpTo?: { step: string; checkpoint?: Checkpoint };
  /** The user's own uncommitted files that a person has let the run commit. */
  consented: string[];
  final?: FinalCode;
  /** From a reopening until its checkpoint: the files that the run had ended on. */
  reopenedFrom?: Checkpoint;
  /** From a restore until its checkpoint: the files before any was put back. */
  beforeRestore?: Checkpoint;
}

export interface EndedAttempt {
  step: string;
  ticket: number;
  from?: Checkpoint;
}

/** A step's part in that. */
export interface StepCode {
  /** Null if the checkpoint was missed. */
  attemptStart?: Checkpoint | null;
  /** Outlives retries, rejections and restarts, until the step has completed. */
  start?: (Checkpoint & { number: number }) | null;
  /** All that changed from `start` to the end of its latest attempt. */
  changes?: ChangeList & { end: Checkpoint; number: number };
  /** The files when it began to wait for a person. */
  reported?: Checkpoint;
}
