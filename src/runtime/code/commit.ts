// Commits a step that has passed its gates.

import type { Outcome } from "../../engine/commands.ts";
import { holdOnBranch, strayedBranch } from "../../engine/commit-branch.ts";
import { commitMessageOf } from "../../engine/commit-message.ts";
import type { CommitHold, Failure } from "../../engine/failures.ts";
import { passed, type Run } from "../../engine/run.ts";
import { createCommit, findCommit, type NewCommit } from "../../git/commit.ts";
import { GitError } from "../../git/git.ts";
import { isNewBranch, operationUnderWay } from "../../git/head.ts";
import { freeWorktree } from "../../git/locks.ts";
import type { Checkpoint } from "../../proof/chain.ts";
import { describeCommitHold, describeFailure } from "../../view/failures.ts";
import type { Chain } from "../../workspace/chain.ts";
import { chainOf, ownFolderOf } from "../../workspace/files.ts";
import { reformattedBetween } from "../../workspace/links.ts";
import { publish } from "../../workspace/own-branch.ts";
import { Checks } from "../gates/checks.ts";
import { runInFolder } from "../gates/run-check.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { chainBeforeKill, noteBeforeHooks } from "./before-hooks.ts";

const HOOK_SECONDS = 600;
/** A formatter among the checks or the hooks changes the files once, and then no more. */
const MOST_RERUNS = 2;

class HookObjects extends Error {
  /** If so, the commit is tried again without asking anyone. */
  readonly hasOnlyReformatted: boolean;

  constructor(failure: Failure, hasOnlyReformatted: boolean) {
    super(describeFailure(failure));
    this.hasOnlyReformatted = hasOnlyReformatted;
  }
}

export async function commitStep(assignment: Assignment): Promise<Performed> {
  const checks = new Checks(assignment, await chainBeforeKill(assignment).catch(() => undefined));
  const outcome = await commitAndPublish(assignment, checks).catch((error): Outcome => {
    if (error instanceof HookObjects)
      return { kind: "failed", output: checks.step.output ?? null, reason: error.message };
    if (error instanceof GitError) return held({ kind: "git", cause: error.message });
    throw error;
  });
  if (outcome.kind === "committed" && assignment.run.isWrappingUp)
    await checks.makeEvidence(checks.step.output ?? null);
  // If this look fails, so does the checkpoint that follows, which says why.
  await checks.lookout.files().catch(() => {});
  return checks.ending(outcome);
}

async function commitAndPublish(assignment: Assignment, checks: Checks): Promise<Outcome> {
  const { run, settings } = assignment;
  const outcome = await commitChecked(assignment, checks);
  if (outcome.kind === "committed" && ownFolderOf(run))
    await publish(run, settings, (await checks.lookout.chain()).latest);
  return outcome;
}

async function commitChecked(assignment: Assignment, checks: Checks): Promise<Outcome> {
  const { run, settings } = assignment;
  const [{ git }, { step }, own] = [chainOf(run, settings), checks, ownFolderOf(run)];
  if (own) await freeWorktree(git, own.branch);
  const trailers = [`Stepgate-Run: ${run.id}`, `Stepgate-Ticket: ${step.ticket}`];
  const madeBeforeCrash = await findCommit(git, trailers);
  // The run's last commit has the trailers of the last step's commit, which is recorded and so no sign of a crash.
  if (madeBeforeCrash && madeBeforeCrash !== step.commit) return { kind: "committed", commit: madeBeforeCrash };

  for (let reruns = 0; ; reruns++) {
    // The run's last commit runs no gates. The proof says whether the gates saw its files.
    const objection =
      (await againstPlace(run, await checks.lookout.chain())) ??
      (run.isWrappingUp ? undefined : await checkWhatIsThere(checks));
    if (objection) return objection;
    try {
      return await commitCandidate(assignment, checks, trailers);
    } catch (error) {
      if (!(error instanceof HookObjects && error.hasOnlyReformatted) || reruns === MOST_RERUNS) throw error;
    }
  }
}

