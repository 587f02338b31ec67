import { unescape as unescapeUrl } from "node:querystring";
import { MIMEType, promisify } from "node:util";
import { brotliDecompress, gunzip, inflate } from "node:zlib";
import type { Dispatcher, FormData } from "undici";
import { quote } from "../base/text.ts";
import { untilAborted, withDeadline } from "./deadline.ts";
import { hasCode, messageOf } from "./errors.ts";
import { VERSION } from "./package.ts";
import { proxyFor } from "./proxy.ts";

const MIB = 1024 * 1024;
const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = { accept: "*/*", "accept-encoding": "gzip, deflate", "user-agent": `stepgate/${VERSION}` };
const CREDENTIAL_HEADERS = /^(host|cookie|(proxy-)?authorization|.*(key|token|secret))$/;
const DECOMPRESSORS = new Map(Object.entries({ gzip: gunzip, deflate: inflate, br: brotliDecompress }));

export interface HttpRequest {
  url: string;
  method: string;
  /** Names are compared without regard to case, and the later one wins. */
  headers?: Record<string, string>;
  body?: string | FormData;
  /** For the whole exchange, redirects and body included. */
  timeoutSeconds: number;
  /** Names the proxies. */
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  followRedirects?: boolean;
  verifyTls?: boolean;
  /** The largest body to accept, before and after decompression. 10 by default. */
  limitMib?: number;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case, and repeated headers are joined by commas. */
  headers: Record<string, string>;
  body: Buffer;
}

/** A request that would fail in the same way however often it was sent. */
export class HopelessRequest extends Error {}

interface Hop extends Pick<HttpRequest, "method" | "body"> {
  url: URL;
  headers: Record<string, string>;
}

const agents = new Map<string, Dispatcher>();

/** Sends one request, bounded in time and in size. Any status is a response; only a failed exchange throws. */
export async function httpRequest(request: HttpRequest): Promise<HttpResponse> {
  const { timeoutSeconds: seconds, signal: outer, followRedirects = false, verifyTls = true, limitMib = 10 } = request;
  let hop = firstHop(request);
  // The query is left out, since it may hold a key.
  const subject = `${hop.method} ${hop.url.origin}${hop.url.pathname}`;
  return withDeadline({ seconds, subject, outer }, async (signal) => {
    let proxy: string | undefined;
    try {
      for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        proxy = proxyFor(hop.url, request.env);
        const agent = await agentFor(proxy, verifyTls);
        // undici notices an abort only once it has a connection.
        const response = await untilAborted(exchange(agent, hop, signal, limitMib), signal);
        const { location } = response.headers;
        if (!followRedirects || !location || !REDIRECTS.includes(response.status)) return response;
        hop = redirected(hop, response.status, location);
      }
      throw new HopelessRequest(`it was redirected more than ${MOST_REDIRECTS} times`);
    } catch (error) {
      const hopeless = error instanceof HopelessRequest || hasCode(error, "UND_ERR_INVALID_ARG");
      const route = proxy ? ` through the proxy ${new URL(proxy).host}` : "";
      throw new (hopeless ? HopelessRequest : Error)(`${subject} failed${route}: ${messageOf(error).trim()}.`);
    }
  });
}

export function isSuccess({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}

/** The body in the character set that the response names, or else in UTF-8. */
export function bodyText({ headers, body }: HttpResponse): string {
  try {
    return new TextDecoder(new MIMEType(headers["content-type"] ?? "").params.get("charset") ?? "utf-8").decode(body);
  } catch {
    return new TextDecoder().decode(body);
  }
}

async function agentFor(proxy: string | undefined, verifyTls: boolean): Promise<Dispatcher> {
  const { Agent, Pool, ProxyAgent } = await import("undici");
  const connect = { rejectUnauthorized: verifyTls, timeout: 30_000 };
  // undici reconnects without end to a proxy that hangs up instead of opening a tunnel, unless the error loses its code.
  const clientFactory = (origin: URL, options: object): Dispatcher => {
    const pool = new Pool(origin, options);
    const openTunnel = pool.connect.bind(pool);
    return Object.assign(pool, {
      connect: (target: Dispatcher.ConnectOptions) =>
        openTunnel(target).catch((error: unknown) => Promise.reject(new Error(messageOf(error)))),
    });
  };
  const key = `${verifyTls} ${proxy}`;
  // Proxies commonly allow a tunnel only to port 443, so plain HTTP goes without one.
  const agent =
    agents.get(key) ??
    (proxy
      ? new ProxyAgent({ uri: proxy, requestTls: connect, proxyTunnel: false, clientFactory })
      : new Agent({ connect }));
  agents.set(key, agent);
  return agent;
}

function firstHop({ url: address, method, headers = {}, body }: HttpRequest): Hop {
  const url = parseUrl(address);
  const login = unescapeUrl(`${url.username}:${url.password}`);
  const basic = login === ":" ? {} : { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  // undici writes a header one byte to a character, so this sends it as UTF-8.
  const given = Object.entries(headers).map(([name, value]) => [
    name.toLowerCase(),
    Buffer.from(value.trim()).toString("latin1"),
  ]);
  return { url, method, body, headers: { ...DEFAULT_HEADERS, ...basic, ...Object.fromEntries(given) } };
}

function parseUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new HopelessRequest(`${quote(address)} is not an http:// or https:// URL`);
}

/** As browsers do: a POST becomes a GET, and credentials stay with the site that they were meant for. */
function redirected(from: Hop, status: number, location: string): Hop {
  const url = parseUrl(location, from.url);
  const becomesGet = status === 303 ? from.method !== "HEAD" : status < 303 && from.method === "POST";
  const sameSite = [from.url.origin, `https://${from.url.host}`].includes(url.origin);
  const kept = Object.entries(from.headers).filter(
    ([name]) => (sameSite || !CREDENTIAL_HEADERS.test(name)) && !(becomesGet && name.startsWith("content-")),
  );
  return { ...from, url, headers: Object.fromEntries(kept), ...(becomesGet && { method: "GET", body: undefined }) };
}

async function exchange(agent: Dispatcher, hop: Hop, signal: AbortSignal, limitMib: number): Promise<HttpResponse> {
  const { url, method, ...rest } = hop;
  const target = { origin: url.origin, path: url.pathname + url.search, method: method as Dispatcher.HttpMethod };
  const response = await agent.request({ ...target, ...rest, signal, headersTimeout: 0, bodyTimeout: 0 });
  const headers = Object.fromEntries(
    Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(", ")]),
  );
  const tooLarge = (): Error => new HopelessRequest(`the response is larger than the limit of ${limitMib} MiB`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response.body) {
    size += chunk.length;
    if (size > limitMib * MIB) throw tooLarge();
    chunks.push(chunk);
  }
  const sent = Buffer.concat(chunks);
  const decompress = DECOMPRESSORS.get(headers["content-encoding"]?.toLowerCase() ?? "");
  if (!decompress || size === 0) return { status: response.statusCode, headers, body: sent };
  const body = await promisify<Buffer, object, Buffer>(decompress)(sent, { maxOutputLength: limitMib * MIB }).catch(
    (error) => Promise.reject(hasCode(error, "ERR_BUFFER_TOO_LARGE") ? tooLarge() : error),
  );
  return { status: response.statusCode, headers, body };
}
