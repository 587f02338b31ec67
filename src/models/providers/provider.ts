import type { Json, JsonObject } from "../../base/json.ts";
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
  /** The schema that is both sent and checked, where the vendor cannot take the author's as it is. */
  adaptSchema?(schema: JsonObject): JsonObject;
  ask(question: Question, connection: Connection): Promise<Answer>;
}

export function chatMessages({ prompt, system }: Question): JsonObject[] {
  return [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: prompt }];
}

export function noText(reason: string | null | undefined): never {
  throw new Error(`The provider's reply holds no text${reason ? `: ${reason}` : "."}`);
}
