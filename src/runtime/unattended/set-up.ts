// Gets an unattended run ready for its first agent, and its folder ready for each piece of work after that.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../../base/text.ts";
import type { Outcome } from "../../engine/commands.ts";
import { activeSteps, passed } from "../../engine/run.ts";
import type { OwnWorktree } from "../../engine/unattended.ts";
import { Git } from "../../git/git.ts";
import { refreshClone } from "../../git/run-clone.ts";
import { underStrictShell } from "../../process/strict-shell.ts";
import { messageOf } from "../../support/errors.ts";
import { describeEnding, withOutput } from "../../view/endings.ts";
import { isFolderGone, ownFolderOf } from "../../workspace/files.ts";
import { returnToBranch } from "../../workspace/own-branch.ts";
import { aroundSetUp, awaitsSetUp, ensureFolder, sourceOf } from "../../workspace/own-folder.ts";
import { runInFolder } from "../gates/run-check.ts";
import { Turns } from "../turns.ts";
import type { Assignment, Performed } from "../work/assignment.ts";

const SETUP_SECONDS = 3600;
/** The steps of a group begin together, in one folder. */
const folders = new Turns();

/** No agent can mend what goes wrong here, so it fails the run and not an attempt. A rewind tries again. */
export async function prepareRun(assignment: Assignment): Promise<Outcome> {
  const { run } = assignment;
  const obstacle =
    run.plan.suite && (await (await import("../proof/own-evidence.ts")).obstacleToTests(run, assignment));
  if (obstacle) return { kind: "blocked", obstacle };
  const reason = await faultOfFolder(assignment);
  return reason ? { kind: "failedRun", reason } : { kind: "prepared" };
}

/** Does a claim's work with the run's own folder there, set up and on its branch. */
export async function inOwnFolder(assignment: Assignment, perform: () => Promise<Performed>): Promise<Performed> {
  const { run, work, claim } = assignment;
  const reason = await faultOfFolder(assignment);
  if (reason && work.duty === "commit") return { outcome: { kind: "commitHeld", reason } };
  if (reason) return { outcome: { kind: "blocked", obstacle: { cause: "cannot_start", reason } } };
  const performed = await perform();
  if (!claim.agentSince) return performed;
  // The agent's work has gone with the folder, whatever it reported.
  if (isFolderGone(run)) return { outcome: { kind: "lost" } };
  // Whatever goes wrong here holds up the next claim, which says why.
  await inTurn(assignment, (own) => returnIfAlone(assignment, own));
  return performed;
}

async function faultOfFolder(assignment: Assignment): Promise<string | undefined> {
  const fault = await inTurn(assignment, (own) => makeReady(assignment, own));
  return fault && `The run's folder could not be set up. ${fault}`;
}

/** Gives what went wrong, if anything did. */
async function inTurn(
  { run, signal }: Assignment,
  work: (own: OwnWorktree) => Promise<void>,
): Promise<string | undefined> {
  const own = ownFolderOf(run);
  const fault = own && (await folders.take(own.path, () => work(own)).then(() => "", messageOf));
  if (fault) signal.throwIfAborted();
  return fault;
}

async function makeReady(assignment: Assignment, own: OwnWorktree): Promise<void> {
  const { run, settings } = assignment;
  await ensureFolder(run, settings, assignment);
  await returnIfAlone(assignment, own);
  const git = new Git(own.path, settings.env);
  if (git.lender) await refreshClone(git, sourceOf(run, own, settings), own.branch);
  if (run.isUnprepared || awaitsSetUp(own)) await aroundSetUp(run, settings, () => runSetUp(assignment, own));
}

/** Not while another agent of the group is at work, since it may need what it has checked out. */
async function returnIfAlone({ run, work, settings }: Assignment, own: OwnWorktree): Promise<void> {
  const isAlone = activeSteps(run).every(({ plan, claim }) => !claim || plan.id === work.plan.id);
  if (isAlone) await returnToBranch(run, own, settings);
}

async function runSetUp(assignment: Assignment, own: OwnWorktree): Promise<void> {
  const { run, settings } = assignment;
  const [setup, from] = run.plan.suite ? [run.plan.suite.setup, own.path] : [own.setup, run.cwd];
  if (!existsSync(run.cwd)) throw new Error(`The folder ${run.cwd} is not in the commit that it was made from.`);
  if (!setup) return;
  const ran = await runInFolder(assignment, {
    // It may start a database for the steps.
    leavesNothing: false,
    label: setup.run,
    line: underStrictShell(settings.secrets.restore(setup.run), settings.env),
    cwd: join(from, setup.folder ?? ""),
    env: { RUN_ID: run.id },
    timeoutSeconds: SETUP_SECONDS,
  });
  if (!passed(ran))
    throw new Error(withOutput(`\`${clip(setup.run, 500)}\` ${describeEnding(ran, SETUP_SECONDS)}.`, ran));
}
