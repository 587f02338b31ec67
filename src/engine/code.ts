// What a run knows of its files. The engine never reads one: it keeps ids and lists that were made outside.

import type { Author, Checkpoint, Link, Trees } from "../proof/chain.ts";
import type { Testing } from "../proof/seen.ts";
import type { Decision } from "../proof/testimony.ts";

export interface Repository {
  worktree: string;
  /** Shared by all the worktrees, so it is still there when this one has gone. */
  gitFolder: string;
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
  /** A checkpoint only names it, so it has no diff. */
  unstored?: true;
  /** The run's commits leave this file out. */
  left_out?: true;
  /** A check wrote it, and no step did. */
  by_check?: true;
}

export interface ChangeList extends Trees {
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
  /** The project's list that it comes from. An exclusion in a list applies only within that list. */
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
  /** Format 1 hashed them in another way. */
  digest?: "sha256";
}

export interface Seals {
  protect?: Seal;
  readOnly?: Seal;
  /** How many files each gate covered. */
  covers: { protect?: number; recheck?: number };
}

/** The files that a run ended on. */
export interface FinalCode {
  checkpoint: Checkpoint;
  /**
   * The checkpoint's tree without `untouched`, and with `reverted` as `HEAD` has them. `untouched` are the untracked
   * files that no step changed.
   */
  bareTree: string;
  untouched: string[];
  /** Tracked files that only the set-up or a check changed. */
  reverted?: string[];
  /**
   * Checkpoints that approvers or reviewers saw, and that differ from it only in files that no commit holds. By
   * `nameOfFiles`.
   */
  equivalents: string[];
  dirtySubmodules: string[];
  /** Files that the run changed, and that no checkpoint could store. */
  unstored: string[];
  /** The tree with only the steps' changes. This and the fields below are set only for a completed run with checks. */
  candidate?: string;
  began?: string;
  base?: string;
  /** The steps whose checks last, if not all do. */
  lasting?: string[];
  /** Ids that the change keeps through a rebase. */
  patches?: string[];
  /** The `patches` that also include the branch's earlier commits. */
  squashes?: string[];
  protectedEdits?: ProtectedEdits[];
  /** The files of accepted tests that have changed since. */
  editedSinceAccepted?: string[];
}

/** Files that have changed though a step protects them, and that no person has accepted. */
export interface ProtectedEdits {
  step: string;
  files: string[];
}

/** Seals that a step lost by a waiver, or because the run went back. */
export interface LiftedSeals {
  step: string;
  seals: NonNullable<StepCode["seals"]>;
  /** Of the last checkpoint before they were lifted. */
  number: number;
  hadCompleted?: boolean;
}

/** A link that is still to be recorded. */
export type NewLink = Pick<Link, "to" | "author" | "adopts">;

/** What a process saw of the files after the checkpoint with the number `after`. */
export interface Trail {
  after: number;
  links: NewLink[];
  /** Nothing has run since the last of them. */
  isCurrent: boolean;
}

export interface Code {
  links: Link[];
  /** Who gets the next link. */
  author: Author;
  /** The first tree, with all that has been pulled since. */
  start?: string;
  /** A checkpoint is due. */
  isBehind: boolean;
  /** The attempts whose changes are still to be listed. */
  unlisted: { step: string; ticket: number; from?: number | null }[];
  /** Why the last checkpoint that was due could not be taken. */
  missed?: string;
  /** Why a checkpoint that a gate needed is missing. The run has no proof until a person accepts its files. */
  blindSpot?: string;
  /** The files that its latest checkpoint names and does not store. */
  unstored?: { files: string[]; more?: number };
  /** The tracked files that its commits leave out, since only a check has changed them. */
  byChecks?: string[];
  /** The steps that changed files in any finished visit, or may have. A step that is done again forgets `changes`. */
  editors: string[];
  testings: Testing[];
  /** A waiver stays here even if its step is done again. */
  waivers: Decision[];
  /** The rewinds with which a person accepted edits that no gate had passed. */
  acceptedEdits?: Decision[];
  lifted: LiftedSeals[];
  final?: FinalCode;
}

/** A step's places in the chain, as numbers of checkpoints. Null for one that was missed. */
export interface StepCode {
  attemptStart?: number | null;
  /** Outlives retries, rejections and restarts, until the step has completed. */
  start?: number | null;
  /** The checkpoint at which it began to wait for a person. */
  reported?: number;
  /** All that changed from `start` to the end of its latest attempt. */
  changes?: ChangeList & { number: number };
  /** The files that it must leave alone, as they were when it started. */
  seals?: Seals & {
    number: number;
    /** Files that checks have added where no checkpoint shows them, with their hashes. */
    byChecks?: Record<string, string>;
  };
  /** The `recheck` files as they were when its checks last passed. */
  watched?: Seal;
  /** What a person allows by approving its held commit. */
  asked?: Consent;
  commit?: string;
}

export interface Consent {
  /** Files that the commit may take in. */
  atStake?: string[];
  /** The branch that it may go to. */
  branch?: string;
}

/** The number of the latest checkpoint, or 0. */
export function lastNumberOf(code: Code | undefined): number {
  return code?.links.at(-1)?.number ?? 0;
}

/** The checkpoint with this number, or by default the latest. */
export function checkpointOf(
  code: Code | undefined,
  number: number | null = lastNumberOf(code),
): Checkpoint | undefined {
  return code?.links.findLast((link) => link.number === number)?.to;
}

export function withoutFile<Sealed extends Seals>(seals: Sealed, path: string): Sealed {
  const spare = (seal: Seal | undefined): Seal | undefined =>
    seal && { ...seal, patterns: [...seal.patterns, { base: path, glob: "", excludes: true }] };
  return { ...seals, protect: spare(seals.protect), readOnly: spare(seals.readOnly) };
}