async function commitCandidate(assignment: Assignment, checks: Checks, trailers: string[]): Promise<Outcome> {
  const chain = await checks.lookout.chain();
  const [{ git, latest }, { changes, stakes }] = [chain, await chain.candidate()];
  if (changes.length === 0) return { kind: "committed" };
  if (stakes.length > 0) return { ...held({ kind: "stakes", stakes }), atStake: stakes.map(({ path }) => path) };

  /** The files that the hooks changed. Some formatters fail whenever they change a file, and others stage it. */
  const lookAfterHooks = async (staged: string[]): Promise<{ paths: string[]; hasOnlyReformatted: boolean }> => {
    const now = await checks.lookout.chain();
    const paths = [...new Set([...(await changedSince(latest, now)), ...staged])];
    const reformatted = await reformattedBetween(git, latest.tree, now.latest.tree);
    assignment.signal.throwIfAborted();
    if (reformatted.length > 0) checks.lookout.noteReformatted(reformatted);
    return { paths, hasOnlyReformatted: paths.length > 0 && paths.every((path) => reformatted.includes(path)) };
  };
  const runHook: NewCommit["runHook"] = async (name, line, env) => {
    if (name === "pre-commit") await noteBeforeHooks(assignment, chain);
    checks.lookout.blameCheck();
    // The user's hook may start a daemon that is meant to stay.
    const hook = { label: name, line, cwd: git.root, env, timeoutSeconds: HOOK_SECONDS, leavesNothing: false };
    const ran = await runInFolder(assignment, hook);
    if (passed(ran)) return;
    const hasOnlyReformatted = name === "pre-commit" && (await lookAfterHooks([])).hasOnlyReformatted;
    throw new HookObjects({ kind: "hook", name, ran, timeoutSeconds: HOOK_SECONDS }, hasOnlyReformatted);
  };
  const confirm: NewCommit["confirm"] = async (staged) => {
    const { paths, hasOnlyReformatted } = await lookAfterHooks(staged);
    if (paths.length === 0) return;
    // The hook would stage them again, so the next commit must include them.
    checks.lookout.giveToStep(staged);
    throw new HookObjects({ kind: "hookChanged", paths }, hasOnlyReformatted);
  };
  const [parent, message] = [latest.head, commitMessageOf(assignment.run, checks.step)];
  const commit = await createCommit(git, { parent, changes, message, trailers, runHook, confirm }, assignment);
  checks.lookout.blameCheck();
  return { kind: "committed", commit };
}

function held(hold: CommitHold): Outcome & { kind: "commitHeld" } {
  return { kind: "commitHeld", reason: describeCommitHold(hold) };
}

/** Holds the commit during a merge, or on another branch. */
async function againstPlace(run: Run, { git, links }: Chain): Promise<Outcome | undefined> {
  const cause = await operationUnderWay(git);
  if (cause) return held({ kind: "git", cause });
  const fixed = ownFolderOf(run)?.branch;
  const strayed = strayedBranch(links, fixed);
  if (!strayed) return undefined;
  const hold = holdOnBranch(strayed, { fixed, isNew: await isNewBranch(git, strayed.current, run.createdAt) });
  return { ...held(hold), branch: hold.isOffered ? hold.current : undefined };
}

/** What is committed is what was approved and what was checked, so the checks run until they leave the files alone. */
async function checkWhatIsThere(checks: Checks): Promise<Outcome | undefined> {
  const { approved, lastChecks, output = null } = checks.step;
  const changed = async ({ tree, extras }: Partial<Checkpoint>): Promise<string[] | undefined> =>
    tree === undefined ? undefined : changedSince({ tree, extras }, await checks.lookout.chain());
  // An approval survives reformatting, but the checks must run again.
  const isAsChecked = async ({ tree }: Partial<Checkpoint>): Promise<boolean> =>
    tree !== undefined && (await (await checks.lookout.chain()).withReformatting({ tree })).tree === tree;
  let checked: Partial<Checkpoint>[] = lastChecks ?? [{}];
  if ((await Promise.all(checked.map(isAsChecked))).includes(false)) checked = [{}];
  for (let reruns = 0; ; reruns++) {
    if (approved && (await changed(approved))?.length !== 0) return held({ kind: "changedSinceApproval" });
    const lists = await Promise.all(checked.map(changed));
    if (lists.every((paths) => paths?.length === 0)) return undefined;
    if (reruns === MOST_RERUNS)
      return { kind: "failed", output, reason: describeFailure({ kind: "unsettled", paths: lists[0] ?? [] }) };
    checked = [(await checks.lookout.chain()).latest];
    const outcome = await checks.tryGates({ output });
    if (outcome.kind === "unmet") return outcome;
    if (outcome.kind === "blocked") return { kind: "commitHeld", reason: outcome.obstacle.reason };
  }
}

/** What only a check or a hook wrote is in no commit, and so does not count. */
async function changedSince(seen: Checkpoint, chain: Chain): Promise<string[]> {
  const [changes, holdings] = await Promise.all([chain.changesFrom(seen), chain.holdings()]);
  return changes.map(({ path }) => path).filter((path) => holdings.get(path)?.writer !== "check");
}
