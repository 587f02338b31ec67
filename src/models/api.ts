import type { FormData } from "undici";
import { isJsonObject } from "../base/json.ts";
import { parseData } from "../base/parse-json.ts";
import { clip } from "../base/text.ts";
import { wellFormedJson } from "../base/well-formed.ts";
import { bodyText, HopelessRequest, type HttpResponse, httpRequest, isSuccess } from "../support/http-request.ts";
import type { ModelOptions } from "./config.ts";

/** What one call needs, once the defaults, the profile and the block's inputs have been combined. */
export interface Connection extends ModelOptions {
  model: string;
  timeout: number;
  max_retries: number;
  retry_delay: number;
  /** Seconds after which no further attempt is begun. */
  patience?: number;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface Endpoint {
  url: string;
  headers: Record<string, string>;
  limitMib?: number;
}

/** OpenAI's and Anthropic's own clients retry these statuses, and every 5xx. */
const TRANSIENT = [408, 409, 429];

/** The provider answered with an error status. */
export class ApiError extends Error {
  readonly status: number;
  readonly isTransient: boolean;
  /** The wait that its `retry-after` header asked for, or 0. */
  readonly waitSeconds: number;

  constructor({ status, headers }: HttpResponse, text: string) {
    super(`The provider answered with HTTP ${status}: ${clip(text.trim(), 1000)}`);
    this.status = status;
    const advice = headers["x-should-retry"];
    this.isTransient = advice ? advice === "true" : status >= 500 || TRANSIENT.includes(status);
    const { "retry-after": after = "", "retry-after-ms": afterMs } = headers;
    const seconds = /^[\d.]+$/.test(after) ? Number(after) : (Date.parse(after) - Date.now()) / 1000;
    this.waitSeconds = Math.max(0, Number(afterMs) / 1000 || seconds || 0);
  }
}

/** Whether the provider refused a request with a message that names this parameter. */
export function objectsTo(parameter: string, error: unknown): boolean {
  return error instanceof ApiError && error.status !== 429 && error.message.includes(parameter);
}

/** Whether a request may have failed for what it held. Some servers answer 500 to a text that is too long. */
export function mayBeCausedByContent(error: unknown): boolean {
  const answer = error instanceof Error ? (error.cause ?? error) : error;
  return answer instanceof ApiError && answer.status !== 429;
}

/** Posts JSON or a form. `Reply` is what the vendor documents, so callers treat each part of it as optional. */
export async function post<Reply>(
  { url, headers, limitMib }: Endpoint,
  payload: Record<string, unknown> | FormData,
  { extra_headers, timeout, env, signal }: Connection,
): Promise<Reply> {
  const isForm = Symbol.iterator in payload;
  const response = await httpRequest({
    url,
    method: "POST",
    headers: { ...(!isForm && { "content-type": "application/json" }), ...headers, ...extra_headers },
    body: isForm ? (payload as FormData) : wellFormedJson(JSON.stringify(payload)),
    timeoutSeconds: timeout,
    env,
    signal,
    limitMib,
  });
  const text = bodyText(response);
  if (!isSuccess(response)) throw new ApiError(response, text);
  const reply = parseData(text);
  if (!isJsonObject(reply)) throw new Error(`The provider's reply is not a JSON object: ${clip(text.trim(), 200)}`);
  return reply as Reply;
}

/** The vendor's own host needs a key. Without one this fails early, and the prompt is not sent. */
export function addressOf({ provider, api_url, api_key }: ModelOptions, vendorUrl: string): string {
  if (api_url) return api_url;
  if (api_key) return vendorUrl;
  throw new HopelessRequest(
    `The provider ${provider} needs a key. Set api_key, or api_key_secret in llm-config.yml, and define that secret.`,
  );
}

/** Adds to a URL's path, in place of any `suffix`, and keeps its query. */
export function withPath(address: string, path: string, suffix: RegExp): string {
  const [, base = "", query = ""] = /^([^?#]*)(.*)$/s.exec(address.trim()) ?? [];
  return `${base.replace(/\/+$/, "").replace(suffix, "")}${path}${query}`;
}

/** A route of OpenAI's API, on OpenAI's host or on any that imitates it. */
export function openAiEndpoint(options: ModelOptions, route: string): Endpoint {
  const { provider, api_url, api_key } = options;
  // Another vendor's key must never be sent to OpenAI.
  if (provider !== "openai" && !api_url) {
    throw new HopelessRequest(`The provider ${provider} needs an api_url that serves OpenAI's ${route} route.`);
  }
  const address = addressOf(options, "https://api.openai.com/v1");
  const url =
    provider === "ollama"
      ? withPath(address, `/v1${route}`, /\/(api\/chat|v1)$/)
      : withPath(address, route, /\/(chat\/completions|embeddings|images\/generations)$/);
  return { url, headers: bearer(api_key) };
}

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}
