import type { Run } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";

/** A waiter also looks by itself now and then, which is how it notices that an owner has died. */
const LOOK_EVERY_MS = 2000;

export interface Patience {
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** The call that is waiting for the result. Giving up on it never undoes or stops anything. */
export interface Caller {
  signal?: AbortSignal;
  progress?(message: string): void;
}

type Waiter = (known?: Run) => void;

/** Lets callers wait for a run to reach some state, whichever process takes it there. */
export class Waiters {
  readonly #store: RunStore;
  readonly #waiters = new Map<string, Set<Waiter>>();
  #unwatch: (() => void) | undefined;

  constructor(store: RunStore) {
    this.#store = store;
  }

  /** For this process's own commits, which need not wait for the store to tell of them. */
  announce(run: Run): void {
    this.#wake(run.id, run);
  }

  /** Gives the run once `isDone`, or as it stands when patience runs out, or undefined if it is deleted. */
  until(
    id: string,
    read: () => Promise<Run | undefined>,
    isDone: (run: Run) => boolean,
    patience: Patience,
  ): Promise<Run | undefined> {
    const { signal, timeoutMs } = patience;
    this.#unwatch ??= this.#store.watch((changed) => this.#wake(changed));
    const waiters = this.#waiters.get(id) ?? new Set();
    this.#waiters.set(id, waiters);

    return new Promise((resolve, reject) => {
      const finish = (settle: () => void): void => {
        clearInterval(looking);
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
        if (waiters.delete(look) && waiters.size === 0) this.#waiters.delete(id);
        settle();
      };
      const judge = (run: Run | undefined): void => {
        if (!run || isDone(run)) finish(() => resolve(run));
      };
      const look: Waiter = (known) =>
        known ? judge(known) : void read().then(judge, (error) => finish(() => reject(error)));
      const giveUp = (): void => finish(() => resolve(read()));
      const looking = setInterval(look, LOOK_EVERY_MS);
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
      signal?.addEventListener("abort", giveUp);
      waiters.add(look);
      if (signal?.aborted) giveUp();
      else look();
    });
  }

  #wake(id: string, known?: Run): void {
    for (const waiter of this.#waiters.get(id) ?? []) waiter(known);
  }
}
