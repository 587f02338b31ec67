// The attempts that wait, and what ended each earlier wait for a person.
import type { Attempt } from "./attempt.ts";
import type { HistoryEntry } from "./history.ts";

export function idOf({ revision, index }: HistoryEntry): string {
  return `${revision}/${index}`;
}

export class Waits {
  /** For a person's decision or answer, longest first. */
  readonly open = new Set<Attempt>();
  /** Their agents cannot work. */
  readonly heldUp = new Set<Attempt>();
  /** By the id of what began the wait. */
  readonly #ends = new Map<string, HistoryEntry>();
  /** What somebody asked for, by revision. */
  readonly #commands = new Map<number, HistoryEntry>();

  note(entry: HistoryEntry): void {
    if (entry.by && !this.#commands.has(entry.revision)) this.#commands.set(entry.revision, entry);
  }

  /** To be called whenever an entry has changed an attempt. */
  track(attempt: Attempt, entry: HistoryEntry): void {
    const { state, obstacle, wait } = attempt;
    if (obstacle) this.heldUp.add(attempt);
    else this.heldUp.delete(attempt);
    if (state === "waiting" && !obstacle) this.open.add(attempt);
    else if (this.open.delete(attempt) && wait) this.#ends.set(idOf(wait), entry);
  }

  /** What ended a wait. For a cancel or a rewind it gives the command's entry, since only that names the person. */
  endOf(wait: HistoryEntry | undefined): HistoryEntry | undefined {
    const end = wait && this.#ends.get(idOf(wait));
    return end && !end.by ? (this.#commands.get(end.revision) ?? end) : end;
  }
}
