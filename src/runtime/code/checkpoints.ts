// Takes the checkpoint that is due, and works out what the history keeps with it.
import type { ChangeList, Checkpoint, Code, Repository, Review } from "../../engine/code.ts";
import type { Command } from "../../engine/commands.ts";
import type { AttemptChanges, CheckpointDetails } from "../../engine/events.ts";
import { activeSteps, awaitsApproval, findStep, hasEnded, type Run } from "../../engine/run.ts";
import { diffCheckpoints, patchOf } from "../../git/diff.ts";
import { emptyTree } from "../../git/entries.ts";
import { readExtras } from "../../git/extras.ts";
import type { Git } from "../../git/git.ts";
import { messageOf } from "../../support/errors.ts";
import type { Secrets } from "../../support/secrets.ts";
import type { Settings } from "../../support/settings.ts";
import { gitOf, keepCheckpoint } from "./files.ts";
import { finalCode } from "./final-code.ts";

const MOST_LISTED = 5000;
const MOST_NAMED = 200;
const REVIEW_BYTES = 512 * 1024;

type Lister = (from: Checkpoint) => Promise<ChangeList>;

/** `known` is one that was taken a moment ago, for the command that has just been decided. */
export async function recordCheckpoint(run: Run, settings: Settings, known?: Checkpoint): Promise<Command> {
  const { repository, code } = run;
  try {
    if (!repository || !code) throw new Error("The run has no repository.");
    return await describe(run, code, repository, known ?? (await keepCheckpoint(run, repository, settings)), settings);
  } catch (error) {
    return { type: "missCheckpoint", reason: messageOf(error) };
  }
}

export async function listChanges(git: Git, from: Checkpoint, to: Checkpoint): Promise<ChangeList> {
  const diff = await diffCheckpoints(git, from, to);
  return {
    ...diff,
    files: diff.files.slice(0, MOST_LISTED),
    more: Math.max(0, diff.files.length - MOST_LISTED) || undefined,
  };
}

/** At most `mostBytes` of a patch, in whole lines. It is masked before it is cut, so no half of a secret is left. */
export async function readablePatch(
  git: Git,
  trees: Pick<ChangeList, "from" | "to">,
  { secrets, mostBytes, paths }: { secrets: Secrets; mostBytes: number; paths?: string[] },
): Promise<Pick<Review, "patch" | "cut">> {
  const bytes = await patchOf(git, trees, { paths, mostBytes: 2 * mostBytes });
  const masked = Buffer.from(secrets.maskPatch(bytes.toString()));
  if (masked.length <= mostBytes && bytes.length <= 2 * mostBytes) return { patch: masked.toString() };
  return { patch: masked.toString("utf8", 0, masked.lastIndexOf("\n", mostBytes - 1) + 1), cut: true };
}

async function describe(
  run: Run,
  code: Code,
  repository: Repository,
  checkpoint: Checkpoint,
  settings: Settings,
): Promise<Command> {
  const git = gitOf(repository, settings);
  // The steps of a group began together, and so share their lists.
  const lists = new Map<string, Promise<ChangeList>>();
  const list = (from: Checkpoint, to: Checkpoint): Promise<ChangeList> => {
    const key = [from.tree, from.extras, to.tree, to.extras].join();
    const changes = lists.get(key) ?? listChanges(git, from, to);
    lists.set(key, changes);
    return changes;
  };
  // What a rewind puts back is no work of the attempt that it ends.
  const workSince: Lister = (from) => list(from, code.beforeRestore ?? checkpoint);
  const reviews = [];
  for (const { plan, ticket, atStake } of activeSteps(run).filter((step) => awaitsApproval(step) && !step.reported)) {
    // The user's own work was there before the run, so only a diff from the last commit shows it.
    const from = atStake
      ? { tree: checkpoint.head ?? (await emptyTree(git)) }
      : (code.reviewedUpTo?.checkpoint ?? code.first);
    const changes = await list(from ?? checkpoint, checkpoint);
    const patch = await readablePatch(git, changes, { secrets: settings.secrets, mostBytes: REVIEW_BYTES });
    reviews.push({ step: plan.id, ticket, ...changes, ...patch });
  }
  return {
    type: "recordCheckpoint",
    checkpoint,
    attempts: await listAttempts(run, code, workSince),
    reviews,
    unstored: await newlyUnstored(git, code.latest, checkpoint),
    // After a missed one, what is uncommitted may be the run's own work.
    uncommitted: code.first || code.missed ? undefined : await uncommittedAt(git, checkpoint),
    betweenSteps: await listBetweenSteps(code, workSince),
    final:
      hasEnded(run.phase) && !code.final ? await finalCode(run, git, code.first ?? checkpoint, checkpoint) : undefined,
  };
}

async function listAttempts(run: Run, { unlisted }: Code, listSince: Lister): Promise<AttemptChanges[]> {
  const attempts: AttemptChanges[] = [];
  for (const { step, ticket, from } of unlisted) {
    if (!from) continue;
    const { start, ticket: current } = findStep(run, step) ?? {};
    const beganEarlier = start && current === ticket && (start.tree !== from.tree || start.extras !== from.extras);
    attempts.push({
      step,
      ticket,
      ...(await listSince(from)),
      sinceStart: beganEarlier ? await listSince(start) : undefined,
    });
  }
  return attempts;
}

async function listBetweenSteps({ reopenedFrom }: Code, listSince: Lister): Promise<ChangeList | undefined> {
  const changes = reopenedFrom && (await listSince(reopenedFrom));
  return changes?.files.length ? changes : undefined;
}

async function uncommittedAt(git: Git, first: Checkpoint): Promise<ChangeList | undefined> {
  if (!first.head || (await readExtras(git, first)).uncommitted.length === 0) return undefined;
  const changes = await listChanges(git, { tree: first.head }, first);
  return changes.files.length > 0 ? changes : undefined;
}

async function newlyUnstored(
  git: Git,
  before: Checkpoint | undefined,
  now: Checkpoint,
): Promise<CheckpointDetails["unstored"]> {
  const namesIn = async (checkpoint?: Checkpoint): Promise<string[]> =>
    (await readExtras(git, checkpoint)).unstored.map(([path]) => path);
  const [then, files] = [await namesIn(before), await namesIn(now)];
  if (then.join("\0") === files.join("\0")) return undefined;
  return { files: files.slice(0, MOST_NAMED), more: Math.max(0, files.length - MOST_NAMED) || undefined };
}
