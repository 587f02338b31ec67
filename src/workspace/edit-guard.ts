// Says before an edit is made that a gate would fail on it, which saves the agent an attempt.
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Seal } from "../engine/code.ts";
import type { Run, Step } from "../engine/run.ts";
import { ignoredNow } from "../git/ignore-rules.ts";
import { findWorktree, isSameRepository } from "../git/repository.ts";
import { relativeWithSlashes } from "../support/paths.ts";
import type { Settings } from "../support/settings.ts";
import { chainOf, lookAtFiles } from "./files.ts";
import { matcherOf } from "./patterns.ts";
import { findBreaches } from "./protection.ts";

/** The step that must leave this file alone, if any. A file that has already changed may be edited, to put it back. */
export async function guardOf(run: Run, steps: Step[], file: string, settings: Settings): Promise<Step | undefined> {
  const { repository, cwd } = run;
  const [top, real] = [repository?.worktree ?? cwd, realPathOf(file)];
  const path = relativeWithSlashes(top, real);
  const worktree = findWorktree(dirname(real));
  const isElsewhere = repository && worktree && worktree !== top && isSameRepository(top, worktree);
  if (isElsewhere) return undefined;

  const git = repository && chainOf(run, settings).git;
  const covers = async ({ patterns }: Seal): Promise<boolean> => {
    if (matcherOf(patterns.filter(({ onDisk, excludes }) => onDisk || excludes))(path) && !path.startsWith("../"))
      return true;
    if (!git || /^(\.\.\/|\w:)/.test(path) || !matcherOf(patterns)(path)) return false;
    return (await ignoredNow(git, [path])).length === 0;
  };
  for (const step of steps) {
    for (const gate of ["readOnly", "protect"] as const) {
      const seal = step.seals?.[gate];
      if (!seal || !(await covers(seal))) continue;
      const [breaches] = await findBreaches(step, gate, await lookAtFiles(run, settings));
      if (!breaches.some((breach) => breach.path === path)) return step;
    }
  }
  return undefined;
}

/** It also works for a file that does not exist yet. */
function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
