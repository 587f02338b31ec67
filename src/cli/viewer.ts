import { SharedDashboard } from "../http/shared-dashboard.ts";
import { openRuntime } from "../runtime/runtime.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { createLog } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { exitCleanly } from "./lifetime.ts";

/** The dashboard alone. If another process serves these runs already, this one stands by to take its place. */
export async function serveViewer(settings: Settings): Promise<void> {
  const log = createLog(settings);
  const runtime = await openRuntime(settings, log, { role: "observer" });
  const dashboard = new SharedDashboard(runtime);
  try {
    await dashboard.open();
  } catch (error) {
    await dashboard.close();
    await runtime.close();
    throw new CommandFailed(`No dashboard: ${messageOf(error)}`);
  }
  exitCleanly(log, () => dashboard.close().then(() => runtime.close()));
  console.log(`Dashboard: ${dashboard.url}`);
}
