import type { IncomingMessage } from "node:http";
import type { Runtime } from "../../runtime/runtime.ts";
import { untilAborted, withDeadline } from "../../support/deadline.ts";
import { messageOf } from "../../support/errors.ts";
import type { HttpSettings } from "../../support/settings.ts";
import { type Handler, isRead, sendJson, wantsHtml } from "../exchange.ts";
import { bears, isAdmin, passOf, unauthorized } from "../tokens.ts";
import type { Catalogue } from "./catalogue.ts";

const STORE_SECONDS = 3;

/** `/health`, and `/` for anything but a browser. */
export function healthRoutes(settings: HttpSettings, catalogue: Catalogue, runtime: () => Promise<Runtime>): Handler {
  const { token, dashboard } = settings;
  const askStore = async (): Promise<unknown> => (await runtime()).store.list({ busy: true }, { limit: 1 });
  const isFromAdmin = async (request: IncomingMessage, url: URL): Promise<boolean> => {
    // A request with no credentials skips the store, so that a load balancer does not wait for a silent store twice.
    const lock = (request.headers.authorization || passOf(request, url)) && (await (await runtime()).adminToken.lock());
    return lock ? isAdmin(request, url, lock, (await runtime()).store) : false;
  };

  return async (request, response, url) => {
    const isRoot = url.pathname === "/" && !(dashboard && wantsHtml(request));
    if (!isRead(request) || !(isRoot || url.pathname === "/health")) return false;
    const isTrusted = !token || bears(request, token) || (await isFromAdmin(request, url).catch(() => false));
    if (isRoot && !isTrusted) throw unauthorized(response, "WORKFLOWS_TOKEN");

    const reason = await withDeadline({ seconds: STORE_SECONDS, subject: "The store" }, (signal) =>
      untilAborted(askStore(), signal),
    ).then(() => undefined, messageOf);
    const servers = catalogue.list();
    const unresponsive = servers.filter(({ isUnresponsive }) => isUnresponsive).map(({ name }) => name);
    // A load balancer has no token, and needs only the status.
    const details = isTrusted && {
      reason,
      available: servers.map(({ name }) => name),
      loaded: servers.filter(({ isLoaded }) => isLoaded).map(({ name }) => name),
      ...(unresponsive.length > 0 && { unresponsive }),
    };
    // One frozen child is no reason to take the other servers out of service.
    const status = reason !== undefined ? "unavailable" : unresponsive.length > 0 ? "degraded" : "ok";
    sendJson(response, status === "unavailable" ? 503 : 200, { status, ...details });
    return true;
  };
}
