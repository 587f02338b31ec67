import { openRuntime } from "../runtime/runtime.ts";
import { createLog } from "../support/log.ts";
import { SettingError, type Settings } from "../support/settings.ts";
import { exitCleanly } from "./lifetime.ts";

/** Below the ten seconds after which Docker kills a container. */
const EXIT_DEADLINE_MS = 8000;

/** A server without a door. It outlasts a database that is away, even at its start. */
export async function runWorker(settings: Settings): Promise<void> {
  if (!settings.databaseUrl)
    throw new SettingError("A worker needs WORKFLOWS_DATABASE_URL. Without a database, each server runs its own jobs.");
  if (!settings.automation.jobQueue)
    throw new SettingError("A worker has nothing to do while WORKFLOWS_JOB_QUEUE_ENABLED is off.");
  const log = createLog(settings);
  const runtime = await openRuntime(settings, log, { role: "worker" });
  exitCleanly(log, () => runtime.close(), EXIT_DEADLINE_MS);
  // The runtime's own timers never keep a process alive.
  setInterval(() => {}, 3_600_000);
}
