import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { quote } from "../base/text.ts";
import { HOST_AND_PORT, type HttpSettings, isLoopback } from "../support/settings.ts";
import { HttpError, isRead } from "./exchange.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "worker", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

export const SECURITY_HEADERS = new Map([
  ["Content-Security-Policy", CONTENT_SECURITY_POLICY],
  ["Cross-Origin-Opener-Policy", "same-origin"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["Referrer-Policy", "same-origin"],
  ["X-Content-Type-Options", "nosniff"],
  ["X-Frame-Options", "DENY"],
  ["Cache-Control", "no-store"],
]);

/** Turns away what another web page could make a browser send, and gives the URL of any other request. */
export function checkRequest(request: IncomingMessage, settings: HttpSettings): URL {
  const { origin, "content-type": type = "", "content-length": length, "transfer-encoding": chunked } = request.headers;
  const host = request.headers.host?.toLowerCase() ?? "";
  if (!isOwnHost(host, settings)) {
    const message = `This server does not answer to the host ${quote(host)}. If that is its name, add it to WORKFLOWS_ALLOWED_HOSTS.`;
    throw new HttpError(403, "forbidden", message);
  }
  if (origin !== undefined && !isOwnOrigin(origin, host, settings))
    throw new HttpError(403, "forbidden", `Requests from the origin ${quote(origin)} are not allowed.`);
  if (!isRead(request) && (chunked || Number(length) > 0) && !/^application\/json\s*(;|$)/i.test(type))
    throw new HttpError(415, "invalid_arguments", "A body must be sent with Content-Type: application/json.");
  try {
    if (request.url?.startsWith("/")) return new URL(`http://${host}${request.url}`);
  } catch {
    // Refused below.
  }
  throw new HttpError(400, "invalid_arguments", "The request's address is malformed.");
}

/** A tunnel changes the port, so that is ignored. DNS rebinding needs a name, so off loopback any IP address passes. */
function isOwnHost(host: string, settings: HttpSettings): boolean {
  const name = HOST_AND_PORT.exec(host)?.[1]?.replace(/^\[|\]$/g, "");
  if (name === undefined) return false;
  if (isLoopback(name) || (!isLoopback(settings.host) && isIP(name) !== 0)) return true;
  return name === settings.host.toLowerCase() || isAllowed(host, settings);
}

function isOwnOrigin(origin: string, host: string, settings: HttpSettings): boolean {
  if (origin === `http://${host}` || (origin === `https://${host}` && isAllowed(host, settings))) return true;
  // A proxy may put its own Host on the request.
  return settings.allowedHosts.some((allowed) => origin === `https://${allowed}`);
}

function isAllowed(host: string, { allowedHosts }: HttpSettings): boolean {
  const withoutPort = (text: string): string => text.replace(/:\d+$/, "");
  return allowedHosts.some((allowed) => withoutPort(allowed) === withoutPort(host));
}
