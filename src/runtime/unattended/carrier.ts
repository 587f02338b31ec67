import { setTimeout as sleep } from "node:timers/promises";
import { awaitsCarrier, carriedOf, heldBack, mayLeave, type StaysFor, whoseTurn } from "../../engine/carrying.ts";
import { againstCarrying, isSameMachine, isSameOwner } from "../../engine/ownership.ts";
import { hasEnded, type Origin, type Run, statusOf } from "../../engine/run.ts";
import { messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import type { Runs } from "../runs.ts";
import type { ThisProcess } from "../this-process.ts";

const AGAIN_MS = 1000;

type Closable = Runs & { close(): Promise<void> };

/**
 * Gives each unattended run of this process its turn, and keeps it before the reconciler. The reconciler does the work, as
 * it does for any run.
 */
export class Carrier {
  /** Hears of each run as it is seen, and once more when it is no longer carried. */
  onSeen: (run: Run) => void = () => {};
  readonly #self: ThisProcess;
  readonly #runs: Closable;
  readonly #log: Log;
  /** As last seen. */
  readonly #carried = new Map<string, Run>();
  #heldBack = new Set<string>();

  constructor(self: ThisProcess, runs: Closable, log: Log) {
    this.#self = self;
    this.#runs = runs;
    this.#log = log;
  }

  /** Stores them all as queued before the first starts. */
  async start(origins: Origin[]): Promise<Run[]> {
    const first = { type: "carry", carrier: this.#self.owner } as const;
    const runs: Run[] = [];
    for (const origin of origins) runs.push(await this.#runs.create({ origin, first }));
    this.#carry(runs);
    return runs;
  }

  /** Becomes the carrier of each run that has none. With `evenIfAttended`, also of those that a person's own agent took over. */
  async adopt(ids: string[], { evenIfAttended = false } = {}): Promise<Run[]> {
    const runs: Run[] = [];
    for (const id of ids) {
      const { run } = await this.#runs.submit(id, async (now) => {
        const isFree = awaitsCarrier(now) || (evenIfAttended && now.isAttended);
        const isOurs = isFree && !hasEnded(now.phase) && !this.againstAdopting(now);
        return isOurs ? { type: "carry", carrier: this.#self.owner } : undefined;
      });
      if (run) runs.push(run);
    }
    this.#carry(runs);
    return runs;
  }

  againstAdopting(run: Run): string | undefined {
    return againstCarrying(run, this.#self);
  }

  carries(id: string): boolean {
    return this.#carried.has(id);
  }

  /** It stays queued until a person has seen to the runs before it. */
  holdsBack(id: string): boolean {
    return this.#heldBack.has(id);
  }

  /** This process has no more reason to stay for it. */
  isAtRest(id: string, staysFor: StaysFor): boolean {
    const run = this.#carried.get(id);
    return !run || mayLeave(carriedOf(run, false), this.holdsBack(id), staysFor);
  }

  /** Ends this process's work for good. Once it resolves, no run moves on here. */
  stop(): Promise<void> {
    return this.#runs.close();
  }

  /** Another process carries it. */
  isTaken({ carrier }: Run): boolean {
    return carrier !== undefined && !isSameOwner(carrier, this.#self.owner) && this.#self.isAlive(carrier);
  }

  isTakenHere(run: Run): boolean {
    return this.isTaken(run) && isSameMachine(run.server, this.#self);
  }

  /** They are taken on together, so that the turns go to those that are first in line. */
  #carry(runs: Run[]): void {
    const fresh = runs.filter((run) => this.#isOurs(run) && !this.#carried.has(run.id));
    for (const run of fresh) this.#carried.set(run.id, run);
    this.#giveTurns();
    for (const run of fresh) void this.#follow(run);
  }

  #isOurs({ carrier }: Run): boolean {
    return carrier !== undefined && isSameOwner(carrier, this.#self.owner);
  }

  async #follow(run: Run): Promise<void> {
    const { id } = run;
    let latest = run;
    const isOver = (seen: Run): boolean => {
      if (seen.revision <= latest.revision) return !this.#isOurs(latest);
      const hasMoved = statusOf(seen) !== statusOf(latest);
      latest = seen;
      this.#carried.set(id, seen);
      if (hasMoved) this.#giveTurns();
      this.onSeen(seen);
      return !this.#isOurs(seen);
    };
    await this.#despiteFaults(() => this.#runs.attend(id, "bystander", isOver, { signal: this.#self.closing }));
    this.#carried.delete(id);
    this.#giveTurns();
    // A teammate's process releases the runs of a machine that was only asleep, so take this one back.
    if (awaitsCarrier(latest) && !hasEnded(latest.phase)) await this.#despiteFaults(() => this.adopt([id]));
    this.onSeen(latest);
  }

  #giveTurns(): void {
    const { turns, mayWork } = this.#self;
    const before = new Set(turns);
    const carried = [...this.#carried.values()].map((run) => carriedOf(run, before.has(run.id)));
    this.#heldBack = new Set(heldBack(carried));
    turns.clear();
    for (const id of mayWork ? whoseTurn(carried) : []) {
      turns.add(id);
      if (!before.has(id)) void this.#despiteFaults(() => this.#begin(id));
    }
  }

  async #begin(id: string): Promise<void> {
    await this.#runs.submit(id, async ({ phase }) => (phase === "queued" ? { type: "start" } : undefined));
  }

  /** A night's work must outlast a store that is away for a while. */
  async #despiteFaults(action: () => Promise<unknown>): Promise<void> {
    for (let isFirst = true; this.#self.mayWork; isFirst = false) {
      try {
        await action();
        return;
      } catch (error) {
        if (isFirst && this.#self.mayWork) this.#log.warn(messageOf(error));
        await sleep(AGAIN_MS);
      }
    }
  }
}
