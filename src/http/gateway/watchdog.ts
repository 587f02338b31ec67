import type { Instance } from "./instance.ts";

const LONGEST_ROUND_SECONDS = 5;
const FEWEST_ROUNDS = 4;

/**
 * Pings a child that has fallen silent, and ends one that keeps calls waiting without a word. It counts rounds rather
 * than time, so that a suspended machine does not make a child look frozen.
 */
export class Watchdog {
  readonly #timer: NodeJS.Timeout;
  #silentRounds = 0;

  constructor(instance: Instance, frozenSeconds: number) {
    const roundSeconds = Math.min(LONGEST_ROUND_SECONDS, frozenSeconds / FEWEST_ROUNDS);
    let heard = instance.messagesHeard;
    let waitedRounds = 0;
    this.#timer = setInterval(() => {
      if (heard !== instance.messagesHeard) [heard, this.#silentRounds, waitedRounds] = [instance.messagesHeard, 0, 0];
      else if (++this.#silentRounds === 1) instance.ping();
      else if (!instance.isIdle && ++waitedRounds * roundSeconds >= frozenSeconds)
        instance.onEnd(
          `answered nothing for ${frozenSeconds} s, not even a ping, and was stopped. If it was only busy, raise --frozen-timeout.`,
        );
    }, roundSeconds * 1000).unref();
  }

  /** A ping has gone unanswered for a whole round. */
  get isAlarmed(): boolean {
    return this.#silentRounds > 1;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
