import type { IncomingMessage, ServerResponse } from "node:http";
import { isJsonObject, type JsonObject } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";
import type { Refusal, RefusalCode } from "../engine/refusal.ts";

/** Gives false, having sent nothing, for a request that is not its own. */
export type Handler = (request: IncomingMessage, response: ServerResponse, url: URL) => Promise<boolean>;

const MIB = 1024 * 1024;
/** Room for the largest allowed output or document with every character escaped. */
const BODY_BYTES = 16 * MIB;

/** Every other refusal is a conflict with the run's present state. */
const STATUSES: Partial<Record<RefusalCode, number>> = {
  invalid_arguments: 400,
  invalid_workflow: 400,
  untrusted_commands: 403,
  unknown_run: 404,
  unknown_step: 404,
  limit_exceeded: 413,
  invalid_output: 422,
  storage_error: 503,
};

type HttpCode = "unauthorized" | "forbidden" | "not_found" | "unavailable" | "internal_error";

/** A request that is turned away before it reaches a run. A handler throws it, and the server sends it. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: RefusalCode | HttpCode;

  constructor(status: number, code: RefusalCode | HttpCode, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export function sendText(response: ServerResponse, status: number, type: string, text: string | Buffer): void {
  response.writeHead(status, { "Content-Type": type, "Content-Length": Buffer.byteLength(text) }).end(text);
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  sendText(response, status, "application/json", JSON.stringify(value));
}

export function refused({ code, message }: Refusal): HttpError {
  return new HttpError(STATUSES[code] ?? 409, code, message);
}

export function wantsHtml(request: IncomingMessage): boolean {
  return request.headers.accept?.includes("text/html") ?? false;
}

export function isRead({ method }: IncomingMessage): boolean {
  return method === "GET" || method === "HEAD";
}

export async function readJsonBody(request: IncomingMessage, limit = BODY_BYTES): Promise<JsonObject> {
  const body = parseJson(await readJsonText(request, limit));
  if (isJsonObject(body)) return body;
  throw new HttpError(400, "invalid_arguments", "The body must be a JSON object.");
}

/** An empty body counts as `{}`. */
export async function readJsonText(request: IncomingMessage, limit = BODY_BYTES): Promise<string> {
  return new TextDecoder().decode(await readBytes(request, limit)).trim() || "{}";
}

/** What follows the limit is read and dropped: a client that is cut off while it sends never sees the refusal. */
function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const refuse = (): void => {
      request.off("data", keep).resume();
      chunks.length = 0;
      const size = limit < MIB ? `${limit} bytes` : `${limit / MIB} MiB`;
      reject(new HttpError(413, "limit_exceeded", `The body is over the limit of ${size}.`));
    };
    const keep = (chunk: Buffer): void => {
      chunks.push(chunk);
      length += chunk.length;
      if (length > limit) refuse();
    };
    request.on("data", keep).on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", () => reject(new HttpError(400, "invalid_arguments", "The body was cut short.")));
    if (Number(request.headers["content-length"]) > limit) refuse();
  });
}
