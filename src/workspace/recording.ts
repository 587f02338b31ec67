// Takes the checkpoint that is due, and works out what the history keeps with it.

import { makesCommits } from "../engine/carrying.ts";
import { type ChangeList, type Code, checkpointOf, lastNumberOf, type Review, type Trail } from "../engine/code.ts";
import type { Command } from "../engine/commands.ts";
import type { AttemptChanges } from "../engine/events.ts";
import { activeSteps, awaitsApproval, findStep, hasEnded, type Run, type Step } from "../engine/run.ts";
import { listChanges, patchOf } from "../git/diff.ts";
import { baseOf } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { type Checkpoint, changesAnything, idleSince, type Link, linksReviewed, type Trees } from "../proof/chain.ts";
import { isRewrittenByCheck } from "../proof/holdings.ts";
import { messageOf } from "../support/errors.ts";
import type { Secrets } from "../support/secrets.ts";
import type { Settings } from "../support/settings.ts";
import type { Chain } from "./chain.ts";
import { asNew, chainOf, keep, look } from "./files.ts";
import { finalCode } from "./final-code.ts";
import { publish } from "./own-branch.ts";
import { beganAt, treeOfCommit } from "./trees.ts";

const MOST_NAMED = 200;
const REVIEW_BYTES = 512 * 1024;

/** What was seen a moment ago, for the command that has just been decided. */
export interface Glimpse {
  checkpoint?: Checkpoint;
  trail?: Trail;
}

export async function takeDueCheckpoint(run: Run, settings: Settings, seen: Glimpse): Promise<Command> {
  try {
    return await describe(run, run.code as Code, await chainNow(run, settings, seen), settings);
  } catch (error) {
    return { type: "missCheckpoint", reason: messageOf(error) };
  }
}

/** At most `mostBytes` of a patch, in whole lines. It is masked before it is cut, so no half of a secret is left. */
export async function readablePatch(
  git: Git,
  trees: Trees,
  { secrets, mostBytes, paths }: { secrets: Secrets; mostBytes: number; paths?: string[] },
): Promise<Pick<Review, "patch" | "cut">> {
  const bytes = await patchOf(git, trees, { paths, mostBytes: 2 * mostBytes });
  const masked = Buffer.from(secrets.maskPatch(bytes.toString()));
  if (masked.length <= mostBytes && bytes.length <= 2 * mostBytes) return { patch: masked.toString() };
  return { patch: masked.toString("utf8", 0, masked.lastIndexOf("\n", mostBytes - 1) + 1), cut: true };
}

async function chainNow(run: Run, settings: Settings, { checkpoint, trail }: Glimpse): Promise<Chain> {
  if (trail?.after === lastNumberOf(run.code) && trail.links.length > 0) {
    const from = chainOf(run, settings).with(trail.after + 1, trail.links);
    return trail.isCurrent ? from : look(run, settings, { from, author: { kind: "step" } });
  }
  // Another step of its group was recorded while the checks ran, so what they saw is out of date.
  const author =
    run.code?.author.kind === "step" ? trail?.links.find((link) => link.author.kind === "check")?.author : undefined;
  return look(run, settings, { known: checkpoint, author });
}

