import { messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";

/** Clients kill a server that takes two seconds to go. */
const EXIT_DEADLINE_MS = 1500;
/** Below the ten seconds after which Docker kills a container. */
export const SERVICE_DEADLINE_MS = 8000;

/** Runs `close` and exits, on a signal or when the returned function is called. Nothing can hold the exit up for long. */
export function exitCleanly(log: Log, close: () => Promise<unknown>, deadlineMs = EXIT_DEADLINE_MS): () => void {
  let exiting = false;
  const exit = (): void => {
    if (exiting) return;
    exiting = true;
    setTimeout(() => process.exit(), deadlineMs);
    close()
      .catch((error) => log.warn(messageOf(error)))
      .finally(() => process.exit());
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, exit);
  return exit;
}
