import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { ApiError, openAiEndpoint, post } from "../api.ts";
import { chatMessages, noText, type Provider } from "./provider.ts";

const FIXED_TEMPERATURE = /(^|\/)(o[134]|gpt-5)/i;
const STRICT_KEYWORDS = [
  "type",
  "properties",
  "items",
  "required",
  "enum",
  "description",
  "additionalProperties",
  "anyOf",
];

interface Reply {
  model?: string;
  usage?: Json;
  choices?: { finish_reason?: string; message?: { content?: string | null; refusal?: string | null } }[];
}

export const openai: Provider = {
  adaptSchema: strictSchema,

  async ask(question, connection) {
    const { model, temperature, max_tokens } = connection;
    const { schema } = question;
    const endpoint = openAiEndpoint(connection, "/chat/completions");
    const body = {
      model,
      messages: chatMessages(question),
      temperature: FIXED_TEMPERATURE.test(model) ? undefined : temperature,
      response_format: schema && { type: "json_schema", json_schema: { name: "response", strict: true, schema } },
    };
    const reply = await post<Reply>(endpoint, { ...body, max_completion_tokens: max_tokens }, connection).catch(
      (error) => {
        // Servers that imitate OpenAI often know only the older name.
        const refused = max_tokens && error instanceof ApiError && error.message.includes("max_completion_tokens");
        if (!refused) throw error;
        return post<Reply>(endpoint, { ...body, max_tokens }, connection);
      },
    );
    const { message, finish_reason } = reply.choices?.[0] ?? {};
    return {
      text: typeof message?.content === "string" ? message.content : noText(message?.refusal ?? finish_reason),
      metadata: { model: reply.model, usage: reply.usage, finish_reason },
    };
  },
};

/** Strict mode knows few keywords and no optional properties, so those become required and may be null. */
function strictSchema(schema: JsonObject): JsonObject {
  const reduce = (part: Json): Json => (isJsonObject(part) ? strictSchema(part) : part);
  const strict = Object.fromEntries(Object.entries(schema).filter(([key]) => STRICT_KEYWORDS.includes(key)));
  const { type, properties, required, items, anyOf, additionalProperties = false } = schema;
  if (items) strict.items = Array.isArray(items) ? items.map(reduce) : reduce(items);
  if (Array.isArray(anyOf)) strict.anyOf = anyOf.map(reduce);
  if (properties || [type].flat().includes("object")) strict.additionalProperties = reduce(additionalProperties);
  if (!isJsonObject(properties)) return strict;
  const entries = Object.entries(properties).map(([name, property]) => {
    const isRequired = Array.isArray(required) && required.includes(name);
    return [name, isRequired ? reduce(property) : nullable(reduce(property))];
  });
  return { ...strict, properties: Object.fromEntries(entries), required: Object.keys(properties) };
}

function nullable(schema: Json): Json {
  if (!isJsonObject(schema)) return schema;
  const { type, enum: choices, anyOf } = schema;
  const lacksNull = Array.isArray(anyOf) && !anyOf.some((choice) => isJsonObject(choice) && choice.type === "null");
  return {
    ...schema,
    ...(type !== undefined && { type: [...new Set([type, "null"].flat())] }),
    ...(Array.isArray(choices) && { enum: [...new Set([...choices, null])] }),
    ...(lacksNull && { anyOf: [...anyOf, { type: "null" }] }),
  };
}
