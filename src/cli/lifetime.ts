import { CommandFailed, messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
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
  for (const signal of STOP_SIGNALS) process.on(signal, exit);
  return exit;
}

export async function untilInterrupted<Value>(use: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const stop = new AbortController();
  const onSignal = (): void => stop.abort(new CommandFailed("Interrupted."));
  for (const signal of STOP_SIGNALS) process.once(signal, onSignal);
  try {
    return await use(stop.signal);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
  }
}
