import type { Json } from "../../base/json.ts";
import { type Connection, objectsTo, openAiEndpoint, post } from "../api.ts";
import { answerText, chatMessages, type Provider } from "./provider.ts";
import { strictSchema } from "./strict-schema.ts";

const FIXED_TEMPERATURE = /(^|\/)(o[134]|gpt-5)/i;

interface Reply {
  model?: string;
  usage?: Json;
  choices?: { finish_reason?: string; message?: { content?: string | null; refusal?: string | null } }[];
}

export const openai: Provider = {
  adaptSchema: strictSchema,

  async ask(question, connection) {
    const { model, temperature } = connection;
    const { schema } = question;
    const body = {
      model,
      messages: chatMessages(question),
      temperature: FIXED_TEMPERATURE.test(model) ? undefined : temperature,
      response_format: schema && { type: "json_schema", json_schema: { name: "response", strict: true, schema } },
    };
    const reply = await postWithLimit(body, connection);
    const { message, finish_reason: reason } = reply.choices?.[0] ?? {};
    const refusal = message?.refusal || (reason === "content_filter" ? reason : undefined);
    return {
      text: answerText(message?.content, { reason, refusal, isCutOff: reason === "length" }),
      metadata: { model: reply.model, usage: reply.usage, finish_reason: reason },
    };
  },
};

/**
 * OpenAI wants the limit as `max_completion_tokens` alone. Of the servers that imitate it, some refuse that name and
 * some, like Ollama, ignore it. So they get both names, and then each alone if they object.
 */
async function postWithLimit(body: Record<string, unknown>, connection: Connection): Promise<Reply> {
  const endpoint = openAiEndpoint(connection, "/chat/completions");
  const send = (limit: object): Promise<Reply> => post<Reply>(endpoint, { ...body, ...limit }, connection);
  const { max_tokens } = connection;
  const newer = { max_completion_tokens: max_tokens };
  if (!max_tokens || endpoint.url.startsWith("https://api.openai.com/")) return send(newer);
  return send({ ...newer, max_tokens })
    .catch((error) => (objectsTo("max_tokens", error) ? send(newer) : Promise.reject(error)))
    .catch((error) => (objectsTo("max_completion_tokens", error) ? send({ max_tokens }) : Promise.reject(error)));
}
