// Gets an unattended run ready for its first agent: finds out whether its tests can run, and makes its worktree.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../../base/text.ts";
import type { Outcome } from "../../engine/commands.ts";
import { passed } from "../../engine/run.ts";
import type { OwnWorktree } from "../../engine/unattended.ts";
import { Git } from "../../git/git.ts";
import { addWorktree, copyIgnored } from "../../git/worktrees.ts";
import { underStrictBash } from "../../process/strict-shell.ts";
import { messageOf } from "../../support/errors.ts";
import { describeEnding, withOutput } from "../../view/endings.ts";
import { runInFolder } from "../gates/run-check.ts";
import { Turns } from "../turns.ts";
import type { Assignment } from "../work/assignment.ts";

const SETUP_SECONDS = 3600;
/** Git can fail on the half-made entry of a worktree that another of its commands is adding. */
const additions = new Turns();

/** No agent can mend what goes wrong here, so it fails the run and not an attempt. A rewind tries again. */
export async function prepareRun(assignment: Assignment): Promise<Outcome> {
  const { run } = assignment;
  const obstacle =
    run.plan.suite && (await (await import("../proof/own-evidence.ts")).obstacleToTests(run, assignment));
  if (obstacle) return { kind: "blocked", obstacle };
  const fault = run.unattended?.worktree && (await prepare(assignment, run.unattended.worktree).catch(messageOf));
  assignment.signal.throwIfAborted();
  return fault
    ? { kind: "failedRun", reason: `The run's worktree could not be set up. ${fault}` }
    : { kind: "prepared" };
}

async function prepare(assignment: Assignment, worktree: OwnWorktree): Promise<string | undefined> {
  const { run, settings } = assignment;
  const { path, checkout, copy } = worktree;
  const [setup, from] = run.plan.suite ? [run.plan.suite.setup, path] : [worktree.setup, run.cwd];
  await additions.take(checkout, () => addWorktree(new Git(checkout, settings.env), worktree, assignment));
  await copyIgnored(new Git(join(checkout, copy.folder), settings.env), copy.globs, join(path, copy.folder));
  if (!existsSync(run.cwd)) return `The folder ${run.cwd} is not in the commit that it was made from.`;
  if (!setup) return undefined;
  const ran = await runInFolder(assignment, {
    label: setup.run,
    line: underStrictBash(settings.secrets.restore(setup.run), settings.env),
    cwd: join(from, setup.folder ?? ""),
    env: { RUN_ID: run.id },
    timeoutSeconds: SETUP_SECONDS,
  });
  return passed(ran)
    ? undefined
    : withOutput(`\`${clip(setup.run, 500)}\` ${describeEnding(ran, SETUP_SECONDS)}.`, ran);
}
