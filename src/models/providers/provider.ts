import type { Json, JsonObject } from "../../base/json.ts";
import { clip } from "../../base/text.ts";
import { HopelessRequest } from "../../support/http-request.ts";
import type { Connection } from "../api.ts";

export interface Question {
  prompt: string;
  system?: string;
  schema?: JsonObject;
}

export interface Answer {
  text: string;
  /** What the vendor reports about the call, under its own names. */
  metadata: Record<string, Json | undefined>;
}

/** One vendor's chat API. */
export interface Provider {
  /** For a vendor that cannot take the author's schema as it is. The result is sent, and the reply is checked against it. */
  adaptSchema?(schema: JsonObject): JsonObject;
  ask(question: Question, connection: Connection): Promise<Answer>;
}

export function chatMessages({ prompt, system }: Question): JsonObject[] {
  return [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
}

interface Ending {
  /** In the vendor's words. */
  reason: string | null | undefined;
  /** Why the model or a filter declined, if one did. */
  refusal?: string | null | undefined;
  /** It reached the limit on tokens. */
  isCutOff: boolean;
}

/** A reply's text. Throws if it is no answer, whatever the HTTP status said. */
export function answerText(text: string | null | undefined, { reason, refusal, isCutOff }: Ending): string {
  if (refusal) throw new HopelessRequest(`The model refused to answer: ${clip(refusal, 1000)}`);
  if (isCutOff && !text?.trim()) {
    throw new HopelessRequest(
      `The model ran out of tokens before it wrote any text (${reason}). Raise max_tokens, or shorten the prompt.`,
    );
  }
  if (typeof text !== "string") throw new Error(`The provider's reply holds no text${reason ? `: ${reason}` : "."}`);
  return text;
}