async function describe(run: Run, code: Code, chain: Chain, settings: Settings): Promise<Command> {
  const [{ git, latest: checkpoint }, { secrets }] = [chain, settings];
  const links = chain.links.slice(code.links.length);
  const { author } = links.at(-1) as Link;
  // What a rewind puts back is no work of the attempt that it ends.
  const beforeRestore = author.kind === "restore" ? chain.upTo(lastNumberOf(code)) : chain;
  const listSince = async (from?: Checkpoint | false): Promise<ChangeList | undefined> => {
    const changes = from ? await listChanges(git, from, beforeRestore.latest) : undefined;
    return changes?.files.length ? changes : undefined;
  };
  const attempts = await listAttempts(run, code, beforeRestore);
  const reviews = [];
  for (const step of activeSteps(run).filter((each) => awaitsApproval(each) && !each.reported)) {
    const changes = await toBeApproved(run, step, chain);
    const patch = await readablePatch(git, changes, { secrets, mostBytes: REVIEW_BYTES });
    reviews.push({ step: step.plan.id, ticket: step.ticket, ...changes, ...patch });
  }
  const final = hasEnded(run.phase) && !code.final ? await finalCode(run, chain) : undefined;
  const start = links.some(({ author }) => author.kind === "git") ? (await chain.withPulls(1)).tree : undefined;
  const lists = [...attempts, ...attempts.flatMap(({ sinceStart }) => sinceStart ?? []), ...reviews];
  await keep(run, chain, [start, final?.bareTree, final?.candidate, ...lists.flatMap(({ from, to }) => [from, to])]);
  // If this fails, the run's next commit will be held with the reason.
  await publish(run, settings, checkpoint).catch(() => {});

  const earlier = links.slice(0, -1).filter(changesAnything).map(asNew);
  const byChecks = makesCommits(run) ? [...(await chain.writtenByChecks(isRewrittenByCheck))] : [];
  const isFirst = code.links.length === 0 && author.kind !== "arrival" && checkpoint.head !== undefined;
  return {
    ...{ type: "recordCheckpoint", checkpoint, author, attempts, reviews, final, start },
    earlier: earlier.length > 0 ? earlier : undefined,
    byChecks: byChecks.length > 0 ? byChecks.slice(0, MOST_NAMED) : undefined,
    unstored: await newlyUnstored(git, checkpointOf(code), checkpoint),
    uncommitted: await listSince(isFirst && { tree: baseOf(checkpoint) }),
    betweenSteps: await listSince(!code.final && idleSince(chain.links)),
  };
}

async function listAttempts(run: Run, { unlisted }: Code, chain: Chain): Promise<AttemptChanges[]> {
  // The steps of a group began together, and so share their lists.
  const lists = new Map<number, ChangeList>();
  const since = async (number: number): Promise<ChangeList> => {
    if (!lists.has(number)) lists.set(number, await chain.workSince(number));
    return lists.get(number) as ChangeList;
  };
  const attempts: AttemptChanges[] = [];
  for (const { step, ticket, from } of unlisted) {
    if (!from) continue;
    const { start, ticket: current } = findStep(run, step) ?? {};
    const [own, whole] = [await since(from), await since((current === ticket && start) || from)];
    attempts.push({ step, ticket, ...own, sinceStart: whole.from === own.from ? undefined : whole });
  }
  return attempts;
}

/** What a person has yet to see. It has the files that the server's commits leave out, as an agent can commit too. */
async function toBeApproved(run: Run, { asked }: Step, chain: Chain): Promise<ChangeList> {
  // The user's own work was there before the run, so only a diff from the last commit shows it.
  const from = asked?.atStake ? { tree: baseOf(chain.latest) } : await lastSeen(run, chain);
  const changes = await listChanges(chain.git, from, chain.latest);
  const leftOut = new Set(makesCommits(run) ? (await chain.candidate()).leftOut.map(({ path }) => path) : []);
  const byChecks = await chain.writtenByChecks(({ writer }) => writer === "check");
  return {
    ...changes,
    files: changes.files.map((file) => ({
      ...file,
      left_out: leftOut.has(file.path) || undefined,
      by_check: byChecks.has(file.path) || undefined,
    })),
  };
}

/** Commits that were made by hand are there before a follow-up begins, so its first approval is of the whole change. */
async function lastSeen(run: Run, chain: Chain): Promise<Checkpoint> {
  const [{ follows }, reviewed] = [run, linksReviewed(chain.links)];
  if (follows && reviewed.length === 1 && follows.showing.tree !== (await treeOfCommit(chain, follows.tip)))
    return { tree: await treeOfCommit(chain, await beganAt(chain, run)) };
  const { number, to } = reviewed.at(-1) as Link;
  return chain.withPulls(number, to);
}

async function newlyUnstored(git: Git, before: Checkpoint | undefined, now: Checkpoint): Promise<Code["unstored"]> {
  const namesIn = async (checkpoint?: Checkpoint): Promise<string[]> =>
    (await readExtras(git, checkpoint)).unstored.map(([path]) => path);
  const [then, files] = [await namesIn(before), await namesIn(now)];
  if (then.join("\0") === files.join("\0")) return undefined;
  return { files: files.slice(0, MOST_NAMED), more: Math.max(0, files.length - MOST_NAMED) || undefined };
}
