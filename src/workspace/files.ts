// A run's files: where they are, and a look at them.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Code, checkpointOf, lastNumberOf, type NewLink, type Repository, type Trail } from "../engine/code.ts";
import type { Run } from "../engine/run.ts";
import type { OwnWorktree } from "../engine/unattended.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { Git, GitError } from "../git/git.ts";
import { pin } from "../git/pins.ts";
import type { Author, Checkpoint, Link } from "../proof/chain.ts";
import { messageOf } from "../support/errors.ts";
import { isInside, relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { Chain } from "./chain.ts";
import { linksByGit } from "./links.ts";

export const NO_CHECKPOINTS =
  "This run has no checkpoints: it is in no Git repository, or its workflow switches them off.";

/** A run's files at one moment. */
export interface Files {
  /** What paths are relative to. */
  top: string;
  /** The chain that ends in these files, if a checkpoint could be taken. */
  chain?: Chain;
  /** Why no checkpoint could be taken. */
  missed?: string;
}

/** The run's recorded chain. It can still be read after the worktree has been removed. */
export function chainOf(run: Run, { env }: Settings): Chain {
  const { worktree, gitFolder } = repositoryOf(run);
  return new Chain(new Git(existsSync(join(worktree, ".git")) ? worktree : gitFolder, env), run.code?.links ?? []);
}

/** The folder that the run has to itself, unless it has been moved to another. */
export function ownFolderOf({ unattended, repository }: Run): OwnWorktree | undefined {
  return unattended?.worktree?.path === repository?.worktree ? unattended?.worktree : undefined;
}

export function isFolderGone(run: Run): boolean {
  const own = ownFolderOf(run);
  return own !== undefined && !existsSync(join(own.path, ".git"));
}

/** A checkpoint of the files as they are now. Nothing keeps it from Git's garbage collection. */
export async function glance(run: Run, settings: Settings, previous = checkpointOf(run.code)): Promise<Checkpoint> {
  // A deleted clone will be made again from this checkpoint.
  if (previous && isFolderGone(run)) return previous;
  const { worktree } = repositoryOf(run);
  const options = { previous, without: runsFolderIn(worktree, settings), isSecret: await matcherOfCopies(run) };
  return takeCheckpoint(new Git(worktree, settings.env), options);
}

/** The runs folder, if it lies in the worktree. Checkpoints leave it out. */
export function runsFolderIn(worktree: string, { runsDir }: Settings): string | undefined {
  return isInside(worktree, runsDir) ? `${relativeWithSlashes(worktree, runsDir)}/` : undefined;
}

/** The defaults are the recorded chain, a new checkpoint, and the author that the run expects. */
interface Looking {
  from?: Chain;
  known?: Checkpoint;
  author?: Author;
}

/** The chain, extended to the files as they are now. Nothing is recorded. */
export async function look(run: Run, settings: Settings, how: Looking = {}): Promise<Chain> {
  const { from = chainOf(run, settings), author = (run.code as Code).author } = how;
  const last = from.links.at(-1)?.to;
  const to = how.known ?? (await glance(run, settings, last));
  const byGit = last && author.kind !== "arrival" ? await linksByGit(from.git, last, to, run.createdAt) : [];
  return from.with(lastNumberOf(run.code) + 1, [...byGit, { to, author }]);
}

/** A look for the gates. If no checkpoint can be taken, it throws only when a seal needs one. */
export async function lookAtFiles(run: Run, settings: Settings, how?: Looking): Promise<Files> {
  const top = run.repository?.worktree;
  if (!top) return { top: run.cwd };
  try {
    return { top, chain: await look(run, settings, how) };
  } catch (cause) {
    const seals = run.steps.flatMap(({ seals, status }) =>
      status === "completed" ? [] : [seals?.protect, seals?.readOnly],
    );
    if (seals.some((seal) => seal?.checkpoint)) throw cause;
    return { top, missed: messageOf(cause) };
  }
}

/** The links of a chain that the run has not recorded. */
export function trailOf({ code }: Run, { links }: Chain, isCurrent = false): Trail {
  return { after: lastNumberOf(code), links: links.slice(code?.links.length).map(asNew), isCurrent };
}

export function asNew({ to, author, adopts }: Link): NewLink {
  return { to, author, adopts };
}

/** Pins the trees of the new links, and `others`, until the run is deleted. */
export function keep(run: Run, chain: Chain, others: (string | undefined)[] = []): Promise<void> {
  const idsOf = ({ to, author }: NewLink): (string | undefined)[] => [
    ...[to.tree, to.extras, to.base, run.unattended?.worktree && to.head],
    ...(author.kind === "git" ? [author.from, author.pulled?.from, author.pulled?.to] : []),
  ];
  const kept = new Set([undefined, ...(run.code?.links ?? []).flatMap(idsOf)]);
  const ids = new Set([...trailOf(run, chain).links.flatMap(idsOf), ...others]);
  return pin(
    chain.git.lender ?? chain.git,
    run.id,
    [...ids].filter((id): id is string => !kept.has(id)),
  );
}

function repositoryOf({ repository }: Run): Repository {
  if (!repository) throw new GitError(NO_CHECKPOINTS);
  return repository;
}

/** Matches the files that `copy` brought. They stay secret even if an agent changes the clone's ignore rules. */
async function matcherOfCopies({ unattended }: Run): Promise<((path: string) => boolean) | undefined> {
  const copy = unattended?.worktree?.copy;
  return copy?.globs.length
    ? (await import("./patterns.ts")).matcherOfGlobs([copy], { withPackages: true })
    : undefined;
}
