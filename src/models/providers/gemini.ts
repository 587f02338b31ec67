import type { Json } from "../../base/json.ts";
import { HopelessRequest } from "../../support/http-request.ts";
import { addressOf, post, withPath } from "../api.ts";
import { answerText, type Provider } from "./provider.ts";

const FILTERED = ["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

interface Reply {
  modelVersion?: string;
  usageMetadata?: Json;
  promptFeedback?: { blockReason?: string };
  candidates?: { finishReason?: string; content?: { parts?: { text?: string; thought?: boolean }[] } }[];
}

export const gemini: Provider = {
  async ask({ prompt, system, schema }, connection) {
    const { model, temperature, max_tokens, api_key } = connection;
    if (!model) throw new HopelessRequest("The provider gemini needs a model.");
    const route = `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ""))}:generateContent`;
    const endpoint = {
      url: withPath(addressOf(connection, "https://generativelanguage.googleapis.com"), route, /\/v1beta$/),
      headers: { ...(api_key && { "x-goog-api-key": api_key }) },
    };
    const body = {
      contents: [{ role: "user", parts: [{ text: prompt }] }],
      systemInstruction: system ? { parts: [{ text: system }] } : undefined,
      generationConfig: {
        temperature,
        maxOutputTokens: max_tokens,
        ...(schema && { responseMimeType: "application/json", responseJsonSchema: schema }),
      },
    };
    const reply = await post<Reply>(endpoint, body, connection);
    const { content, finishReason } = reply.candidates?.[0] ?? {};
    const texts = (content?.parts ?? []).flatMap(({ text, thought }) => (thought ? [] : (text ?? [])));
    const refusal = reply.promptFeedback?.blockReason ?? FILTERED.find((reason) => reason === finishReason);
    const ending = { reason: finishReason, refusal, isCutOff: finishReason === "MAX_TOKENS" };
    return {
      text: answerText(texts.length > 0 ? texts.join("") : undefined, ending),
      metadata: { model: reply.modelVersion, usage: reply.usageMetadata, finish_reason: finishReason },
    };
  },
};
