import type { Fact, RunEvent } from "./events.ts";
import { Evolution } from "./evolve.ts";
import type { Instant, Run } from "./run.ts";

/** A decision being made. Each event takes effect at once, so that the next rule sees the run as it now is. */
export class Draft {
  /** Each event changes this object. A step that was read from it earlier does not change. */
  readonly run: Run;
  readonly now: Instant;
  readonly events: RunEvent[] = [];
  /** What the caller should be told about a command that was accepted. */
  readonly remarks: string[] = [];
  readonly #evolution: Evolution;

  constructor(run: Run, now: Instant) {
    this.#evolution = new Evolution(run);
    this.run = this.#evolution.run;
    this.now = now;
  }

  emit(fact: Fact): void {
    const event = { ...fact, at: this.now };
    this.events.push(event);
    this.#evolution.apply(event);
  }
}
