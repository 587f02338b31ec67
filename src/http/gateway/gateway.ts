import { join } from "node:path";
import { unescape as decodeLeniently } from "node:querystring";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Runtime } from "../../runtime/runtime.ts";
import { messageOf } from "../../support/errors.ts";
import { lazy } from "../../support/lazy.ts";
import type { Log } from "../../support/log.ts";
import type { Settings, ToolSetName } from "../../support/settings.ts";
import { requireOwnAccount } from "../accounts.ts";
import { type Handler, isRead, sendText } from "../exchange.ts";
import { lazyDashboard } from "../lazy-dashboard.ts";
import { answerPeers, fingerprint } from "../peers.ts";
import { createHttpServer, listen, publicUrlOf, stopServer, urlOf } from "../server.ts";
import { requireAdmin } from "../sign-in.ts";
import { bears, unauthorized } from "../tokens.ts";
import { Catalogue } from "./catalogue.ts";
import { Endpoint } from "./endpoint.ts";
import { healthRoutes } from "./health.ts";
import { toolboxSource } from "./in-process.ts";
import { ModuleFolder } from "./modules.ts";
import { type Limits, Sessions } from "./session.ts";
import type { ChildLimits } from "./shared-server.ts";
import type { Source } from "./source.ts";

export interface GatewayOptions extends Partial<Limits & ChildLimits> {
  port: number;
  mcps?: string;
  roots?: string[];
  configured?: Map<string, Source>;
  /** It lives in someone else's program, whose end it must not put off. */
  embedded?: boolean;
}

export interface Gateway {
  url: string;
  /** Throws, listing the known names, for any other. */
  urlOf(name: string): string;
  /** Opens the runtime, which from then on also takes queued jobs and interrupted work. */
  runtime(): Promise<Runtime>;
  close(): Promise<void>;
}

/** How long calls in flight may take to finish when the gateway stops. */
const GRACE_MS = 3000;

export async function startGateway(settings: Settings, log: Log, options: GatewayOptions): Promise<Gateway> {
  const { http } = settings;
  const { mcps = join(settings.cwd, "mcps"), roots = [settings.cwd], configured = new Map() } = options;
  const { maxSessions = 1000, idleSeconds = 1800, frozenSeconds = 120 } = options;
  const runtime = lazy(async () =>
    (await import("../../runtime/runtime.ts")).openRuntime(settings, log, {
      role: options.embedded ? "server" : "worker",
      roots,
    }),
  );
  const dashboardUrl = async (): Promise<string | undefined> =>
    http.dashboard ? (publicUrlOf(http) ?? url) : undefined;
  const toolbox = (sets: ToolSetName[]): Source => toolboxSource({ settings, log, sets, runtime, dashboardUrl });
  const builtIn = new Map(Object.entries({ workflow: toolbox(settings.tools), memory: toolbox(["memory"]) }));
  const modules = new ModuleFolder(mcps, join(settings.home, ".workflows", "cache", "modules"));
  const catalogue = new Catalogue({ builtIn, configured, modules }, log, { idleSeconds, frozenSeconds });
  const sessions = new Sessions({ maxSessions, idleSeconds });
  const metrics = lazy(async () => new (await import("./metrics.ts")).Metrics(sessions, runtime));
  const endpoint = new Endpoint(catalogue, sessions, (...call) => {
    if (!options.embedded) metrics().then((loaded) => loaded.record(...call), warn);
  });
  const dashboard = lazyDashboard(runtime);
  const warn = (error: unknown): void => log.warn(messageOf(error));

  const mcpRoutes: Handler = async (request, response, { pathname }) => {
    const path = /^\/mcp(?:\/(.*?))?\/?$/.exec(pathname);
    if (!path) return false;
    if (!http.token) await requireOwnAccount(request, "WORKFLOWS_TOKEN");
    else if (!bears(request, http.token)) throw unauthorized(response, "WORKFLOWS_TOKEN");
    response.on("close", () => response.errored && warn(response.errored));
    await endpoint.handle(decodeLeniently(path[1] ?? ""), request, response);
    return true;
  };
  const metricsRoute: Handler = async (request, response, { pathname }) => {
    if (pathname !== "/metrics" || !isRead(request)) return false;
    const { type, text } = await (await metrics()).scrape();
    sendText(response, 200, type, text);
    return true;
  };
  const server = createHttpServer(http, log, [
    mcpRoutes,
    healthRoutes(http, catalogue, runtime),
    ...(http.dashboard ? [answerPeers(await fingerprint(settings))] : []),
    requireAdmin(runtime),
    ...(options.embedded ? [] : [metricsRoute]),
    ...(http.dashboard ? [dashboard.handle] : []),
  ]);
  if (options.embedded) server.unref().on("connection", (socket) => socket.unref());

  catalogue.list(); // Warns of clashing names, and fails on a folder that cannot be read.
  await modules.warmUp();
  const url: string = urlOf(http.host, await listen(server, http.host, options.port));

  return {
    url,
    urlOf: (name) => `${url}/mcp/${encodeURIComponent(catalogue.find(name).name)}`,
    runtime,
    async close() {
      server.close();
      await endpoint.close(GRACE_MS);
      await Promise.all([dashboard.close(), catalogue.close(), (await runtime.ifStarted())?.close()]).catch(warn);
      await nextTurn(); // Lets the last answers leave.
      stopServer(server);
    },
  };
}
