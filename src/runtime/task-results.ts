import { setImmediate as nextTurn } from "node:timers/promises";
import { sizeOf } from "../base/json.ts";
import type { Command, Settle } from "../engine/commands.ts";
import type { Receipt } from "./receipt.ts";

/** A larger result goes alone, which keeps a record within what one string can hold. */
const LARGEST_SHARED = 16 * 1024;

type Commit = (id: string, command: Command) => Promise<Receipt>;

/** The tasks of a run that end in one turn of the event loop share a record, and so a flush. */
export class TaskResults {
  readonly #commit: Commit;
  readonly #waiting = new Map<string, { results: Settle[]; committed: Promise<Receipt> }>();

  constructor(commit: Commit) {
    this.#commit = commit;
  }

  commit(id: string, result: Settle): Promise<Receipt> {
    // An interruption goes alone too, since it must not claim the next task as a result does.
    if (result.outcome.kind === "interrupted" || sizeOf(result) > LARGEST_SHARED) return this.#commit(id, result);
    let batch = this.#waiting.get(id);
    if (!batch) {
      const results: Settle[] = [];
      const committed = nextTurn().then(() => {
        this.#waiting.delete(id);
        return this.#commit(id, { type: "settleTogether", results });
      });
      batch = { results, committed };
      this.#waiting.set(id, batch);
    }
    batch.results.push(result);
    return batch.committed;
  }
}
