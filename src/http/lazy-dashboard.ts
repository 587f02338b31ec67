import type { Runtime } from "../runtime/runtime.ts";
import { lazy } from "../support/lazy.ts";
import type { Handler } from "./exchange.ts";

export interface LazyDashboard {
  handle: Handler;
  hasBeenVisited(): Promise<boolean>;
  takeLeave(): Promise<void>;
  close(): Promise<void>;
}

/** The dashboard's routes, which are loaded when a request first reaches them. */
export function lazyDashboard(runtime: () => Promise<Runtime>): LazyDashboard {
  const dashboard = lazy(async () => (await import("./dashboard/routes.ts")).createDashboard(await runtime()));
  return {
    async handle(request, response, url) {
      const { handle } = await dashboard();
      // If the client left while the routes loaded, a stream would wait for ever for its "close" event.
      return response.closed || handle(request, response, url);
    },
    hasBeenVisited: async () => (await dashboard.ifStarted()) !== undefined,
    takeLeave: async () => (await dashboard.ifStarted())?.events.takeLeave(),
    close: async () => (await dashboard.ifStarted())?.events.close(),
  };
}
