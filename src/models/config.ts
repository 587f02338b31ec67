import { readFileSync } from "node:fs";
import { CORE_SCHEMA, loadAll, mergeTag } from "js-yaml";
import type { Json } from "../base/json.ts";
import { didYouMean, quote } from "../base/text.ts";
import { coerce } from "../support/coerce.ts";
import { hasCode, messageOf } from "../support/errors.ts";
import { findProblems, type Schema } from "../support/schema.ts";
import type { Settings } from "../support/settings.ts";

export const PROVIDER_NAMES = ["openai", "anthropic", "gemini", "ollama"] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

/** Which model to call and how. The keys are the blocks' own, so that a block's inputs can be laid over a profile. */
export interface ModelOptions {
  provider?: ProviderName | "openai_compatible";
  model?: string;
  api_url?: string;
  api_key?: string;
  extra_headers?: Record<string, string>;
  timeout?: number;
  max_retries?: number;
  retry_delay?: number;
  temperature?: number;
  max_tokens?: number;
}

interface ProviderEntry extends Omit<ModelOptions, "provider" | "api_key" | "temperature" | "max_tokens"> {
  type: ModelOptions["provider"];
  api_key_secret?: string;
}

interface ProfileEntry extends Pick<ModelOptions, "model" | "temperature" | "max_tokens"> {
  provider: string;
}

interface Config {
  providers: Record<string, ProviderEntry>;
  profiles: Record<string, ProfileEntry>;
  default_profile?: string;
}

/** The same limits apply in llm-config.yml and in a block's inputs. */
export const RANGES = {
  timeout: { type: "number", minimum: 1, maximum: 1800 },
  max_retries: { type: "integer", minimum: 1, maximum: 10 },
  retry_delay: { type: "number", minimum: 0.1, maximum: 60 },
  temperature: { type: "number", minimum: 0, maximum: 2 },
  max_tokens: { type: "integer", minimum: 1, maximum: 128_000 },
};

const TEXT = { type: "string" };
const mapOf = (required: string[], properties: Record<string, Schema>): Schema => ({
  type: "object",
  default: {},
  additionalProperties: { type: "object", required, properties },
});

// Unknown keys are ignored, since users' files have keys that we do not read, such as `version`.
const CONFIG: Schema = {
  type: "object",
  properties: {
    providers: mapOf(["type"], {
      type: { enum: [...PROVIDER_NAMES, "openai_compatible"] },
      api_url: TEXT,
      api_key_secret: TEXT,
      extra_headers: { type: "object", additionalProperties: TEXT },
      timeout: RANGES.timeout,
      max_retries: RANGES.max_retries,
      retry_delay: RANGES.retry_delay,
    }),
    profiles: mapOf(["provider"], {
      provider: TEXT,
      model: TEXT,
      temperature: RANGES.temperature,
      max_tokens: RANGES.max_tokens,
    }),
    default_profile: TEXT,
  },
};

const configs = new WeakMap<Settings, Config>();

export function hasProfile(name: string, settings: Settings): boolean {
  return Object.hasOwn(configOf(settings).profiles, name);
}

/** The profile of this name, or else the default one, if there is one. */
export function findProfile(
  requested: string | undefined,
  settings: Settings,
): { name: string; options: ModelOptions } | undefined {
  const { providers, profiles, default_profile } = configOf(settings);
  const name = requested !== undefined && hasProfile(requested, settings) ? requested : default_profile;
  const profile = name === undefined ? undefined : profiles[name];
  const provider = profile && providers[profile.provider];
  if (name === undefined || !profile || !provider) return undefined;
  const { type, api_url, api_key_secret, timeout, max_retries, retry_delay } = provider;
  const extra_headers = withVariables(provider.extra_headers, settings);
  const { model, temperature, max_tokens } = profile;
  const api_key = api_key_secret && settings.secrets.get(api_key_secret);
  const connection = { provider: type, api_url, api_key, extra_headers, timeout, max_retries, retry_delay };
  return { name, options: { ...connection, model, temperature, max_tokens } };
}

/** Like `findProfile`, for a name that a workflow asked for. */
export function requireProfile(requested: string, settings: Settings): { name: string; options: ModelOptions } {
  const profile = findProfile(requested, settings);
  if (profile) return profile;
  const hint = didYouMean(requested, Object.keys(configOf(settings).profiles));
  const file = settings.automation.llmConfigFile;
  throw new Error(`There is no profile ${quote(requested)} in ${file}, and no default_profile.${hint}`);
}

/** Later layers win. Empty text counts as unset, since that is what a missing secret renders as. */
export function layerOptions<Base extends ModelOptions>(
  base: Base,
  layers: (ModelOptions | undefined)[],
  { env }: Settings,
): Base & ModelOptions & Pick<Settings, "env"> {
  const set = layers.flatMap((layer) => Object.entries(layer ?? {})).filter(([, value]) => (value ?? "") !== "");
  const extra_headers = Object.assign({}, ...layers.map((layer) => layer?.extra_headers));
  return { ...base, ...Object.fromEntries(set), extra_headers, env };
}

/** Replaces each header value of the form `{NAME}` with that variable, if `mayRead` allows it. */
export function withVariables(
  headers: Record<string, string> = {},
  { env }: Settings,
  mayRead = (_reference: string): boolean => true,
): Record<string, string> {
  const read = (reference: string, name: string): string => (mayRead(reference) ? (env[name] ?? "") : reference);
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.replace(/^\{(\w+)\}$/, read)]));
}

function configOf(settings: Settings): Config {
  const config = configs.get(settings) ?? readConfig(settings.automation.llmConfigFile);
  configs.set(settings, config);
  return config;
}

function readConfig(file: string): Config {
  try {
    const [document] = loadAll(readFileSync(file, "utf8"), {
      schema: CORE_SCHEMA.withTags(mergeTag),
      json: true,
    }) as Json[];
    const value: unknown = coerce(CONFIG, document ?? {});
    const problems = findProblems(CONFIG, value, "The file").map(({ message }) => message);
    if (problems.length === 0) problems.push(...danglingNames(value as Config));
    if (problems.length > 0) throw new Error(problems.join(" "));
    return value as Config;
  } catch (error) {
    if (hasCode(error, "ENOENT")) return { providers: {}, profiles: {} };
    throw new Error(`${file} cannot be used: ${messageOf(error).split("\n")[0]}`);
  }
}

function danglingNames({ providers, profiles, default_profile }: Config): string[] {
  const check = (place: string, name: string | undefined, known: object): string[] =>
    name === undefined || Object.hasOwn(known, name)
      ? []
      : [`${place} names ${quote(name)}, which is not defined.${didYouMean(name, Object.keys(known))}`];
  return [
    ...Object.entries(profiles).flatMap(([name, { provider }]) => check(`profiles.${name}`, provider, providers)),
    ...check("default_profile", default_profile, profiles),
  ];
}
