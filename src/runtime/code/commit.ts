// Commits a step that has passed its gates.
import { asText, isJsonObject } from "../../base/json.ts";
import { readJson } from "../../base/parse-json.ts";
import { listNames } from "../../base/text.ts";
import type { CheckFiles, Checkpoint, Code } from "../../engine/code.ts";
import type { Outcome } from "../../engine/commands.ts";
import { passed, type Run, type Step } from "../../engine/run.ts";
import { createCommit, findCommit, type NewCommit } from "../../git/commit.ts";
import { diffCheckpoints } from "../../git/diff.ts";
import { type Difference, diffTrees, emptyTree, listTree } from "../../git/entries.ts";
import { readExtras } from "../../git/extras.ts";
import { type Git, GitError } from "../../git/git.ts";
import { ignoredAt } from "../../git/ignore-rules.ts";
import { freeWorktree } from "../../git/locks.ts";
import { isChecksOwn, notByChecks } from "../gates/check-files.ts";
import { Checks } from "../gates/checks.ts";
import { describeEnding, runCheck, withOutput } from "../gates/run-check.ts";
import type { Assignment, Performed } from "../work/assignment.ts";
import { gitOf, glance } from "./files.ts";

const HOOK_SECONDS = 600;
/** A formatter among the checks changes the files once, and then no more. */
const MOST_RERUNS = 2;

class HookObjects extends Error {}

export async function commitStep(assignment: Assignment): Promise<Performed> {
  const checks = new Checks(assignment);
  const { step } = checks;
  const outcome = await commitChecked(assignment, step, checks).catch((error): Outcome => {
    if (error instanceof HookObjects) return { kind: "failed", output: step.output ?? null, reason: error.message };
    // No agent can mend the repository, so this costs no attempt.
    if (error instanceof GitError)
      return { kind: "commitHeld", reason: `The commit could not be made. ${error.message}` };
    throw error;
  });
  // The hooks and the commit itself have changed what a checkpoint records.
  checks.forgetFiles();
  return { outcome, findings: checks.findings };
}

async function commitChecked(assignment: Assignment, step: Step, checks: Checks): Promise<Outcome> {
  const { run, settings } = assignment;
  const { repository, code } = run;
  if (!repository || !code?.first) throw new GitError(code?.missed ?? "The run has no checkpoints.");
  const git = gitOf(repository, settings);
  const own = run.unattended?.worktree;
  const isOwn = own?.path === repository.worktree;
  if (isOwn && git.root === own.path) await freeWorktree(git, own.branch);
  const trailers = [`Stepgate-Run: ${run.id}`, `Stepgate-Ticket: ${step.ticket}`];
  const madeBeforeCrash = await findCommit(git, trailers);
  // The run's last commit has the same trailers as its last step's own, which is recorded and so no sign of a crash.
  if (madeBeforeCrash && madeBeforeCrash !== step.commit) return { kind: "committed", commit: madeBeforeCrash };

  // The run's last commit comes after every gate, and the proof tells whether they saw these files.
  const objection = run.isWrappingUp ? undefined : await checkWhatIsThere(git, checks);
  if (objection) return objection;
  const now = await checkpointOf(checks);
  const { changes, atStake } = await changesToCommit(git, checks.added, { ...code, first: code.first }, now, isOwn);
  if (changes.length === 0) return { kind: "committed" };
  if (atStake.length > 0) {
    const reason = `The commit would take in work of your own, which was uncommitted when the run started: ${listNames(atStake)}.`;
    return { kind: "commitHeld", reason, atStake };
  }
  let hasRunHooks = false;
  const runHook: NewCommit["runHook"] = async (name, line, env) => {
    hasRunHooks = true;
    const ran = await runCheck(assignment, { label: name, line, cwd: git.root, env, timeoutSeconds: HOOK_SECONDS });
    if (!passed(ran))
      throw new HookObjects(
        withOutput(`Nothing was committed: the ${name} hook ${describeEnding(ran, HOOK_SECONDS)}.`, ran),
      );
  };
  const confirm: NewCommit["confirm"] = async (indexChanged) => {
    const after = hasRunHooks ? await glance(run, repository, settings) : now;
    const changed = await changedByHooks(git, changes, now, after);
    assignment.signal.throwIfAborted();
    if (changed.length === 0 && !indexChanged) return;
    const what = changed.length > 0 ? listNames(changed) : "what was staged";
    throw new HookObjects(
      `Nothing was committed: a hook of the repository changed ${what}. Look over that, and report again.`,
    );
  };
  const commit = await createCommit(git, {
    parent: now.head,
    changes,
    message: messageOf(step, run),
    trailers,
    runHook,
    confirm,
  });
  return { kind: "committed", commit };
}

