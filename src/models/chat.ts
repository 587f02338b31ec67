import { setTimeout as sleep } from "node:timers/promises";
import type { Json, JsonObject } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";
import { clip } from "../base/text.ts";
import { messageOf } from "../support/errors.ts";
import { HopelessRequest } from "../support/http-request.ts";
import { compileUserSchema } from "../support/user-schema.ts";
import type { Connection } from "./api.ts";
import { anthropic } from "./providers/anthropic.ts";
import { gemini } from "./providers/gemini.ts";
import { ollama } from "./providers/ollama.ts";
import { openai } from "./providers/openai.ts";
import type { Answer, Question } from "./providers/provider.ts";

const PROVIDERS = { openai, openai_compatible: openai, anthropic, gemini, ollama };
const CORRECTION =
  "Your last reply could not be used. {validation_error}\nReply with nothing but JSON that fits this JSON Schema:\n{schema}";

type ChatConnection = Connection & Required<Pick<Connection, "provider" | "max_retries" | "retry_delay">>;
type Reading = { response: Json; problem?: string };

/** Asks until a reply fits the schema or the attempts run out. Throws only if the last attempt got no reply. */
export async function chat(
  question: Question & { correction?: string },
  connection: ChatConnection,
): Promise<{ response: Json; metadata: JsonObject }> {
  const { max_retries, retry_delay, signal } = connection;
  const provider = PROVIDERS[connection.provider];
  const schema = question.schema && (provider.adaptSchema?.(question.schema) ?? question.schema);
  const read = schema ? readerFor(schema) : (text: string): Reading => ({ response: { content: text } });
  let { prompt } = question;
  for (let attempts = 1; ; attempts++) {
    if (attempts > 1) await sleep(retry_delay * 1000 * 2 ** (attempts - 2), undefined, { signal });
    const isLast = attempts >= max_retries;
    let answer: Answer;
    try {
      answer = await provider.ask({ ...question, prompt, schema }, connection);
    } catch (error) {
      if (signal?.aborted || error instanceof HopelessRequest) throw error;
      if (!isLast) continue;
      throw new Error(`The model call failed on attempt ${attempts} of ${max_retries}. ${messageOf(error)}`);
    }
    const { response, problem } = read(answer.text);
    const reported = Object.entries(answer.metadata).filter(([, value]) => value !== undefined);
    const metadata = { attempts, model: connection.model, ...Object.fromEntries(reported) };
    if (problem === undefined) return { response, metadata };
    if (isLast) return { response, metadata: { ...metadata, validation_failed: true, validation_error: problem } };
    const correction = (question.correction || CORRECTION).replace(/\{(validation_error|schema)\}/g, (_, name) =>
      name === "schema" ? JSON.stringify(schema, null, 2) : problem,
    );
    prompt = `${question.prompt}\n\n${correction}`;
  }
}

function readerFor(schema: JsonObject): (text: string) => Reading {
  const check = compileUserSchema(schema);
  return (text) => {
    const value = findJson(text, schema.type === "object");
    if (value === undefined) return { response: { content: text }, problem: "The reply holds no valid JSON." };
    const problems = check(value, "The reply").map(({ message }) => message);
    return problems.length === 0
      ? { response: value }
      : { response: { content: text }, problem: clip(problems.join(" "), 2000) };
  };
}

/** The whole reply comes first, because a string inside well-formed JSON may itself hold a fence. */
function findJson(text: string, wantsMap: boolean): Json | undefined {
  const whole = wantsMap && !text.trimStart().startsWith("{") ? "" : text;
  const fenced = text.split("```", 2)[1]?.replace(/^json|^[a-z]+(?=\r?\n)/i, "") ?? "";
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return [whole, fenced, braced].map(parseJson).find((value) => value !== undefined);
}
