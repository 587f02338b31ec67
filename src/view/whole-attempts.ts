// The attempts of a history that is all in memory, so that the event behind each entry is at hand.
import type { RunEvent } from "../engine/events.ts";
import type { Plan } from "../engine/plan.ts";
import type { Run } from "../engine/run.ts";
import type { RunStore } from "../store/run-store.ts";
import { Attempts } from "./attempts.ts";
import { entryOf, eventsOf, type HistoryEntry } from "./history.ts";

export async function attemptsOf(store: RunStore, run: Run): Promise<WholeAttempts> {
  return new WholeAttempts(run.plan, await eventsOf(store, run));
}

export class WholeAttempts extends Attempts {
  readonly history: RunEvent[];
  /** Each one's `index` is its event's place in `history`. */
  readonly entries: HistoryEntry[];

  constructor(plan: Plan, history: RunEvent[]) {
    super(plan);
    this.history = history;
    this.entries = history.map((event, index) => entryOf(event, 0, index));
    for (const entry of this.entries) this.add(entry);
  }

  /** The events behind those of these entries that are of one of these types. */
  events<Type extends RunEvent["type"]>(
    entries: (HistoryEntry | undefined)[],
    ...types: Type[]
  ): (RunEvent & { type: Type })[] {
    return entries
      .flatMap((entry) => (entry && this.history[entry.index]) ?? [])
      .filter((event): event is RunEvent & { type: Type } => types.some((type) => type === event.type));
  }
}
