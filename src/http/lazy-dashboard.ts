import type { Runtime } from "../runtime/runtime.ts";
import { lazy } from "../support/lazy.ts";
import type { Handler } from "./exchange.ts";

/** The dashboard's routes, which are loaded when a request first reaches them. */
export function lazyDashboard(runtime: () => Promise<Runtime>): { handle: Handler; close(): Promise<void> } {
  const dashboard = lazy(async () => {
    // biome-ignore lint/suspicious/noTsIgnore: the routes are mounted as soon as they exist
    // @ts-ignore
    const routes = await import("./dashboard/routes.ts").catch((error) => Promise.reject(error));
    return routes.createDashboard(await runtime());
  });
  return {
    handle: async (...exchange) => (await dashboard()).handle(...exchange),
    close: async () => (await dashboard.ifStarted())?.close(),
  };
}
