import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;
const [SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS] = [10, 200];

/** Retries a check until it neither throws nor gives false or undefined. The limit only stops a hung test. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  // The pauses grow, so that a long wait leaves the processor to what it waits for.
  for (let pauseMs = SHORTEST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.15, LONGEST_PAUSE_MS)) {
    try {
      const result = await check();
      if (result !== false && result !== undefined) return result;
      throw new Error(`Still not true: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(pauseMs);
  }
}