async function checkpointOf(checks: Checks): Promise<Checkpoint> {
  const { checkpoint, missed } = await checks.files();
  if (!checkpoint) throw new GitError(missed);
  return checkpoint;
}

/** What is committed is what was approved and what was checked, so the checks run until they leave the files alone. */
async function checkWhatIsThere(git: Git, checks: Checks): Promise<Outcome | undefined> {
  const { verdict, lastChecks, output = null } = checks.step;
  const changedSince = async (tree: string): Promise<string[]> =>
    notByChecks(checks.added, await diffTrees(git, tree, (await checkpointOf(checks)).tree));
  const isAsNow = async (tree: string | undefined): Promise<boolean> =>
    tree !== undefined && (await changedSince(tree)).length === 0;
  let checked = lastChecks?.map(({ tree }) => tree) ?? [undefined];
  for (let reruns = 0; ; reruns++) {
    if (verdict && !(await isAsNow(verdict.tree)))
      return { kind: "commitHeld", reason: "The files have changed since they were approved." };
    if ((await Promise.all(checked.map(isAsNow))).every(Boolean)) return undefined;
    if (reruns === MOST_RERUNS) {
      const changed = listNames(await changedSince(checked[0] ?? ""));
      return {
        kind: "failed",
        output,
        reason: `Nothing was committed: the checks change ${changed} each time that they run. If one is only an untracked report, have Git ignore it.`,
      };
    }
    checked = [(await checkpointOf(checks)).tree];
    const outcome = await checks.tryGates({ output });
    if (outcome.kind === "unmet") return outcome;
  }
}

/**
 * The paths in which `HEAD` differs from the files because of this run, and those of them that were the user's work.
 * In a worktree that is the run's own, what its set-up changed is the run's too.
 */
async function changesToCommit(
  git: Git,
  addedByChecks: CheckFiles,
  { first, consented }: Code & { first: Checkpoint },
  now: Checkpoint,
  isOwn: boolean,
): Promise<{ changes: Difference[]; atStake: string[] }> {
  const empty = await emptyTree(git);
  const head = now.head ?? empty;
  const pathsBetween = async (from: string, to: string): Promise<Set<string>> =>
    new Set((await diffTrees(git, from, to)).map(({ path }) => path));
  // What was committed during the run and has been undone since is no longer a change from its start.
  const [edited, committed] = [await pathsBetween(first.tree, now.tree), await pathsBetween(first.head ?? empty, head)];
  const isRuns = ({ path, before }: Difference): boolean =>
    edited.has(path) || committed.has(path) || (isOwn && before !== undefined);
  const changes = (await diffTrees(git, head, now.tree)).filter(
    (file) => isRuns(file) && (file.before || !isChecksOwn(addedByChecks, file)),
  );

  const uncommitted = new Set(isOwn ? [] : (await readExtras(git, first)).uncommitted);
  const unlikeStart = await pathsBetween(first.tree, head);
  const wasIgnored = await ignoredAt(git, first);
  const renames = uncommitted.size > 0 ? (await diffCheckpoints(git, first, now)).files : [];
  const oldNames = new Map(renames.map(({ path, renamed_from }) => [path, renamed_from]));
  // The user may have committed it since, as it was.
  const heldUsersWork = (path: string | undefined): boolean =>
    path !== undefined && uncommitted.has(path) && (!committed.has(path) || unlikeStart.has(path));
  const isUsers = ({ path, before }: Difference): boolean =>
    heldUsersWork(path) || (!before && (heldUsersWork(oldNames.get(path)) || wasIgnored(path)));
  return {
    changes,
    atStake: changes
      .filter(isUsers)
      .map(({ path }) => path)
      .filter((path) => !consented.includes(path)),
  };
}

/** Of the files that the commit would hold. A hook may keep a log or a cache beside them. */
async function changedByHooks(
  git: Git,
  changes: Difference[],
  before: Checkpoint,
  after: Checkpoint,
): Promise<string[]> {
  const touched = await diffTrees(git, before.tree, after.tree);
  if (touched.length === 0) return [];
  const inHead = await listTree(git, before.head ?? (await emptyTree(git)));
  return touched
    .map(({ path }) => path)
    .filter((path) => inHead.has(path) || changes.some((change) => change.path === path));
}

function messageOf({ output = null, plan }: Step, run: Run): string {
  const value = readJson(output);
  const isMessage = !plan.task && (plan.commit || typeof value !== "object");
  const given =
    isJsonObject(value) && typeof value.message === "string" ? value.message : isMessage ? asText(output) : "";
  const fallback = plan.commit ? (plan.description ?? plan.id) : (run.title ?? run.plan.name);
  return given.replaceAll("\0", "").trim() || fallback;
}
