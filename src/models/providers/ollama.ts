import { bearer, post } from "../api.ts";
import { answerText, chatMessages, type Provider } from "./provider.ts";

interface Reply {
  model?: string;
  message?: { content?: string };
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

export const ollama: Provider = {
  async ask(question, connection) {
    const { model, temperature, max_tokens, api_key, api_url = "http://localhost:11434/api/chat" } = connection;
    const body = {
      model,
      messages: chatMessages(question),
      stream: false,
      format: question.schema,
      options: { temperature: question.schema ? 0 : temperature, num_predict: max_tokens },
    };
    const reply = await post<Reply>({ url: api_url, headers: bearer(api_key) }, body, connection);
    const { message, done_reason, prompt_eval_count = 0, eval_count = 0 } = reply;
    return {
      text: answerText(message?.content, { reason: done_reason, isCutOff: done_reason === "length" }),
      metadata: { model: reply.model, usage: { prompt_eval_count, eval_count }, finish_reason: done_reason },
    };
  },
};
