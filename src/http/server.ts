import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { quote } from "../base/text.ts";
import { refusalOf } from "../runtime/receipt.ts";
import { messageOf } from "../support/errors.ts";
import type { Log } from "../support/log.ts";
import type { HttpSettings } from "../support/settings.ts";
import { type Handler, HttpError, refused, sendJson } from "./exchange.ts";
import { checkRequest, SECURITY_HEADERS } from "./guards.ts";

/** Longer than proxies and clients keep an idle connection, so that none writes to one that we are closing. */
const KEEP_ALIVE_MS = 125_000;
const ALL_ADDRESSES: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** The one server behind the dashboard and the gateway. A request that passes the guards goes to each handler in turn. */
export function createHttpServer(settings: HttpSettings, log: Log, handlers: Handler[]): Server {
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of SECURITY_HEADERS) response.setHeader(name, value);
    const url = checkRequest(request, settings);
    for (const handle of handlers) if (await handle(request, response, url)) return;
    throw new HttpError(404, "not_found", `There is nothing to ${request.method} at ${quote(url.pathname)}.`);
  }

  const server = createServer({ keepAlive: true, keepAliveInitialDelay: 30_000 }, (request, response) =>
    answer(request, response).catch((error) => {
      const { status, code, message } = asHttpError(error, log);
      if (response.headersSent) return void response.destroy();
      // MCP clients look for a JSON-RPC error, and everything else for `refused`.
      const forMcp = request.url?.startsWith("/mcp/") && { jsonrpc: "2.0", id: null, error: { code: -32000, message } };
      sendJson(response, status, { refused: { code, message }, ...forMcp });
    }),
  );
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  return server.on("error", (error) => server.listening && log.warn(messageOf(error)));
}

function asHttpError(error: unknown, log: Log): HttpError {
  if (error instanceof HttpError) return error;
  try {
    return refused(refusalOf(error));
  } catch {
    log.error((error instanceof Error && error.stack) || messageOf(error));
    return new HttpError(500, "internal_error", "The server failed. Its log says why.");
  }
}

/** Gives the port, which the system picks if it is 0. */
export async function listen(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen(port, host), "listening");
  return (server.address() as AddressInfo).port;
}

/** Frees the port at once, and cuts whatever is still connected. */
export function stopServer(server: Server): void {
  server.close();
  server.closeAllConnections();
}

/** Where this machine reaches a server that listens on `host`. */
export function urlOf(host: string, port: number): string {
  const name = ALL_ADDRESSES[host] ?? host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}`;
}

/** Where others reach the server, if it stands behind a proxy. */
export function publicUrlOf({ allowedHosts: [proxy] }: HttpSettings): string | undefined {
  return proxy && `https://${proxy}`;
}
