import { openRuntime } from "../runtime/runtime.ts";
import { createLog } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { exitCleanly, SERVICE_DEADLINE_MS } from "./lifetime.ts";

/** A server without a door. It outlasts a database that is away, even at its start. */
export async function runWorker(settings: Settings): Promise<void> {
  const log = createLog(settings);
  const runtime = await openRuntime(settings, log, { role: "worker" });
  if (!settings.databaseUrl)
    log.warn(
      "WORKFLOWS_DATABASE_URL is not set, so this worker takes no team's jobs, only this machine's unattended runs and this folder's blocks.",
    );
  exitCleanly(log, () => runtime.close(), SERVICE_DEADLINE_MS);
  // The runtime's own timers never keep a process alive.
  setInterval(() => {}, 3_600_000);
}
