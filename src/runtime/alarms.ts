import type { Instant } from "../engine/run.ts";

/** One timer for each run. None keeps the process alive. */
export class Alarms {
  readonly #timers = new Map<string, NodeJS.Timeout>();

  /** Replaces the run's alarm, or with no time removes it. */
  set(id: string, at: Instant | undefined, ring: () => void): void {
    clearTimeout(this.#timers.get(id));
    if (at === undefined) this.#timers.delete(id);
    else this.#timers.set(id, setTimeout(ring, Date.parse(at) - Date.now()).unref());
  }

  close(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }
}
