import type { JsonObject } from "../base/json.ts";
import { chat } from "../models/chat.ts";
import {
  layerOptions,
  type ModelOptions,
  PROVIDER_NAMES,
  RANGES,
  requireProfile,
  withVariables,
} from "../models/config.ts";
import { messageOf } from "../support/errors.ts";
import { compileUserSchema, withNumericBounds } from "../support/user-schema.ts";
import { authorWrote, type BlockType, InvalidInputs } from "./block.ts";

interface Inputs extends ModelOptions {
  prompt: string;
  profile?: string;
  system_instructions?: string;
  response_schema?: JsonObject;
  validation_prompt_template?: string;
}

// These are not schema defaults, which would override the profile.
const DEFAULTS = { provider: "openai", model: "", timeout: 60, max_retries: 3, retry_delay: 2 } as const;

export const llmCall: BlockType<Inputs> = {
  description: "Asks a language model, and can hold its reply to a JSON Schema.",
  inputs: {
    type: "object",
    additionalProperties: false,
    required: ["prompt"],
    properties: {
      prompt: { type: "string", description: "The user message." },
      profile: { type: "string", description: "A profile of llm-config.yml. Give this or `provider`." },
      provider: { enum: PROVIDER_NAMES, description: "The API to speak. Give this or `profile`." },
      model: { type: "string", description: "The model's name." },
      system_instructions: { type: "string", description: "The system message." },
      api_key: { type: "string", description: "The provider's key, best read from `secrets`." },
      api_url: {
        type: "string",
        description: "A base URL for openai and gemini, a full one for anthropic and ollama.",
      },
      extra_headers: {
        type: "object",
        additionalProperties: { type: "string" },
        description: "Headers to add to the profile's. A value of the form `{NAME}` reads the server's environment.",
      },
      temperature: { ...RANGES.temperature, description: "Left out for a model that refuses it." },
      max_tokens: { ...RANGES.max_tokens, description: "The longest reply. For anthropic it is otherwise 4096." },
      timeout: { ...RANGES.timeout, description: "Seconds for each request. Otherwise the profile's, or 60." },
      max_retries: { ...RANGES.max_retries, description: "Attempts in all. Otherwise the profile's, or 3." },
      retry_delay: {
        ...RANGES.retry_delay,
        description: "Seconds before the second attempt, doubling after that. Otherwise the profile's, or 2.",
      },
      response_schema: {
        type: "object",
        jsonText: true,
        required: ["type"],
        description: "A JSON Schema for the reply. A reply that does not fit is asked for again.",
      },
      validation_prompt_template: {
        type: "string",
        description: "Added to the prompt when asking again. `{validation_error}` and `{schema}` are filled in.",
      },
    },
  },
  outputs: {
    response: { description: "The JSON that fits the schema, or else `{content: text}`. At most 10 MiB.", empty: {} },
    success: { description: "Whether the model replied, even if no reply fitted the schema.", empty: false },
    metadata: {
      description:
        "Read it as `outputs.metadata`: `attempts`, `model`, `usage`, `finish_reason` or `stop_reason`, and where " +
        "they apply `validation_failed`, `validation_error`, `temperature_refused` and `profile_fallback`.",
      empty: {},
    },
  },

  async run(inputs, context) {
    const { settings, signal } = context;
    const {
      prompt,
      profile: requested,
      system_instructions,
      response_schema,
      validation_prompt_template,
      ...given
    } = inputs;
    if (requested && given.provider) throw new InvalidInputs("Give profile or provider, not both.");
    if (!requested && !given.provider) throw new Error("LLMCall needs a profile or a provider.");
    const schema = response_schema && withNumericBounds(response_schema);
    if (schema) checkSchema(schema);
    const profile = requested ? requireProfile(requested, settings) : undefined;
    given.extra_headers = withVariables(given.extra_headers, settings, (reference) =>
      authorWrote(reference, "extra_headers", context),
    );
    const { response, metadata } = await chat(
      { prompt, system: system_instructions, schema, correction: validation_prompt_template },
      { ...layerOptions(DEFAULTS, [profile?.options, given], settings), signal },
    );
    if (requested && profile && profile.name !== requested) {
      metadata.profile_fallback = { requested, resolved: profile.name };
    }
    return { outputs: { response, success: true, metadata } };
  },
};

function checkSchema(schema: JsonObject): void {
  try {
    compileUserSchema(schema);
  } catch (error) {
    throw new InvalidInputs(`response_schema cannot be used. ${messageOf(error)}`);
  }
}
