// A run's chain, with the Git that can read it. The rules are those of proof/.
import { posix } from "node:path";
import type { ChangeList, NewLink } from "../engine/code.ts";
import { compareCheckpoints } from "../git/compare.ts";
import { listChanges, listFiles } from "../git/diff.ts";
import { baseOf, changeTree, diffTrees, MODE, readBlobs, undoing } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { movesOfHead } from "../git/head.ts";
import { ignoredAt } from "../git/ignore-rules.ts";
import { replay } from "../git/replay.ts";
import { type Candidate, candidateOf, type Uncommitted } from "../proof/candidate.ts";
import { type Author, type Change, type Checkpoint, isPull, type Link } from "../proof/chain.ts";
import { type Holdings, holdingsOf, isChecksOwn, type ReadLink } from "../proof/holdings.ts";

/** A link never changes, and a run keeps the same objects from one revision to the next. */
const read = new WeakMap<Link, ReadLink>();

export class Chain {
  readonly git: Git;
  readonly links: readonly Link[];
  #holdings: Promise<Holdings> | undefined;

  constructor(git: Git, links: readonly Link[]) {
    this.git = git;
    this.links = links;
  }

  /** There must be a link. */
  get latest(): Checkpoint {
    return (this.links.at(-1) as Link).to;
  }

  upTo(number: number): Chain {
    return new Chain(
      this.git,
      this.links.filter((link) => link.number <= number),
    );
  }

  with(number: number, added: NewLink[]): Chain {
    const links = [...this.links];
    for (const link of added) links.push({ ...link, number, from: links.at(-1)?.to });
    return new Chain(this.git, links);
  }

  /** The links that lead on to a new checkpoint. What Git has brought in on the way is not its author's. */
  async linksTo(to: Checkpoint, author: Author): Promise<NewLink[]> {
    const links: NewLink[] = [];
    const moves =
      this.links.length > 0 && author.kind !== "arrival" ? await movesOfHead(this.git, this.latest, to) : [];
    for (const [move, head] of moves) {
      const before = links.at(-1)?.to ?? this.latest;
      const { checkpoint } = await replay(this.git, before, await diffTrees(this.git, move.from, move.to));
      links.push({ to: { ...checkpoint, head, base: move.to }, author: move });
    }
    return [...links, { to, author }];
  }

  /** What the links by some authors have changed since a checkpoint, in order. Git's are those between its commits. */
  async changesSince(number: number, by: (author: Author) => boolean): Promise<Change[]> {
    const lists: Change[][] = [];
    for (const link of this.links.filter((each) => each.number > number && by(each.author))) {
      const { author } = link;
      lists.push(
        author.kind === "git" ? await diffTrees(this.git, author.from, author.to) : (await this.#read(link)).changes,
      );
    }
    return lists.flat();
  }

  /** A checkpoint as it would be now if there had been nothing but pulls. Diffs and gates begin there. */
  async afterPulls(number: number, checkpoint: Checkpoint = this.upTo(number).latest): Promise<Checkpoint> {
    return (await replay(this.git, checkpoint, await this.changesSince(number, isPull))).checkpoint;
  }

  /** What the steps have changed since a checkpoint. */
  async workSince(number: number): Promise<ChangeList> {
    const checksOwn = this.#hasChecks() ? [...(await this.holdings())].filter(([, each]) => isChecksOwn(each)) : [];
    // A sibling's work may be among what a check seems to have written.
    const leftOut = checksOwn.flatMap(([path, { isSteps }]) => (isSteps ? [] : path));
    return listChanges(this.git, await this.afterPulls(number), this.latest, leftOut);
  }

  /** Leaves out the files that checks have added and still have to themselves. */
  async notByChecks<Each extends Pick<Change, "path">>(changes: Each[]): Promise<Each[]> {
    const holdings = changes.length > 0 && this.#hasChecks() ? await this.holdings() : undefined;
    return changes.filter(({ path }) => !isChecksOwn(holdings?.get(path)));
  }

  holdings(): Promise<Holdings> {
    this.#holdings ??= (async () => {
      const links: ReadLink[] = [];
      for (const link of this.links) links.push(await this.#read(link));
      return holdingsOf(links);
    })();
    return this.#holdings;
  }

  async candidate(): Promise<Candidate> {
    const { git, latest } = this;
    const stored = await diffTrees(git, baseOf(latest), latest.tree);
    const links = stored.filter(({ after }) => after?.mode === MODE.link);
    const targets = await readBlobs(
      git,
      links.map(({ after }) => after?.id ?? ""),
    );
    const leadingOut = new Set(links.filter(({ path }, at) => leadsOut(path, String(targets[at]))));
    const { unstored, secrets } = await readExtras(git, latest);
    const uncommitted: Uncommitted[] = [
      ...stored.map((change): Uncommitted => (leadingOut.has(change) ? { ...change, hazard: "link" } : change)),
      ...unstored.map(([path, entry]): Uncommitted => {
        return {
          path,
          after: entry ?? undefined,
          unstored: true,
          hazard: secrets.includes(path) ? "secret" : undefined,
        };
      }),
    ];
    return candidateOf(await this.holdings(), uncommitted);
  }

  /** The latest checkpoint, with some of its uncommitted files as `HEAD` has them. */
  async without(changes: Change[]): Promise<Checkpoint> {
    const stored = changes.filter(({ unstored }) => !unstored);
    return { ...this.latest, tree: await changeTree(this.git, this.latest.tree, undoing(stored)) };
  }

  #hasChecks(): boolean {
    return this.links.some(({ author }) => author.kind === "check");
  }

  async #read(link: Link): Promise<ReadLink> {
    if (!read.has(link)) read.set(link, await readLink(this.git, link));
    return read.get(link) as ReadLink;
  }
}

async function readLink(git: Git, { number, author, takes, from, to }: Link): Promise<ReadLink> {
  if (!from) {
    const changes = await compareCheckpoints(git, { tree: baseOf(to) }, to);
    return { number, author, changes, committed: [], takes: (await readExtras(git, to)).uncommitted };
  }
  const [changes, committed] = await Promise.all([
    compareCheckpoints(git, from, to),
    diffTrees(git, baseOf(from), baseOf(to)),
  ]);
  const added = author.kind === "git" ? [] : changes.flatMap(({ path, before }) => (before ? [] : path));
  const mayRename = added.length > 0 && changes.some(({ after }) => !after);
  const renames = mayRename ? await listFiles(git, from.tree, to.tree) : [];
  const oldNames = new Map(renames.map(({ path, renamed_from }) => [path, renamed_from]));
  const revealed = await ignoredAt(git, from, added);
  const told = changes.map((change) => ({
    ...change,
    renamedFrom: oldNames.get(change.path),
    isRevealed: revealed.has(change.path),
  }));
  return { number, author, takes, changes: told, committed };
}

function leadsOut(path: string, target: string): boolean {
  const route = target.replaceAll("\\", "/");
  return /^(\/|\w:)/.test(route) || /^\.\.(\/|$)/.test(posix.join(posix.dirname(path), route));
}
