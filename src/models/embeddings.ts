import type { Json } from "../base/json.ts";
import type { Settings } from "../support/settings.ts";
import { openAiEndpoint, post } from "./api.ts";
import { Attempts } from "./attempts.ts";
import { findProfile, hasProfile, layerOptions, type ModelOptions, requireProfile } from "./config.ts";

const PROFILE = "embedding";
const DEFAULTS = {
  provider: "openai",
  model: "text-embedding-3-small",
  timeout: 30,
  max_retries: 3,
  retry_delay: 0.5,
} as const;
/** The memory can do without a vector, and an agent is waiting for it. */
export const MEMORY_PATIENCE_SECONDS = 10;
/** Keeps a reply of the largest vectors in use, 4,096 numbers each, under the limit on a response's size. */
const TEXTS_PER_REQUEST = 64;

export interface EmbedOptions extends Pick<ModelOptions, "model" | "api_key" | "api_url" | "timeout"> {
  profile?: string;
  signal?: AbortSignal;
}

interface Embeddings {
  model: string;
  /** One for each text, in the order of the texts. */
  vectors: number[][];
  usage: Record<string, number>;
}

interface Reply {
  model?: string;
  data?: { index?: number; embedding?: Json }[];
  usage?: Record<string, Json>;
}

export async function embed(
  texts: string[],
  options: EmbedOptions & { patience?: number },
  settings: Settings,
): Promise<Embeddings> {
  const { profile: name = PROFILE, ...given } = options;
  const profile = given.api_url || given.api_key ? findProfile(name, settings) : requireProfile(name, settings);
  const connection = layerOptions(DEFAULTS, [profile?.options, given], settings);
  const endpoint = openAiEndpoint(connection, "/embeddings");
  const result: Embeddings = { model: connection.model, vectors: [], usage: {} };
  for (let start = 0; start < texts.length; start += TEXTS_PER_REQUEST) {
    const input = texts.slice(start, start + TEXTS_PER_REQUEST);
    const reply = await new Attempts(connection).untilAnswered(() =>
      post<Reply>(endpoint, { model: connection.model, input }, connection),
    );
    result.model = reply.model ?? result.model;
    result.vectors.push(...vectorsOf(reply, input.length));
    for (const [kind, tokens] of Object.entries(reply.usage ?? {})) {
      if (typeof tokens === "number") result.usage[kind] = (result.usage[kind] ?? 0) + tokens;
    }
  }
  return result;
}

/** Defined only if llm-config.yml has a profile named `embedding`. Throws if that file is malformed. */
export function configuredEmbedder(
  settings: Settings,
  patience = MEMORY_PATIENCE_SECONDS,
): ((texts: string[], signal?: AbortSignal) => Promise<{ model: string; vectors: number[][] }>) | undefined {
  if (!hasProfile(PROFILE, settings)) return undefined;
  return (texts, signal) => embed(texts, { signal, patience }, settings);
}

function vectorsOf({ data }: Reply, count: number): number[][] {
  const vectors = (Array.isArray(data) ? data : [])
    .toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0))
    .map(({ embedding }) => embedding)
    .filter(
      (vector): vector is number[] => Array.isArray(vector) && vector.length > 0 && vector.every(Number.isFinite),
    );
  if (vectors.length !== count) throw new Error(`The provider sent ${vectors.length} vectors for ${count} texts.`);
  return vectors;
}
