// A run's chain, with the Git that can read it. The rules are those of proof/.

import type { ChangeList, NewLink } from "../engine/code.ts";
import { compareCheckpoints } from "../git/compare.ts";
import { listChanges } from "../git/diff.ts";
import { diffTrees, pathsBetween } from "../git/entries.ts";
import { readExtras } from "../git/extras.ts";
import type { Git } from "../git/git.ts";
import { changedByCommits, isAncestor } from "../git/head.ts";
import { replay } from "../git/replay.ts";
import { type Candidate, candidateOf } from "../proof/candidate.ts";
import { type Author, type Change, type Checkpoint, changesAnything, isSameEntry, type Link } from "../proof/chain.ts";
import {
  type Holding,
  type Holdings,
  hasStepsWork,
  holdingsOf,
  isAddedByCheck,
  type LinkChanges,
} from "../proof/holdings.ts";
import { readLink, uncommittedAt } from "./links.ts";

/** Caches what each link changed. A link never changes, and stays the same object from one revision to the next. */
const read = new WeakMap<Link, LinkChanges>();

export class Chain {
  readonly git: Git;
  readonly links: readonly Link[];
  #holdings: Promise<Holdings> | undefined;
  #candidate: Promise<Candidate> | undefined;

  constructor(git: Git, links: readonly Link[]) {
    this.git = git;
    this.links = links;
  }

  /** The chain must not be empty. */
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

  /** What some authors have changed since a checkpoint, in order. A link by Git gives the diff of its commits. */
  async changesSince(number: number, by: (author: Author) => boolean): Promise<(Change & { author: Author })[]> {
    const lists: (Change & { author: Author })[][] = [];
    for (const [at, link] of this.links.entries()) {
      const { author } = link;
      if (link.number <= number || !by(author)) continue;
      const changes =
        author.kind === "git" ? await diffTrees(this.git, author.from, author.to) : (await this.#read(at)).changes;
      lists.push(changes.map((change) => ({ ...change, author })));
    }
    return lists.flat();
  }

  /** A checkpoint plus the later pulls that are still in `HEAD`. Diffs and gates compare with this. */
  async withPulls(number: number, checkpoint: Checkpoint = this.upTo(number).latest): Promise<Checkpoint> {
    const [{ git, latest }, lists] = [this, [] as Change[][]];
    for (const { author } of this.links.filter((link) => link.number > number)) {
      if (author.kind !== "git" || !author.pulled || !(await isAncestor(git, author.pulled.commit, latest.head)))
        continue;
      const followed = await pathsBetween(git, author.from, author.to);
      const own = await changedByCommits(git, author.pulled.local, checkpoint.head);
      const pulled = await diffTrees(git, author.pulled.from, author.pulled.to);
      lists.push(pulled.filter(({ path }) => followed.has(path) && !own.has(path)));
    }
    return (await replay(git, checkpoint, lists.flat())).checkpoint;
  }

  /** A checkpoint plus the hooks' later reformatting. An approval or a seal of the first counts for this too. */
  async withReformatting(seen: Checkpoint): Promise<Checkpoint> {
    const changes: Change[] = [];
    for (const { author, from, to } of this.links.slice(
      this.links.findLastIndex(({ to }) => to.tree === seen.tree) + 1,
    )) {
      const paths = new Set(author.kind === "check" ? author.reformatted : []);
      if (from && paths.size > 0)
        changes.push(...(await diffTrees(this.git, from.tree, to.tree)).filter(({ path }) => paths.has(path)));
    }
    return (await replay(this.git, seen, changes)).checkpoint;
  }

  /** What the steps have changed since a checkpoint. */
  async workSince(number: number): Promise<ChangeList> {
    const leftOut = await this.leftByChecks();
    return listChanges(this.git, await this.withPulls(number), this.latest, [...leftOut]);
  }

  /** By default, the files that checks have added. Git is not asked anything if no check has written. */
  async writtenByChecks(which: (holding: Holding) => boolean = isAddedByCheck): Promise<Set<string>> {
    const hasWritten = this.links.some((link) => link.author.kind === "check" && changesAnything(link));
    const holdings = hasWritten ? await this.holdings() : [];
    return new Set([...holdings].flatMap(([path, holding]) => (which(holding) ? path : [])));
  }

  /** The files that checks have added, and that no step can have written. */
  leftByChecks(): Promise<Set<string>> {
    return this.writtenByChecks((holding) => isAddedByCheck(holding) && !hasStepsWork(holding));
  }

  /** How the files differ from `seen`. Unstored files are left out, except secrets, which can be committed. */
  async changesFrom(seen: Checkpoint): Promise<Change[]> {
    const { git, latest } = this;
    const secrets = [...(await readExtras(git, seen)).secrets, ...(await readExtras(git, latest)).secrets];
    return (await compareCheckpoints(git, await this.withReformatting(seen), latest)).filter(
      ({ path, before, after, unstored }) => !isSameEntry(before, after) && (!unstored || secrets.includes(path)),
    );
  }

  holdings(): Promise<Holdings> {
    this.#holdings ??= (async () => {
      const links: LinkChanges[] = [];
      for (const at of this.links.keys()) if (!this.#isCheckWithNext(at)) links.push(await this.#read(at));
      return holdingsOf(links);
    })();
    return this.#holdings;
  }

  candidate(): Promise<Candidate> {
    this.#candidate ??= this.holdings().then(async (holdings) =>
      candidateOf(holdings, await uncommittedAt(this.git, this.latest)),
    );
    return this.#candidate;
  }

  /** The checks of one report count as one, since one may remove what the next writes again. */
  #isCheckWithNext(at: number): boolean {
    const [link, next] = [this.links[at], this.links[at + 1]];
    return link?.number === next?.number && link?.author.kind === "check" && next?.author.kind === "check";
  }

  async #read(at: number): Promise<LinkChanges> {
    const link = this.links[at] as Link;
    if (!read.has(link)) {
      let first = at;
      while (this.#isCheckWithNext(first - 1)) first -= 1;
      // Git's links end in trees that were never on disk, so the ignore rules come from the last link before them.
      const rules = this.links.findLast(({ author }, index) => index < first && author.kind !== "git")?.to;
      read.set(link, await readLink(this.git, { ...link, from: this.links[first]?.from }, rules));
    }
    return read.get(link) as LinkChanges;
  }
}
