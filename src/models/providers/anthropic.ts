import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { ApiError, addressOf, objectsTo, post } from "../api.ts";
import { answerText, chatMessages, type Provider } from "./provider.ts";

/** The version after this one has no `temperature`, which workflows set. */
const API_VERSION = "2023-06-01";
const OUT_OF_TOKENS = ["max_tokens", "model_context_window_exceeded"];

interface Reply {
  model?: string;
  usage?: Json;
  stop_reason?: string | null;
  stop_details?: { explanation?: string | null } | null;
  content?: { type: string; text?: string }[];
}

export const anthropic: Provider = {
  async ask({ prompt, system, schema }, connection) {
    const { model, temperature, max_tokens = 4096, api_key } = connection;
    const endpoint = {
      url: addressOf(connection, "https://api.anthropic.com/v1/messages"),
      headers: { "anthropic-version": API_VERSION, ...(api_key && { "x-api-key": api_key }) },
    };
    const body = { model, max_tokens, temperature, system: system || undefined, messages: chatMessages({ prompt }) };
    const output_config = schema && { format: { type: "json_schema", schema: closed(schema) } };
    const reply = await post<Reply>(endpoint, { ...body, output_config }, connection).catch((error) => {
      // Structured output is refused for older models and for many keywords. The schema then goes in the prompt.
      if (!(schema && error instanceof ApiError && error.status === 400)) throw error;
      if (temperature !== undefined && objectsTo("temperature", error)) throw error;
      const instruction = `Reply with nothing but JSON that fits this JSON Schema:\n${JSON.stringify(schema)}`;
      return post<Reply>(
        endpoint,
        { ...body, system: system ? `${system}\n\n${instruction}` : instruction },
        connection,
      );
    });
    const texts = (reply.content ?? []).filter(({ type }) => type === "text").map(({ text }) => text);
    const { stop_reason: reason, stop_details } = reply;
    const refusal = reason === "refusal" ? stop_details?.explanation || reason : undefined;
    const ending = { reason, refusal, isCutOff: OUT_OF_TOKENS.includes(reason ?? "") };
    return {
      text: answerText(texts.length > 0 ? texts.join("") : undefined, ending),
      metadata: { model: reply.model, usage: reply.usage, stop_reason: reason },
    };
  },
};

/** Structured output wants every object closed. One that lists no properties stays open, or it could hold nothing. */
function closed(schema: Json): Json {
  if (!isJsonObject(schema)) return schema;
  const result: JsonObject = { ...schema };
  for (const [keyword, part] of Object.entries(schema)) {
    if (keyword === "items") result.items = closed(part);
    else if (keyword === "anyOf" && Array.isArray(part)) result.anyOf = part.map(closed);
    else if (["properties", "$defs", "definitions"].includes(keyword) && isJsonObject(part)) {
      result[keyword] = Object.fromEntries(Object.entries(part).map(([name, each]) => [name, closed(each)]));
    }
  }
  return isJsonObject(schema.properties) ? { additionalProperties: false, ...result } : result;
}
