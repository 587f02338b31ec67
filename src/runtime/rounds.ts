import { messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";

const ROUND_EVERY_MS = 1000;

/** Runs an action so that its failure is noted and holds up no other. */
export type DespiteFaults = (action: () => Promise<unknown>) => Promise<void>;

/** Makes a round at once and then every second, one at a time. A fault that lasts is logged once. */
export class Rounds {
  readonly #makeRound: (despiteFaults: DespiteFaults) => Promise<void>;
  readonly #log: Log;
  #timer: NodeJS.Timeout | undefined;
  #latest: Promise<void> = Promise.resolve();
  #isBooked = false;
  #stopped = false;
  #lastFault: string | undefined;

  constructor(makeRound: (despiteFaults: DespiteFaults) => Promise<void>, log: Log) {
    this.#makeRound = makeRound;
    this.#log = log;
    this.hurry();
  }

  /** Brings the next round forward. */
  hurry(): void {
    if (this.#isBooked || this.#stopped) return;
    this.#isBooked = true;
    this.#latest = this.#latest.then(() => this.#round());
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #round(): Promise<void> {
    this.#isBooked = false;
    clearTimeout(this.#timer);
    let fault: string | undefined;
    const despiteFaults: DespiteFaults = async (action) => {
      try {
        if (!this.#stopped) await action();
      } catch (error) {
        fault ??= messageOf(error);
      }
    };
    await despiteFaults(() => this.#makeRound(despiteFaults));
    if (fault && fault !== this.#lastFault && !this.#stopped) this.#log.warn(fault);
    this.#lastFault = fault;
    this.#timer = setTimeout(() => this.hurry(), ROUND_EVERY_MS).unref();
  }
}
