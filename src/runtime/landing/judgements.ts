// A page asks about its tasks every few seconds, and judging one takes several starts of Git. So judgements are kept.

import { LRUCache } from "lru-cache";
import type { Self } from "../../engine/ownership.ts";
import { summarize } from "../../engine/summary.ts";
import { treesOf } from "../../engine/testimony.ts";
import { treeOf } from "../../git/changes.ts";
import { listChanges } from "../../git/diff.ts";
import { GitError } from "../../git/git.ts";
import { messageOf } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import type { Judgement } from "../../view/batch.ts";
import { readStanding } from "../proof/standing.ts";
import { Turns } from "../turns.ts";
import type { Surroundings } from "../work/assignment.ts";
import { findChange } from "./fitting.ts";
import { type Lineage, usersGit } from "./lineage.ts";

const AT_ONCE = 3;
/** A judgement expires, since evidence can come and go while its run and branch stay the same. */
const FRESH_MS = { proved: 600_000, other: 60_000 };

interface Kept {
  /** The run and the tip that were judged. */
  subject: string;
  /** It changes when a process finishes work on the change, which may have made evidence. */
  handling: string;
  /** The previous judgement, until the new one is ready. */
  value?: Judgement;
  staleAt: number;
  make(): Promise<Judgement>;
}

export class Judgements {
  readonly #surroundings: Surroundings;
  readonly #self: Self;
  /** By first run. */
  readonly #kept = new LRUCache<string, Kept>({ max: 5000 });
  readonly #lanes = new Turns();
  #queued = 0;

  constructor(surroundings: Surroundings, self: Self) {
    this.#surroundings = surroundings;
    this.#self = self;
  }

  /** Queues the judgement, and gives undefined until it is ready. */
  ifKnown(lineage: Lineage, tip: string | undefined): Judgement | undefined {
    return this.#keptFor(lineage, tip).value;
  }

  /** Makes the judgement now, ahead of the queue. */
  of(lineage: Lineage, tip: string | undefined): Promise<Judgement> {
    return this.#keptFor(lineage, tip).make();
  }

  #keptFor(lineage: Lineage, tip: string | undefined): Kept {
    const { first, latest } = lineage;
    const subject = [latest.id, latest.ending?.at, latest.code?.final?.bareTree, tip].join();
    const handling = [latest.carrier?.worker, first.landing?.last?.kind].join();
    const before = this.#kept.get(first.id);
    if (before?.subject === subject && before.handling === handling && Date.now() < before.staleAt) return before;
    const kept: Kept = {
      ...{ subject, handling },
      value: before?.subject === subject ? before.value : undefined,
      staleAt: Infinity,
      make: lazy(async () => {
        const value = await this.#judge(lineage, tip).catch(
          (error): Judgement => ({ standing: { state: "unreadable", cause: messageOf(error) } }),
        );
        const freshMs = FRESH_MS[value.standing.state === "proved" ? "proved" : "other"];
        Object.assign(kept, { value, staleAt: Date.now() + freshMs });
        return value;
      }),
    };
    this.#kept.set(first.id, kept);
    void this.#lanes.take(String(this.#queued++ % AT_ONCE), kept.make);
    return kept;
  }

  async #judge(lineage: Lineage, tip: string | undefined): Promise<Judgement> {
    const { runs, latest } = lineage;
    const standing = await readStanding(latest, this.#surroundings, this.#self);
    const [own, final] = [latest.unattended?.worktree, latest.code?.final];
    if (!own || !final || !("where" in standing)) return { standing };

    const git = usersGit(latest, this.#surroundings.settings);
    const summaries = runs.map(summarize).reverse();
    const load = async (id: string) => runs.find((run) => run.id === id);
    const source = { summaries, load, events: async () => [], others: [] };
    const found = await findChange({ git, lineage, source }).catch((error) =>
      error instanceof GitError ? undefined : Promise.reject(error),
    );
    const [from, to] = found?.witness
      ? [found.start, found.tip]
      : [latest.follows?.began ?? own.base, treesOf(final)[0] as string];
    const changes = await listChanges(git, { tree: await treeOf(git, from) }, { tree: await treeOf(git, to) });
    return { standing, changes, isAsLeft: found?.witness !== undefined && found.tip === tip };
  }
}
