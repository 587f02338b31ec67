import { setTimeout as sleep } from "node:timers/promises";
import { StorageError } from "../../store/storage-error.ts";

const RETRY_MS = 500;

/** Work that has finished must not be done again, so its result is held until the store is back. */
export async function insist<Value>(signal: AbortSignal, store: () => Promise<Value>): Promise<Value> {
  for (;;) {
    try {
      return await store();
    } catch (error) {
      if (signal.aborted || !(error instanceof StorageError)) throw error;
      await sleep(RETRY_MS);
    }
  }
}
