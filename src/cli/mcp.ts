import { setTimeout as sleep } from "node:timers/promises";
import { createMcpServer } from "../mcp/adapter.ts";
import { StdioTransport } from "../mcp/stdio-transport.ts";
import { createToolbox } from "../mcp/toolbox.ts";
import { toolSetsFor } from "../runtime/callers.ts";
import { messageOf } from "../support/errors.ts";
import { lazy } from "../support/lazy.ts";
import { createLog } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { exitCleanly } from "./lifetime.ts";

/** The dashboard and the search for interrupted work wait this long, so that the handshake is not held up. */
const HEAD_START_MS = 60;
/** How long calls may still finish once the client has closed our input. */
const LAST_ANSWERS_MS = 700;

export async function serveStdio(settings: Settings, isPlugin = false): Promise<void> {
  const log = createLog(settings);
  const runtime = lazy(async () => {
    const [{ openRuntime }, { keepHeapSmall }] = await Promise.all([
      import("../runtime/runtime.ts"),
      import("./small-heap.ts"),
    ]);
    keepHeapSmall();
    return openRuntime(settings, log, { role: "server" });
  });
  const isSpare = isPlugin && (await hasOtherServer(settings));
  const sets = isSpare ? [] : toolSetsFor(settings);
  const dashboard = lazy(async () => {
    if (!settings.http.dashboard) return undefined;
    return (await import("../http/shared-dashboard.ts")).shareDashboard(await runtime());
  });
  const toolbox = createToolbox({
    settings,
    log,
    sets,
    isPlugin,
    runtime,
    dashboardUrl: async () => (await dashboard())?.url,
  });
  const transport = new StdioTransport(process.stdin, process.stdout);

  const warmUp = setTimeout(
    () =>
      runtime()
        .then(dashboard)
        .catch((error) => log.warn(messageOf(error))),
    HEAD_START_MS,
  );
  if (settings.startedFor || isSpare) clearTimeout(warmUp);
  const exit = exitCleanly(log, async () => {
    clearTimeout(warmUp);
    for (let waited = 0; process.stdin.readableEnded && !transport.isIdle && waited < LAST_ANSWERS_MS; waited += 10)
      await sleep(10);
    await Promise.all([(await runtime.ifStarted())?.close(), toolbox.close(), (await dashboard.ifStarted())?.close()]);
  });
  await createMcpServer(toolbox).connect(transport);
  process.stdin.on("end", exit).on("error", exit);
  process.stdout.on("error", exit);
}

async function hasOtherServer(settings: Settings): Promise<boolean> {
  const [plugin, { projectOf }] = await Promise.all([
    import("../clients/claude/plugin.ts"),
    import("../workflow/project-folders.ts"),
  ]);
  return plugin.hasOtherServer({ settings, project: projectOf(settings.cwd, settings.home) });
}
