// Asks Git about single links: which authors a new checkpoint has, and what a link changed.
import { posix } from "node:path";
import type { NewLink } from "../engine/code.ts";
import { compareCheckpoints } from "../git/compare.ts";
import { listFiles } from "../git/diff.ts";
import { baseOf, changeTree, diffTrees, MODE, pathsBetween, readBlobs } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { movesOfHead } from "../git/head.ts";
import { ignoredAt } from "../git/ignore-rules.ts";
import { replay } from "../git/replay.ts";
import type { Uncommitted } from "../proof/candidate.ts";
import type { Checkpoint, Link } from "../proof/chain.ts";
import type { LinkChanges } from "../proof/holdings.ts";
import { isReformatting } from "./reformatting/reformatting.ts";

/** The links for what Git brought in between two checkpoints. The rest of the difference has another author. */
export async function linksByGit(git: Git, then: Checkpoint, now: Checkpoint, since: string): Promise<NewLink[]> {
  const links: NewLink[] = [];
  for (const [move, head] of await movesOfHead(git, then, now, since)) {
    const [changed, unlikeHead] = [
      await pathsBetween(git, then.tree, now.tree),
      await pathsBetween(git, move.to, now.tree),
    ];
    // A file did not follow `HEAD` if it is unchanged on disk and differs from the new commit.
    const stayed = (await diffTrees(git, move.from, move.to)).filter(
      ({ path }) => !changed.has(path) && unlikeHead.has(path),
    );
    const from = await changeTree(git, move.from, stayed);
    const { checkpoint } = await replay(git, links.at(-1)?.to ?? then, await diffTrees(git, from, move.to));
    links.push({ to: { ...checkpoint, head, base: move.to }, author: { ...move, from } });
  }
  return links;
}

/** `rules` is the checkpoint that says what Git ignored before the link. */
export async function readLink(git: Git, { number, author, adopts, from, to }: Link, rules = to): Promise<LinkChanges> {
  const { uncommitted } = await readExtras(git, to);
  const changes = await compareCheckpoints(git, from ?? { tree: baseOf(to) }, to);
  if (!from) return { number, author, changes, committed: [], adopts: uncommitted };
  const added = author.kind === "git" ? [] : changes.flatMap(({ path, before }) => (before ? [] : path));
  const mayRename = added.length > 0 && changes.some(({ after }) => !after);
  const renames = mayRename ? await listFiles(git, from.tree, to.tree) : [];
  const oldNames = new Map(renames.map(({ path, renamed_from }) => [path, renamed_from]));
  const [revealed, wasStaged] = [
    await ignoredAt(git, rules, added),
    new Set((await readExtras(git, from)).uncommitted),
  ];
  return {
    ...{ number, author, adopts },
    changes: changes.map((each) => ({
      ...each,
      renamedFrom: oldNames.get(each.path),
      isRevealed: revealed.has(each.path),
    })),
    committed: await diffTrees(git, baseOf(from), baseOf(to)),
    staged: uncommitted.filter((path) => !wasStaged.has(path)),
  };
}

/** The files of which only the layout differs between two trees. */
export async function reformattedBetween(git: Git, from: string, to: string): Promise<string[]> {
  const edits = (await diffTrees(git, from, to)).flatMap(({ path, before, after }) =>
    before && before.mode === after?.mode && before.mode !== MODE.link ? { path, ids: [before.id, after.id] } : [],
  );
  const texts = await readBlobs(
    git,
    edits.flatMap(({ ids }) => ids),
  );
  return edits.flatMap(({ path }, at) => {
    const [before, after] = [texts[2 * at], texts[2 * at + 1]];
    return before && after && isReformatting(path, before.toString("latin1"), after.toString("latin1")) ? path : [];
  });
}

export async function uncommittedAt(git: Git, checkpoint: Checkpoint): Promise<Uncommitted[]> {
  const changes: Uncommitted[] = await diffTrees(git, baseOf(checkpoint), checkpoint.tree);
  const symlinks = changes.filter(({ after }) => after?.mode === MODE.link);
  const targets = await readBlobs(
    git,
    symlinks.flatMap(({ after }) => after?.id ?? []),
  );
  for (const [at, change] of symlinks.entries()) if (leadsOut(change.path, String(targets[at]))) change.hazard = "link";
  const { unstored, secrets } = await readExtras(git, checkpoint);
  for (const [path, entry] of unstored)
    changes.push({
      path,
      after: entry ?? undefined,
      unstored: true,
      hazard: secrets.includes(path) ? "secret" : undefined,
    });
  return changes;
}

function leadsOut(path: string, target: string): boolean {
  const route = target.replaceAll("\\", "/");
  return /^(\/|\w:)/.test(route) || /^\.\.(\/|$)/.test(posix.join(posix.dirname(path), route));
}
