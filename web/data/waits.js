// The attempts that wait for a person's decision or answer, and what ended each earlier wait.
import { enter, idOf } from "./attempt.js";

export class Waits {
  /** @type {Set<Attempt>} */
  open = new Set();
  /** @type {Map<string, HistoryEntry>} By the `idOf` what began the wait. */
  #ends = new Map();
  /** @type {Map<number, HistoryEntry>} What somebody asked for, by revision. */
  #commands = new Map();

  /** @param {HistoryEntry} entry */
  note(entry) {
    if (entry.by && !this.#commands.has(entry.revision)) this.#commands.set(entry.revision, entry);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  begin(attempt, entry) {
    Object.assign(attempt, { state: "waiting", wait: entry, executing: false });
    this.open.add(attempt);
    enter(attempt, "wait", entry);
  }

  /**
   * @param {Attempt} attempt
   * @param {HistoryEntry} entry
   */
  end(attempt, entry) {
    if (this.open.delete(attempt) && attempt.wait) this.#ends.set(idOf(attempt.wait), entry);
  }

  /**
   * The entry that ended a wait. For a cancel or a rewind it is the command's entry, since only that names the person.
   * @param {HistoryEntry | undefined} wait
   */
  endOf(wait) {
    const end = wait && this.#ends.get(idOf(wait));
    return end && !end.by ? (this.#commands.get(end.revision) ?? end) : end;
  }
}
