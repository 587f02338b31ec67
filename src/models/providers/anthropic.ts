import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { ApiError, addressOf, post } from "../api.ts";
import { chatMessages, noText, type Provider } from "./provider.ts";

/** The version after this one has no `temperature`, which workflows set. */
const API_VERSION = "2023-06-01";

interface Reply {
  model?: string;
  usage?: Json;
  stop_reason?: string | null;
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
      // Structured output is refused for older models and for many keywords. Any model can read a schema.
      if (!(schema && error instanceof ApiError && error.status === 400)) throw error;
      const instruction = `Reply with nothing but JSON that fits this JSON Schema:\n${JSON.stringify(schema)}`;
      return post<Reply>(
        endpoint,
        { ...body, system: system ? `${system}\n\n${instruction}` : instruction },
        connection,
      );
    });
    const texts = (reply.content ?? []).filter(({ type }) => type === "text").map(({ text }) => text);
    return {
      text: texts.length > 0 ? texts.join("") : noText(reply.stop_reason),
      metadata: { model: reply.model, usage: reply.usage, stop_reason: reply.stop_reason },
    };
  },
};

/** Structured output wants every object closed. One that lists no properties stays open, or it could hold nothing. */
function closed(schema: Json): Json {
  if (!isJsonObject(schema)) return schema;
  const { properties, items, anyOf } = schema;
  const result: JsonObject = { ...schema };
  if (items) result.items = closed(items);
  if (Array.isArray(anyOf)) result.anyOf = anyOf.map(closed);
  if (!isJsonObject(properties)) return result;
  result.properties = Object.fromEntries(Object.entries(properties).map(([name, part]) => [name, closed(part)]));
  return { additionalProperties: false, ...result };
}
