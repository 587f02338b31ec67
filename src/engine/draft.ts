import type { Fact, RunEvent } from "./events.ts";
import { Evolution } from "./evolve.ts";
import type { Instant, Run } from "./run.ts";

/** A decision being made. Each event takes effect at once, so that the next rule sees the run as it now is. */
export class Draft {
  readonly events: RunEvent[] = [];
  /** What the caller should be told about a command that was accepted. */
  readonly notices: string[] = [];
  readonly #before: Run;
  readonly #now: Instant;
  #evolution: Evolution | undefined;

  constructor(run: Run, now: Instant) {
    this.#before = run;
    this.#now = now;
  }

  get run(): Run {
    return this.#evolution?.run ?? this.#before;
  }

  emit(fact: Fact): void {
    const event = { ...fact, at: this.#now };
    this.events.push(event);
    this.#evolution ??= new Evolution(this.#before);
    this.#evolution.apply(event);
  }
}
