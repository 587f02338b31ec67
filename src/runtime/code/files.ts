// A run's files: where they are, and a look at them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint, Repository } from "../../engine/code.ts";
import type { Run, Step } from "../../engine/run.ts";
import { takeCheckpoint } from "../../git/checkpoint.ts";
import { Git } from "../../git/git.ts";
import { pin } from "../../git/pins.ts";
import { messageOf } from "../../support/errors.ts";
import { isInside, relativeWithSlashes } from "../../support/paths.ts";
import type { Settings } from "../../support/settings.ts";
import type { Files } from "../gates/seals.ts";

export const NO_CHECKPOINTS =
  "This run has no checkpoints: it is in no Git repository, or its workflow switches them off.";

/** Git can still read the checkpoints of a worktree that has been removed. */
export function gitOf({ worktree, gitFolder }: Repository, { env }: Settings): Git {
  return new Git(existsSync(join(worktree, ".git")) ? worktree : gitFolder, env);
}

/** The files as they are now, for a reader. Nothing keeps this checkpoint from Git's garbage collection. */
export function glance({ code }: Run, { worktree }: Repository, { env, runsDir }: Settings): Promise<Checkpoint> {
  const without = isInside(worktree, runsDir) ? `${relativeWithSlashes(worktree, runsDir)}/` : undefined;
  return takeCheckpoint(new Git(worktree, env), { previous: code?.latest, without });
}

/** The files as they are now, kept for as long as the run is. */
export async function keepCheckpoint(run: Run, repository: Repository, settings: Settings): Promise<Checkpoint> {
  const checkpoint = await glance(run, repository, settings);
  const { latest } = run.code ?? {};
  const ids = [checkpoint.tree, checkpoint.extras].filter((id) => id !== latest?.tree && id !== latest?.extras);
  await pin(
    gitOf(repository, settings),
    run.id,
    ids.flatMap((id) => id ?? []),
  );
  return checkpoint;
}

/** For the gates of these steps. It fails only if one of their seals cannot be judged without a checkpoint. */
export async function lookAtFiles(run: Run, settings: Settings, steps: Step[]): Promise<Files> {
  const { repository } = run;
  if (!repository) return { top: run.cwd };
  try {
    const checkpoint = await keepCheckpoint(run, repository, settings);
    return { top: repository.worktree, git: gitOf(repository, settings), checkpoint };
  } catch (cause) {
    const seals = steps.flatMap(({ seals }) => [seals?.protect, seals?.readOnly]);
    if (seals.some((seal) => seal?.checkpoint)) throw cause;
    return { top: repository.worktree, missed: messageOf(cause) };
  }
}

export function filesAtLatest({ repository, code, cwd }: Run, settings: Settings, wasTaken: boolean): Files {
  if (!repository) return { top: cwd };
  return {
    top: repository.worktree,
    git: gitOf(repository, settings),
    checkpoint: wasTaken ? code?.latest : undefined,
  };
}
