import { readFile, stat } from "node:fs/promises";
import { basename, extname } from "node:path";
import type { FormData } from "undici";
import { messageOf } from "../support/errors.ts";
import { HopelessRequest, httpRequest, isSuccess } from "../support/http-request.ts";
import { ApiError, type Connection, openAiEndpoint, post } from "./api.ts";
import { Attempts } from "./attempts.ts";

export const IMAGE_LIMIT_MIB = 64;
const ROUTES = { generate: "/images/generations", edit: "/images/edits", variation: "/images/variations" };
const GPT_IMAGE = /^(chat)?gpt-image-/;
const MEDIA_TYPES: Record<string, string> = { ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp" };

export type ImageOperation = keyof typeof ROUTES;

export interface ImageRequest {
  operation: ImageOperation;
  prompt?: string;
  size: string;
  quality: string;
  style: string;
  response_format: string;
  n: number;
  /** Paths of the files to upload. */
  image?: string;
  mask?: string;
}

export interface Image {
  url?: string | null;
  b64_json?: string | null;
  revised_prompt?: string | null;
}

/** The operations of a model. An unknown one is taken to be like dall-e-3. */
export function operationsOf(model: string): ImageOperation[] {
  if (model.startsWith("dall-e-2")) return ["generate", "edit", "variation"];
  return GPT_IMAGE.test(model) ? ["generate", "edit"] : ["generate"];
}

/** Only the options that this model accepts, with its own name for the quality. */
function optionsFor(model: string, { quality, style, response_format }: ImageRequest): object {
  if (model.startsWith("dall-e-2")) return { response_format };
  if (GPT_IMAGE.test(model)) return quality === "standard" ? {} : { quality: quality === "hd" ? "high" : quality };
  if (!model.startsWith("dall-e-3")) return { response_format, quality, style };
  return { response_format, quality: quality === "hd" || quality === "high" ? "hd" : "standard", style };
}

export async function createImages(
  request: ImageRequest,
  connection: Connection,
): Promise<{ created: number | null; images: Image[] }> {
  const { operation, prompt, size, n, image, mask } = request;
  const { model } = connection;
  const endpoint = { ...openAiEndpoint(connection, ROUTES[operation]), limitMib: IMAGE_LIMIT_MIB };
  const fields = { model, ...(operation !== "variation" && { prompt }), size, n, ...optionsFor(model, request) };
  const files = operation === "edit" ? { image, mask } : { image };
  const payload = operation === "generate" ? fields : await formOf(fields, files);
  const { created = null, data } = await new Attempts(connection).untilAnswered(() =>
    post<{ created?: number; data?: Image[] }>(endpoint, payload, connection).catch((error: unknown) => {
      // Only a refusal is retried. After a lost reply, the images may already have been made and charged for.
      throw error instanceof ApiError ? error : new HopelessRequest(messageOf(error));
    }),
  );
  if (!Array.isArray(data) || data.length === 0) throw new Error("The provider's reply holds no image.");
  return { created, images: data };
}

export async function bytesOf({ b64_json, url }: Image, { timeout, env, signal }: Connection): Promise<Buffer> {
  if (b64_json) return Buffer.from(b64_json, "base64");
  // The link leads to a file host, which is not given the key.
  const response = await httpRequest({
    url: url ?? "",
    method: "GET",
    timeoutSeconds: timeout,
    followRedirects: true,
    limitMib: IMAGE_LIMIT_MIB,
    env,
    signal,
  });
  if (!isSuccess(response)) throw new Error(`Downloading the image gave HTTP ${response.status}.`);
  return response.body;
}

async function formOf(fields: object, files: Record<string, string | undefined>): Promise<FormData> {
  const form = new (await import("undici")).FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, String(value));
  for (const [name, path] of Object.entries(files)) {
    if (!path) continue;
    const found = await stat(path);
    if (!found.isFile() || found.size > IMAGE_LIMIT_MIB * 1024 * 1024) {
      throw new Error(`${path} must be a file of at most ${IMAGE_LIMIT_MIB} MiB.`);
    }
    const type = MEDIA_TYPES[extname(path).toLowerCase()] ?? "image/png";
    form.append(name, new Blob([await readFile(path)], { type }), basename(path));
  }
  return form;
}
