import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Retries a check until it neither throws nor gives false or undefined. The limit only stops a hung test. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      const result = await check();
      if (result !== false && result !== undefined) return result;
      throw new Error(`Still not true: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(20);
  }
}
